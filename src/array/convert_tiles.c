#include "array/convert_tiles.h"

#include "array/handle/spec.h"
#include "array/on_devices.h"
#include "core/copy/convert.h"
#include "device/elementwise.h"
#include "device/reduce.h"

#include <stdlib.h>

/* A search of one tile for a value that `to` cannot hold. */
typedef struct misfit_search {
    stow_dtype to;
    stow_form from;
    stow_device_result result;
} misfit_search;

static stow_status start_search(misfit_search *s, stow_queue *queue, const stow_device_view *tile) {
    const stow_search search = {STOW_MISFIT, s->to, s->from.shape, s->from.order};
    return stow_enqueue_search(queue, tile, &search, &s->result);
}

static stow_status judge(const misfit_search *s) {
    stow_find find = {0, INT64_MIN, 0};
    STOW_TRY(stow_result_add_find(&s->result, &find));
    if (find.key == 0) return STOW_OK;
    int64_t index[STOW_MAX_DIMS] = {0};
    stow_unravel(s->from.ndim, s->from.shape, s->from.order, find.place, index);
    return stow_refuse_misfit(s->to, s->from.dtype, &find.element, s->from.ndim, index);
}

stow_status stow_check_tiles_convertible(stow_dtype to, const stow_array *from) {
    stow_status status = STOW_OK;
    for (int i = 0; i < from->tiles->count && status == STOW_OK; i++) {
        const stow_device_tile *tile = &from->tiles->tiles[i];
        stow_queue *queue = stow_tile_queue(tile);
        misfit_search s = {.to = to, .from = stow_spec_form(&from->spec)};
        status = stow_result_close(queue, &s.result, start_search(&s, queue, &tile->cells->view));
        if (status == STOW_OK) status = judge(&s);
        stow_result_free(&s.result);
    }
    return status;
}

static bool is_ready(void *context) {
    bool is_done = true;
    return stow_event_poll(&((misfit_search *)context)->result.arrival, &is_done) != STOW_OK ||
           is_done;
}

static void free_search(misfit_search *s) {
    stow_result_free(&s->result);
    free(s);
}

static stow_status conclude(void *context) {
    stow_status status = stow_explain(judge(context), "an enqueued conversion was not done");
    free_search(context);
    return status;
}

static stow_status convert_tile(void *checked, stow_queue *queue, const stow_device_view *to,
                                const stow_device_view *from) {
    const stow_array *array = checked;
    if (!array) return stow_enqueue_convert(queue, to, from, NULL);
    misfit_search *s = malloc(sizeof *s);
    if (!s) return STOW_NO_MEMORY();
    *s = (misfit_search){.to = to->cells.dtype, .from = stow_spec_form(&array->spec)};
    stow_status status = start_search(s, queue, from);
    if (status == STOW_OK) status = stow_enqueue_convert(queue, to, from, s->result.scratch);
    status = stow_result_close(queue, &s->result, status);
    if (status == STOW_OK)
        stow_add_pending_check(array->team, (stow_pending_check){is_ready, conclude, s});
    else
        free_search(s);
    return status;
}

stow_status stow_convert_tiles(stow_array *to, const stow_array *from, bool checks) {
    checks &= stow_conversion_may_fail(to->spec.dtype, from->spec.dtype);
    return stow_for_each_tile(to, from, convert_tile, checks ? (void *)from : NULL);
}
