/* From the arrays to the aggregators, round by round. */
#include "shelf/io/schedule.h"
#include "team/agree.h"

#include <stdlib.h>

/* An exchange begins by agreeing, so each round's status rides on the next. */
static stow_status run_rounds(stow_schedule rest, char **buffers, int count,
                              stow_segment_taker *take, void *context) {
    stow_status status = STOW_OK;
    for (int64_t round = 0; !stow_schedule_is_done(&rest); stow_schedule_advance(&rest), round++) {
        char **buffer = &buffers[round % count];
        stow_load load;
        stow_aggregator_peek(&rest, rest.mine, &load);
        if (status == STOW_OK && load.count > 0 && !*buffer &&
            !(*buffer = stow_schedule_allocate(&rest)))
            status = STOW_NO_MEMORY();
        STOW_TRY(stow_schedule_exchange(&rest, &(stow_block){.pieces = buffer}, false,
                                        STOW_KEEP_CACHED, status));
        for (int i = 0; i < load.count && status == STOW_OK; i++) {
            const stow_io_segment *s = &load.segments[i];
            const char *data = stow_segment_in_place(s);
            status = take(context, s,
                          data || stow_extent_is_carried(s->extent) ? data : *buffer + s->at);
        }
    }
    return status;
}

stow_status stow_schedule_gather(const stow_schedule *schedule, stow_segment_taker *take,
                                 stow_status (*settle)(void *context), void *context) {
    char *buffers[STOW_WRITES_BEHIND + 1] = {NULL};
    stow_status status =
        run_rounds(*schedule, buffers, settle ? STOW_WRITES_BEHIND + 1 : 1, take, context);
    const stow_message cause = stow_keep_message();
    const stow_status settled = settle ? settle(context) : STOW_OK;
    status = status == STOW_OK ? settled : STOW_FAIL(status, "%s", cause.text);
    for (int i = 0; i <= STOW_WRITES_BEHIND; i++) free(buffers[i]);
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
