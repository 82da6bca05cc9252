/* Opening and closing the ends of a channel. An end is also the role that it holds. */
#include "shm/channel/channel.h"

#include "shm/segment/locks.h"

#include <stdlib.h>
#include <string.h>

enum { DEFAULT_SLOTS = 8, LINE = 64, SMALL_ALIGNMENT = 16 };

/* A spec with no member that a stray bit could make invalid to read. */
typedef struct table {
    stow_form largest;
    int64_t carries_packs, slots;
} table;

static const char *end_text(stow_channel_end end) {
    return end == STOW_SENDER ? "sender" : "receiver";
}

static int64_t data_bytes(const stow_channel *c) {
    return (int64_t)sizeof(stow_ring) + c->spec.slots * c->slot_bytes;
}

static stow_status measure(stow_channel *c, const table *t) {
    stow_channel_spec *spec = &c->spec;
    *spec = (stow_channel_spec){.carries_packs = t->carries_packs, .slots = t->slots};
    if (!spec->carries_packs)
        STOW_TRY(stow_form_resolve(&t->largest, &spec->largest));
    else if (t->largest.dtype != STOW_NO_DTYPE)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "it carries either packs or arrays of one dtype");
    if (spec->slots < 1 || spec->slots > STOW_MAX_SLOTS)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "%" PRId64 " slots: there may be 1 to %d", spec->slots,
                         STOW_MAX_SLOTS);
    int64_t bytes = stow_form_bytes(&spec->largest), heading = 8 * (1L + spec->largest.ndim);
    c->elements_at = stow_round_up(heading, SMALL_ALIGNMENT);
    if (c->elements_at + bytes > LINE) c->elements_at = stow_round_up(heading, LINE);
    c->slot_bytes = stow_round_up(c->elements_at + bytes, STOW_LINE_PAIR);
    if (c->slot_bytes <= STOW_MAX_BYTES / spec->slots) return STOW_OK;
    return STOW_FAIL(STOW_ERR_ARGUMENT, "its slots together are beyond 2^58 bytes");
}

static stow_status check_read_only(const stow_channel *c) {
    if (!c->packs_are_read_only || (c->end == STOW_RECEIVER && c->spec.carries_packs))
        return STOW_OK;
    return STOW_FAIL(STOW_ERR_ARGUMENT, "only a receiver of packs can be read-only");
}

static stow_status mark_present(stow_channel *c) {
    stow_ring *ring = (stow_ring *)c->segment->data;
    stow_side *own = &ring->sides[c->end - 1];
    uint32_t vacant = STOW_NOT_YET;
    if (!atomic_compare_exchange_strong(&own->presence_word, &vacant, STOW_PRESENT))
        return STOW_FAIL(STOW_ERR_CONFLICT, "it has had its %s; create a new channel",
                         end_text(c->end));
    c->ring = ring;
    c->own = own;
    c->peer = &ring->sides[2 - c->end];
    c->slot = (stow_slot *)(ring + 1);
    return STOW_OK;
}

/* Sets `own` to the options of the channel's own segment. */
static stow_status begin(stow_channel_end end, const stow_shm_options *options,
                         stow_shm_options *own, stow_channel **out) {
    if (end != STOW_SENDER && end != STOW_RECEIVER)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "%d is not an end", (int)end);
    if (!(*out = calloc(1, sizeof **out))) return STOW_NO_MEMORY();
    *own = *stow_shm_options_or_defaults(options);
    (*out)->end = end;
    (*out)->packs_are_read_only = own->read_only;
    own->read_only = false;
    return STOW_OK;
}

static stow_status finish(stow_status status, const char *verb, const stow_place *place,
                          stow_channel **out) {
    if (status == STOW_OK) return status;
    stow_channel_close(*out);
    *out = NULL;
    return stow_segment_explain(status, verb, STOW_SHM_CHANNEL, place);
}

static stow_status create(stow_channel *c, const stow_place *place, const stow_channel_spec *spec,
                          const stow_shm_options *options) {
    if (!spec) return STOW_FAIL(STOW_ERR_ARGUMENT, "the spec is NULL");
    STOW_TRY(STOW_CHECK_RESERVED(spec, "the spec"));
    table t = {spec->largest, spec->carries_packs, spec->slots ? spec->slots : DEFAULT_SLOTS};
    STOW_TRY(measure(c, &t));
    STOW_TRY(check_read_only(c));
    memcpy(&t.largest, &c->spec.largest, sizeof t.largest);
    stow_contents contents = {.kind = STOW_SHM_CHANNEL,
                              .table = &t,
                              .table_bytes = sizeof t,
                              .data_bytes = data_bytes(c),
                              .role = (int)c->end};
    STOW_TRY(stow_segment_make(place, &contents, options, &c->segment));
    STOW_TRY(mark_present(c));
    return stow_segment_ready(c->segment);
}

stow_status stow_channel_create(const char *name, stow_channel_end end,
                                const stow_channel_spec *spec, const stow_shm_options *options,
                                stow_channel **out) {
    STOW_CLEAR_OUT(out);
    stow_place place;
    stow_shm_options own;
    stow_status status = stow_place_for_new(name, options, &place);
    if (status == STOW_OK) status = begin(end, options, &own, out);
    if (status == STOW_OK) status = create(*out, &place, spec, &own);
    return finish(status, "create", &place, out);
}

static stow_status take_end(void *channel, const stow_segment *segment, int descriptor) {
    stow_channel *c = channel;
    if (segment->label.table_bytes != sizeof(table))
        return stow_table_verdict(STOW_FAIL(STOW_ERR_DAMAGED, "it has the wrong size"));
    STOW_TRY(stow_table_verdict(measure(c, (const table *)segment->table)));
    if (data_bytes(c) != segment->label.data_bytes)
        return stow_table_verdict(
            STOW_FAIL(STOW_ERR_DAMAGED, "the slots do not fit their segment"));
    STOW_TRY(check_read_only(c));
    bool taken = false;
    STOW_TRY(stow_byte_take(descriptor, c->end, STOW_ALONE, &taken));
    return taken ? STOW_OK : STOW_FAIL(STOW_ERR_CONFLICT, "it has a %s already", end_text(c->end));
}

static stow_status attach(stow_channel *c, const stow_place *place,
                          const stow_shm_options *options) {
    stow_entrance entrance = {.kind = STOW_SHM_CHANNEL, .take_role = take_end, .context = c};
    STOW_TRY(stow_segment_join(place, &entrance, options, &c->segment));
    STOW_TRY(mark_present(c));
    stow_segment_take(c->segment);
    return STOW_OK;
}

stow_status stow_channel_attach(const char *name, stow_channel_end end,
                                const stow_shm_options *options, stow_channel **out) {
    STOW_CLEAR_OUT(out);
    stow_place place;
    stow_shm_options own;
    stow_status status = stow_place_of_name(name, options, &place);
    if (status == STOW_OK) status = begin(end, options, &own, out);
    if (status == STOW_OK) status = attach(*out, &place, &own);
    return finish(status, "attach to", &place, out);
}

/* A receiver sits down and then takes the segment, so if one comes meanwhile, one of the two does.
 */
static void keep_for_receiver(stow_channel *c) {
    if (c->end != STOW_SENDER || c->done == 0 || c->peer->presence_word != STOW_NOT_YET) return;
    stow_segment_hand_over(c->segment);
    if (c->peer->presence_word != STOW_NOT_YET) stow_segment_take(c->segment);
}

void stow_channel_close(stow_channel *channel) {
    if (!channel) return;
    if (channel->own && stow_segment_is_ours(channel->segment)) {
        keep_for_receiver(channel);
        channel->own->presence_word = STOW_GONE;
        stow_channel_wake_peer(channel);
    }
    stow_segment_close(channel->segment);
    free(channel);
}

const char *stow_channel_name(const stow_channel *channel) {
    return channel ? channel->segment->place.name : NULL;
}

const stow_channel_spec *stow_channel_spec_of(const stow_channel *channel) {
    return channel ? &channel->spec : NULL;
}

stow_status stow_channel_refuse(const stow_channel *c, stow_channel_end end, bool packs,
                                bool is_lending) {
    const char *name = stow_channel_name(c);
    STOW_TRY(stow_segment_check_ours(c->segment));
    if (c->end != end)
        return STOW_FAIL(STOW_ERR_STATE, "this is the %s of channel \"%s\", not its %s",
                         end_text(c->end), name, end_text(end));
    if (c->spec.carries_packs != packs)
        return STOW_FAIL(STOW_ERR_MISMATCH, "channel \"%s\" carries %s", name,
                         packs ? "arrays, not packs" : "packs, not arrays");
    return STOW_FAIL(STOW_ERR_STATE, "the %s of channel \"%s\" has %s", end_text(end), name,
                     is_lending ? "begun no message" : "begun a message; end it first");
}

stow_status stow_channel_explain(stow_status status, const stow_channel *c) {
    return stow_explain(status, "cannot %s on channel \"%s\"",
                        c->end == STOW_SENDER ? "send" : "receive", stow_channel_name(c));
}
