#include "exchange/stage.h"

#include "core/text.h"

#include <stdlib.h>

enum { ALIGNMENT = 64 };

static int64_t piece_bytes(const stow_stage *stage, int device) {
    for (int64_t i = stage->slabs.count - 1; i >= 0; i--) {
        const stow_slab *slab = &stage->slabs.items[i];
        if (slab->device == device) return stow_round_up(slab->place + slab->bytes, ALIGNMENT);
    }
    return 0;
}

stow_status stow_stage_extend(stow_stage *stage, int device, int64_t bytes) {
    stow_slab slab = {stage->bytes, bytes, device, piece_bytes(stage, device)};
    stage->bytes += bytes;
    return STOW_APPEND(&stage->slabs, slab);
}

const stow_slab *stow_stage_slab(const stow_stage *stage, int64_t at) {
    const stow_slab *first = stage->slabs.items;
    for (int64_t count = stage->slabs.count; count > 1; count -= count / 2)
        if (first[count / 2].at <= at) first += count / 2;
    return first;
}

stow_status stow_stage_allocate(stow_stage *stage, const stow_device_list *devices) {
    if (stage->bytes == 0) return STOW_OK;
    stage->pinned = calloc((size_t)devices->count, sizeof(stow_pinned *));
    stage->block.pieces = (char **)calloc((size_t)devices->count, sizeof(char *));
    if (!stage->pinned || !stage->block.pieces) return STOW_NO_MEMORY();
    stage->device_count = devices->count;
    for (int i = 0; i < devices->count; i++) {
        int64_t bytes = piece_bytes(stage, i);
        if (bytes > 0) STOW_TRY(stow_pinned_take(devices->devices[i], bytes, &stage->pinned[i]));
        stage->block.pieces[i] = stow_pinned_data(stage->pinned[i]);
    }
    return STOW_OK;
}

/* All are enqueued before any is waited for. */
static stow_status run_lifts(const stow_stage *stage, stow_direction direction) {
    const stow_staged_lift *first = stage->lifts.items, *end = first + stage->lifts.count;
    stow_status status = STOW_OK;
    for (const stow_staged_lift *s = first; s < end && status == STOW_OK; s++) {
        stow_lift lift = s->lift;
        const stow_slab *slab = stow_stage_slab(stage, s->at);
        lift.host.data = stage->block.pieces[slab->device] + slab->place + (s->at - slab->at);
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
    for (int i = 0; i < stage->device_count; i++) stow_pinned_give_back(stage->pinned[i]);
    free(stage->pinned);
    free(stage->block.pieces);
    free(stage->slabs.items);
    free(stage->lifts.items);
    *stage = (stow_stage){0};
}
