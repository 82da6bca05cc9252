/* From a generation's files into the arrays. Each aggregator reads and verifies a buffer, copying
 * each block to the tiles of its node while it is in the cache; an exchange then serves the rest,
 * and a broadcast the clones. */
#include "shelf/io/schedule.h"
#include "team/agree.h"

#include <stdlib.h>

#define BUFFER_BYTES (8 * STOW_MIB)

/* True if an aggregator cannot address every tile. */
static bool needs_exchange(const stow_team *team, const stow_extents *extents) {
    bool any_private = false;
    for (int64_t i = 0; i < extents->count; i++) {
        if (stow_is_on_devices(extents->items[i].array)) return true;
        any_private |= extents->items[i].array->is_private;
    }
    return team->nodes.count > 1 || (any_private && team->size > 1);
}

static bool has_clones(const stow_extents *extents) {
    for (int64_t i = 0; i < extents->count; i++)
        if (extents->items[i].stored.bytes > 0 && stow_extent_is_cloned(&extents->items[i]))
            return true;
    return false;
}

static stow_status read_round(stow_schedule *schedule, stow_loader *u, char *inbox) {
    stow_load load;
    stow_aggregator_peek(schedule, schedule->mine, &load);
    stow_status status = STOW_OK;
    for (int i = 0; i < load.count && status == STOW_OK; i++)
        status = stow_segment_read(u, &load.segments[i]);
    if (!u->keeps_blocks) return status; /* so each aggregator goes at its own pace */
    STOW_TRY(stow_schedule_exchange(schedule, u->buffer, true,
                                    u->streaming ? STOW_BYPASS_CACHE : STOW_KEEP_CACHED, status));
    return inbox ? stow_schedule_broadcast(schedule, u->buffer->pieces[0], inbox) : STOW_OK;
}

static stow_status read_rounds(stow_schedule *schedule, stow_loader *u, char *inbox) {
    for (; !stow_schedule_is_done(schedule); stow_schedule_advance(schedule))
        STOW_TRY(read_round(schedule, u, inbox));
    return STOW_OK;
}

stow_status stow_load_extents(const stow_io *io, stow_extents *extents, bool only_verifying,
                              bool *used_spare, stow_status status) {
    stow_team *team = io->team;
    stow_schedule schedule;
    stow_schedule_init(&schedule, io, extents, BUFFER_BYTES);
    char *memory = NULL, *inbox = NULL;
    stow_loader loader = {{.io = io},
                          &(stow_block){.pieces = &memory},
                          !only_verifying,
                          schedule.total_bytes / team->size >= STOW_STREAMING_BYTES,
                          !only_verifying && needs_exchange(team, extents)};
    if (status == STOW_OK && stow_schedule_has_work(&schedule)) {
        stow_profile_bytes(team, STOW_RESTORING, schedule.aggregators[schedule.mine].remaining);
        if (!(memory = stow_schedule_allocate(&schedule))) status = STOW_NO_MEMORY();
    }
    if (status == STOW_OK && loader.keeps_blocks && has_clones(extents) &&
        !(inbox = stow_schedule_allocate(&schedule)))
        status = STOW_NO_MEMORY();
    /* The two agreements are also the barriers around writing to other ranks' tiles. */
    status = stow_agree(team, status);
    if (status == STOW_OK && extents->count > 0)
        status = stow_agree(team, read_rounds(&schedule, &loader, inbox));
    free(memory);
    free(inbox);
    stow_reader_close(&loader.reader);
    STOW_TRY(status);
    int64_t any = loader.reader.has_used_spare;
    STOW_TRY(stow_team_reduce(team, &any, 1, MPI_MAX));
    *used_spare |= any != 0;
    return STOW_OK;
}
