#include "array/batch.h"

#include "core/dtype.h"

void stow_batches_start(stow_batches *batches, const stow_array *array, stow_order order) {
    batches->cursor = stow_cursor_over(&array->local, order);
    batches->dtype = array->spec.dtype;
    if (!stow_partition_is_first_clone(&array->partition, array->team->rank))
        batches->cursor.count = 0;
}

bool stow_batches_next(stow_batches *batches) {
    stow_cursor *cursor = &batches->cursor;
    batches->count = stow_min64(cursor->count - cursor->position, STOW_EXACT_BATCH);
    batches->elements = stow_cursor_read(cursor, batches->count, batches->gathered);
    return batches->count > 0;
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
