/* From the arrays to the lanes, round by round. */
#include "shelf/lanes.h"
#include "team/agree.h"

#include <stdlib.h>

/* An exchange begins by agreeing, so each round's status rides on the next. */
stow_status stow_lanes_gather(const stow_lanes *lanes, stow_portion_taker *take, void *context) {
    stow_lanes rest = *lanes;
    char *window = stow_lanes_have_work(lanes) ? stow_lanes_allocate_window(lanes) : NULL;
    stow_status status = window || !stow_lanes_have_work(lanes) ? STOW_OK : STOW_NO_MEMORY();
    for (stow_window_load load; !stow_lanes_are_done(&rest); stow_lanes_advance(&rest)) {
        status = stow_lanes_exchange(&rest, &(stow_block){.pieces = &window}, false,
                                     STOW_KEEP_CACHED, status);
        if (status != STOW_OK) {
            free(window);
            return status;
        }
        stow_lane_peek(&rest, rest.mine, &load);
        for (int i = 0; i < load.count && status == STOW_OK; i++) {
            const stow_portion *s = &load.portions[i];
            const char *data = stow_portion_in_place(s);
            status = take(context, s, data || s->cargo->is_carried ? data : window + s->at);
        }
    }
    free(window);
    return stow_agree(lanes->team, status);
}

static void copy_past_cache(char *to, const char *from, int64_t bytes) {
    stow_strided copy;
    stow_strided_compile(&copy, 1, &bytes, 1, &(int64_t){1}, &(int64_t){1},
                         bytes >= STOW_BLOCK_BYTES);
    stow_strided_run(&copy, to, from);
}

stow_status stow_lanes_snapshot(const stow_lanes *lanes, char *snapshot) {
    stow_lanes rest = *lanes;
    for (stow_window_load load; !stow_lanes_are_done(&rest); stow_lanes_advance(&rest)) {
        STOW_TRY(stow_lanes_exchange(&rest, &(stow_block){.pieces = &snapshot}, false,
                                     STOW_BYPASS_CACHE, STOW_OK));
        stow_lane_peek(&rest, rest.mine, &load);
        for (const stow_portion *s = load.portions; s < load.portions + load.count; s++) {
            const char *data = stow_portion_in_place(s);
            if (data) copy_past_cache(snapshot + s->at, data, s->bytes);
        }
        if (load.bytes > 0) snapshot += load.bytes;
    }
    return STOW_OK;
}
