/* From the arrays to the aggregators, round by round. */
#include "shelf/io/schedule.h"
#include "team/agree.h"

#include <stdlib.h>

/* An exchange begins by agreeing, so each round's status rides on the next. */
stow_status stow_schedule_gather(const stow_schedule *schedule, stow_segment_taker *take,
                                 void *context) {
    stow_schedule rest = *schedule;
    char *buffer = stow_schedule_has_work(schedule) ? stow_schedule_allocate(schedule) : NULL;
    stow_status status = buffer || !stow_schedule_has_work(schedule) ? STOW_OK : STOW_NO_MEMORY();
    for (stow_load load; !stow_schedule_is_done(&rest); stow_schedule_advance(&rest)) {
        status = stow_schedule_exchange(&rest, &(stow_block){.pieces = &buffer}, false,
                                        STOW_KEEP_CACHED, status);
        if (status != STOW_OK) {
            free(buffer);
            return status;
        }
        stow_aggregator_peek(&rest, rest.mine, &load);
        for (int i = 0; i < load.count && status == STOW_OK; i++) {
            const stow_io_segment *s = &load.segments[i];
            const char *data = stow_segment_in_place(s);
            status =
                take(context, s, data || stow_extent_is_carried(s->extent) ? data : buffer + s->at);
        }
    }
    free(buffer);
    return stow_agree(schedule->team, status);
}

static void copy_past_cache(char *to, const char *from, int64_t bytes) {
    stow_strided copy;
    stow_strided_compile(&copy, 1, &bytes, 1, &(int64_t){1}, &(int64_t){1},
                         bytes >= STOW_BLOCK_BYTES);
    stow_strided_run(&copy, to, from);
}

stow_status stow_schedule_snapshot(const stow_schedule *schedule, char *snapshot) {
    stow_schedule rest = *schedule;
    for (stow_load load; !stow_schedule_is_done(&rest); stow_schedule_advance(&rest)) {
        STOW_TRY(stow_schedule_exchange(&rest, &(stow_block){.pieces = &snapshot}, false,
                                        STOW_BYPASS_CACHE, STOW_OK));
        stow_aggregator_peek(&rest, rest.mine, &load);
        for (const stow_io_segment *s = load.segments; s < load.segments + load.count; s++) {
            const char *data = stow_segment_in_place(s);
            if (data) copy_past_cache(snapshot + s->at, data, s->bytes);
        }
        if (load.bytes > 0) snapshot += load.bytes;
    }
    return STOW_OK;
}
