/* From a generation's file into the arrays: each lane reads and verifies a window, and the owners
 * of its cells copy them out. */
#include "shelf/lanes.h"
#include "shelf/shelf.h"
#include "team/agree.h"

#include <fcntl.h>

#define WINDOW_BYTES (2 * STOW_MIB) /* small enough to stay in the cache until it is copied out */

typedef struct reading {
    const stow_shelf *shelf;
    bool only_verify;
    stow_lanes lanes;
    stow_file file;
    stow_block windows;
} reading;

static stow_status read_window(const reading *r) {
    stow_window_load load;
    stow_lane_peek(&r->lanes, r->lanes.mine, &load);
    for (const stow_segment *s = load.segments; s < load.segments + load.count; s++) {
        char *data = r->only_verify ? NULL : stow_segment_in_place(s, true);
        if (!data) data = r->windows.pieces[r->shelf->team->local] + s->at;
        STOW_TRY(stow_segment_read(s, &r->file, r->shelf->catalog.generation.table_offset,
                                   &s->cargo->berth, data));
    }
    return STOW_OK;
}

static stow_status read_round(const reading *r) {
    stow_team *team = r->shelf->team;
    stow_exchange exchange = {.team = team};
    if (r->lanes.total_bytes / team->size >= STOW_STREAMING_BYTES)
        exchange.caching = STOW_BYPASS_CACHE;
    stow_status status = read_window(r);
    if (status == STOW_OK && !r->only_verify)
        status = stow_lanes_route(&r->lanes, &r->windows, true, &exchange);
    return stow_exchange_once(&exchange, status);
}

stow_status stow_shelf_read_cargoes(const stow_shelf *shelf, const stow_cargoes *cargoes,
                                    bool only_verify) {
    if (cargoes->count == 0) return STOW_OK;
    reading r = {.shelf = shelf, .only_verify = only_verify};
    stow_lanes_init(&r.lanes, shelf->team, cargoes, WINDOW_BYTES);
    bool reads = stow_lanes_have_work(&r.lanes);
    stow_demand demand = {.bytes = reads ? r.lanes.window_bytes : 0, .alignment = 64};
    stow_status status = stow_arena_take(shelf->team, &demand, &r.windows);
    stow_path path = stow_generation_path(&shelf->directory, shelf->catalog.generation.number);
    if (status == STOW_OK && reads) status = stow_shelf_open_file(shelf, &r.file, &path, O_RDONLY);
    status = stow_agree(shelf->team, status);
    for (; status == STOW_OK && !stow_lanes_are_done(&r.lanes); stow_lanes_advance(&r.lanes))
        status = read_round(&r);
    /* This is also the barrier after which a node's ranks may read each other's cells. */
    if (status == STOW_OK) status = stow_agree(shelf->team, STOW_OK);
    stow_arena_release(shelf->team, &r.windows);
    (void)stow_file_close(&r.file, status); /* what was read is verified, however closing goes */
    return status;
}
