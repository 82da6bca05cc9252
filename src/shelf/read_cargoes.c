/* From a generation's file into the arrays. Each lane reads and verifies a window, copying each
 * block to the tiles of its node while it is in the cache; an exchange then serves the rest. */
#include "shelf/lanes.h"
#include "shelf/shelf.h"
#include "team/agree.h"

#include <stdlib.h>

#define WINDOW_BYTES (8 * STOW_MIB)

/* True if a lane cannot address every tile. */
static bool needs_exchange(const stow_team *team, const stow_cargoes *cargoes) {
    bool any_private = false;
    for (int64_t i = 0; i < cargoes->count; i++)
        any_private |= cargoes->items[i].entry->array->is_private;
    return team->nodes.count > 1 || (any_private && team->size > 1);
}

static stow_status read_round(stow_lanes *lanes, const stow_reader *reader) {
    stow_window_load load;
    stow_lane_peek(lanes, lanes->mine, &load);
    stow_status status = STOW_OK;
    for (int i = 0; i < load.count && status == STOW_OK; i++)
        status = stow_segment_read(reader, &load.segments[i]);
    if (!reader->keeps_blocks) return status; /* so each lane goes at its own pace */
    return stow_lanes_exchange(lanes, reader->window, true,
                               reader->streaming ? STOW_BYPASS_CACHE : STOW_KEEP_CACHED, status);
}

static stow_status read_rounds(stow_lanes *lanes, const stow_reader *reader) {
    for (; !stow_lanes_are_done(lanes); stow_lanes_advance(lanes))
        STOW_TRY(read_round(lanes, reader));
    return STOW_OK;
}

stow_status stow_shelf_read_cargoes(const stow_shelf *shelf, const stow_cargoes *cargoes,
                                    bool only_verify) {
    if (cargoes->count == 0) return STOW_OK;
    stow_team *team = shelf->team;
    stow_lanes lanes;
    stow_lanes_init(&lanes, team, cargoes, WINDOW_BYTES);
    char *memory = NULL;
    stow_file file = {0};
    stow_reader reader = {&file,
                          shelf->catalog.generation.table_offset,
                          &(stow_block){.pieces = &memory},
                          !only_verify,
                          lanes.total_bytes / team->size >= STOW_STREAMING_BYTES,
                          !only_verify && needs_exchange(team, cargoes)};
    stow_status status = STOW_OK;
    if (stow_lanes_have_work(&lanes)) {

        memory = stow_lanes_allocate_window(&lanes);
        status = memory ? stow_shelf_open_generation(shelf, &file) : STOW_NO_MEMORY();
    }
    /* The two agreements are also the barriers around writing to other ranks' tiles. */
    status = stow_agree(team, status);
    if (status == STOW_OK) status = stow_agree(team, read_rounds(&lanes, &reader));
    free(memory);
    (void)stow_file_close(&file, STOW_ERR_IO); /* what was read is verified, however closing goes */
    return status;
}
