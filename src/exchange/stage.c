#include "exchange/stage.h"

#include "core/text.h"

#include <stdlib.h>

enum { ALIGNMENT = 64 };

int64_t stow_stage_reserve(stow_stage *stage, int64_t bytes) {
    int64_t at = stage->bytes;
    stage->bytes = stow_round_up(at + bytes, ALIGNMENT);
    return at;
}

stow_status stow_stage_allocate(stow_stage *stage, const stow_device_list *devices) {
    if (stage->bytes == 0) return STOW_OK;
    STOW_TRY(stow_pinned_take(devices->devices[0], stage->bytes, &stage->pinned));
    stage->memory = stage->pinned->data;
    stage->block.pieces = &stage->memory;
    return STOW_OK;
}

/* All are enqueued before any is waited for. */
static stow_status run_lifts(const stow_stage *stage, stow_direction direction) {
    const stow_staged_lift *first = stage->lifts.items, *end = first + stage->lifts.count;
    stow_status status = STOW_OK;
    for (const stow_staged_lift *s = first; s < end && status == STOW_OK; s++) {
        stow_lift lift = s->lift;
        lift.host.data = stage->memory + s->at;
        if (lift.direction == direction) status = stow_tiles_lift(*s->tiles, &lift);
    }
    stow_device_tiles *const *drained = NULL;
    for (const stow_staged_lift *s = first; s < end; s++) {
        if (s->lift.direction != direction || s->tiles == drained) continue;
        drained = s->tiles;
        status = stow_tiles_drain(*drained, status);
    }
    return status;
}

void stow_stage_download(stow_stage *stage) {
    stage->status = run_lifts(stage, STOW_DOWNLOAD);
    if (stage->status != STOW_OK) stage->failure = stow_printable(stow_error_message());
}

stow_status stow_stage_upload(stow_stage *stage) {
    if (stage->status != STOW_OK) return STOW_FAIL(stage->status, "%s", stage->failure.text);
    return run_lifts(stage, STOW_UPLOAD);
}

void stow_stage_free(stow_stage *stage) {
    stow_pinned_give_back(stage->pinned);
    free(stage->lifts.items);
    *stage = (stow_stage){0};
}
