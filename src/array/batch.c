#include "array/batch.h"

#include "core/dtype.h"
#include "team/agree.h"

enum { WINDOW_ELEMENTS = 512 * STOW_EXACT_BATCH };

void stow_batches_start(stow_batches *batches, const stow_array *array, stow_order order) {
    batches->cursor = stow_cursor_over(&array->local, order);
    batches->dtype = array->spec.dtype;
    batches->array = array;
    batches->order = order;
    batches->window = NULL;
    batches->window_end = 0;
    batches->status = stow_array_settle(array);
    if (!stow_partition_is_first_clone(&array->partition, array->team->rank))
        batches->cursor.count = 0;
}

/* The window is that of the tile where it begins. It ends with the tile's last whole batch, if the
 * walk takes the tiles one after another. */
static stow_status move_window(stow_batches *b) {
    const stow_device_tile *tile = b->array->tiles->tiles;
    int64_t first = b->cursor.position, end = stow_view_count(&tile->cells->view.cells);
    while (end <= first) end += stow_view_count(&(++tile)->cells->view.cells);
    if (end < b->cursor.count) end = stow_max64(end - end % STOW_EXACT_BATCH, first + b->count);
    b->window_first = first;
    b->window_end = stow_min64(end, first + WINDOW_ELEMENTS);
    stow_pinned_give_back(b->window);
    return stow_pinned_take(tile->cells->view.device,
                            (b->window_end - first) * b->array->spec.itemsize, &b->window);
}

static stow_status fill_window(stow_batches *b) {
    const stow_array *array = b->array;
    const stow_view *cells = &array->local;
    STOW_TRY(move_window(b));
    int64_t first = b->window_first, count = b->window_end - first;
    for (int64_t done = 0; done < count;) {
        stow_box box =
            stow_leading_box(cells->ndim, cells->shape, b->order, first + done, count - done);
        stow_view part = *cells;
        part.data = (char *)b->window->data + done * cells->itemsize;
        stow_box_shape(part.ndim, &box, part.shape);
        for (int a = 0; a < part.ndim; a++) part.start[a] += box.lo[a];
        stow_packed_strides(part.ndim, part.shape, part.itemsize, b->order, part.strides);
        STOW_TRY(stow_array_read_cells(array, &part));
        done += stow_view_count(&part);
    }
    return STOW_OK;
}

static bool next_from_devices(stow_batches *b) {
    if (b->cursor.position == b->window_end && b->status == STOW_OK) b->status = fill_window(b);
    if (b->status != STOW_OK) return false;
    b->elements =
        (char *)b->window->data + (b->cursor.position - b->window_first) * b->array->spec.itemsize;
    b->cursor.position += b->count;
    return true;
}

bool stow_batches_next(stow_batches *batches) {
    stow_cursor *cursor = &batches->cursor;
    batches->count = stow_min64(cursor->count - cursor->position, STOW_EXACT_BATCH);
    if (batches->array->tiles) return batches->count > 0 && next_from_devices(batches);
    batches->elements = stow_cursor_read(cursor, batches->count, batches->gathered);
    return batches->count > 0;
}

stow_status stow_batches_end(stow_batches *batches) {
    stow_pinned_give_back(batches->window);
    return batches->array->tiles ? stow_agree(batches->array->team, batches->status)
                                 : batches->status;
}

const double *stow_batches_doubles(stow_batches *batches) {
    return stow_as_doubles(batches->dtype, batches->elements, batches->count, batches->converted);
}

stow_status stow_check_numeric(const stow_array *array, bool complex_too, const char *reduction) {
    if (!array) return STOW_FAIL(STOW_ERR_ARGUMENT, "%s: the array is NULL", reduction);
    stow_dtype dtype = array->spec.dtype;
    if (stow_dtype_is_real(dtype) || (complex_too && stow_dtype_is_complex(dtype))) return STOW_OK;
    return STOW_FAIL(STOW_ERR_ARGUMENT, "%s needs %s numbers, but the array is %s", reduction,
                     complex_too ? "real or complex" : "real", STOW_TYPE_TEXT(&array->spec));
}
