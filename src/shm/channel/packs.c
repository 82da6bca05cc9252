/* Handing packs over. The sender gives the pack's file a second name, the slot's parcel, and the
 * receiver renames that. So the kernel counts who needs the memory, whoever is killed when. */
#include "shm/channel/channel.h"
#include "shm/pack/pack.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

static stow_place next_parcel(const stow_channel *c) {
    return stow_parcel_place(&c->segment->place, c->segment->label.identity, c->position);
}

static stow_status check_sendable(const stow_pack *pack) {
    if (!pack) return STOW_FAIL(STOW_ERR_ARGUMENT, "the pack is NULL");
    if (pack->is_loaded)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "a loaded pack has no segment of its own; merging it "
                                            "alone gives it one");
    if (!pack->segment->is_ready)
        return STOW_FAIL(STOW_ERR_STATE, "the pack is not ready; call stow_pack_ready() first");
    return stow_segment_check_ours(pack->segment);
}

/* The link went by name, and somebody may have deleted the pack's file and used the name again. */
static stow_status check_parcel(const stow_place *parcel, const stow_pack *pack) {
    int descriptor = -1;
    stow_segment_state seen;
    STOW_TRY(stow_segment_open_file(parcel, &descriptor));
    stow_status status = stow_segment_read_state(descriptor, parcel, &seen);
    close(descriptor);
    if (status != STOW_OK || seen.label.identity == pack->segment->label.identity) return status;
    return STOW_FAIL(STOW_ERR_NOT_FOUND, "the file of the pack \"%s\" has been deleted",
                     pack->segment->place.name);
}

static stow_status post(stow_channel *c, const stow_pack *pack) {
    stow_place parcel = next_parcel(c);
    stow_path path = stow_place_path(&pack->segment->place);
    if (link(path.text, stow_place_path(&parcel).text) != 0) {
        if (errno != EXDEV) return stow_io_error("link to", path.text);
        return STOW_FAIL(STOW_ERR_ARGUMENT, "the pack is in %s, but the channel in %s",
                         pack->segment->place.directory, parcel.directory);
    }
    stow_status status = check_parcel(&parcel, pack);
    if (status != STOW_OK) {
        unlink(stow_place_path(&parcel).text);
        return status;
    }
    stow_segment_take(pack->segment);
    stow_channel_pass(c);
    return STOW_OK;
}

stow_status stow_channel_send_pack(stow_channel *channel, const stow_pack *pack, double timeout) {
    STOW_TRY(stow_channel_check(channel, STOW_SENDER, true, false));
    STOW_TRY(stow_channel_explain(check_sendable(pack), channel));
    STOW_TRY(stow_channel_await(channel, timeout));
    return stow_channel_explain(post(channel, pack), channel);
}

/* A pack that is damaged or gone is passed over. After other failures it can be asked for again. */
static stow_status collect(stow_channel *c, stow_pack **out) {
    stow_place parcel = next_parcel(c), place = parcel;
    stow_path path = stow_place_path(&parcel);
    stow_place_number(&place, "auto", stow_random_identity());
    stow_shm_options options = {.read_only = c->packs_are_read_only};
    stow_status status = stow_pack_join(&place, &parcel, &options, out);
    if (status == STOW_OK && rename(path.text, stow_place_path(&place).text) != 0)
        status = stow_io_error("rename", path.text);
    if (status == STOW_ERR_IO || status == STOW_ERR_MEMORY) return stow_pack_keep_if(status, out);
    if (status != STOW_OK) unlink(path.text);
    stow_channel_pass(c);
    return stow_explain(status, "the pack %s", path.text);
}

stow_status stow_channel_receive_pack(stow_channel *channel, double timeout, stow_pack **out) {
    STOW_CLEAR_OUT(out);
    STOW_TRY(stow_channel_check(channel, STOW_RECEIVER, true, false));
    STOW_TRY(stow_channel_await(channel, timeout));
    return stow_channel_explain(collect(channel, out), channel);
}
