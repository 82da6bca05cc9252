/* Elements go in batches through float64, except the 64-bit integers that it cannot hold. */
#include "core/copy/convert.h"

#include "core/copy/cursor.h"
#include "core/copy/view.h"
#include "core/numerics/dtype.h"
#include "core/numerics/numbers.h"

#include <stdio.h>
#include <string.h>

enum { BATCH = 1024 };

typedef struct batch {
    stow_dtype dtype;
    int64_t count;
    const void *elements;
    double gathered[2 * BATCH], doubles[2 * BATCH];
} batch;

bool stow_can_convert(stow_dtype to, stow_dtype from) {
    return to != STOW_OPAQUE && from != STOW_OPAQUE &&
           (stow_dtype_is_complex(to) || !stow_dtype_is_complex(from));
}

bool stow_conversion_may_fail(stow_dtype to, stow_dtype from) {
    if (!stow_dtype_is_integer(to) || from == STOW_BOOL) return false;
    return !stow_dtype_is_integer(from) || stow_dtype_size(to) <= stow_dtype_size(from) ||
           (stow_dtype_is_signed(from) && !stow_dtype_is_signed(to));
}

/* The position of the first that the integer dtype cannot hold, or else their count. */
static int64_t find_misfit(stow_dtype to, batch *b) {
    const int bytes = (int)stow_dtype_size(to);
    int64_t i = 0;
    if (stow_dtype_is_wide(b->dtype)) {
        const uint64_t *words = b->elements;
        while (i < b->count && stow_holds_integer(bytes, stow_dtype_is_signed(to), words[i],
                                                  stow_dtype_is_signed(b->dtype)))
            i++;
        return i;
    }
    const double *values = stow_as_doubles(b->dtype, b->elements, b->count, b->doubles);
    while (i < b->count && stow_holds_double(bytes, stow_dtype_is_signed(to), values[i])) i++;
    return i;
}

stow_status stow_refuse_misfit(stow_dtype to, stow_dtype from, const void *element, int ndim,
                               const int64_t *index) {
    stow_text value;
    if (from == STOW_I64)
        snprintf(value.text, sizeof value.text, "%" PRId64, *(const int64_t *)element);
    else if (from == STOW_U64)
        snprintf(value.text, sizeof value.text, "%" PRIu64, *(const uint64_t *)element);
    else
        snprintf(value.text, sizeof value.text, "%.17g",
                 *stow_as_doubles(from, element, 1, (double[2]){0}));
    return STOW_FAIL(STOW_ERR_ARGUMENT, "%s cannot hold %s, at index %s", stow_dtype_name(to),
                     value.text, stow_tuple_text(ndim, index).text);
}

stow_status stow_check_convertible(stow_dtype to, const stow_view *from, stow_order order) {
    batch b = {.dtype = from->dtype};
    stow_cursor cursor = stow_cursor_over(from, order);
    for (int64_t first = 0; first < cursor.count && stow_dtype_is_integer(to); first += b.count) {
        b.count = stow_min64(cursor.count - first, BATCH);
        b.elements = stow_cursor_read(&cursor, b.count, b.gathered);
        int64_t misfit = find_misfit(to, &b), index[STOW_MAX_DIMS] = {0};
        if (misfit == b.count) continue;
        stow_unravel(from->ndim, from->shape, order, first + misfit, index);
        for (int a = 0; a < from->ndim; a++) index[a] += from->start[a];
        return stow_refuse_misfit(to, b.dtype, (const char *)b.elements + misfit * from->itemsize,
                                  from->ndim, index);
    }
    return STOW_OK;
}

static const double *fold_wide(batch *b) {
    for (int64_t i = 0; i < b->count; i++)
        b->doubles[i] =
            stow_fold_integer(((const uint64_t *)b->elements)[i], stow_dtype_is_signed(b->dtype));
    return b->doubles;
}

#define STORE(type, element)                                                                       \
    for (int64_t i = 0; i < count; i++) ((type *)out)[i] = (type)(element);                        \
    return

static void store_words(stow_dtype to, void *out, const uint64_t *words, int64_t count) {
    switch (stow_dtype_size(to)) {
    case 1: STORE(uint8_t, words[i]);
    case 2: STORE(uint16_t, words[i]);
    case 4: STORE(uint32_t, words[i]);
    default: STORE(uint64_t, words[i]);
    }
}

static void store_doubles(stow_dtype to, void *out, const double *values, int64_t count) {
    switch (to) {
    case STOW_BOOL: STORE(uint8_t, values[i] != 0);
    case STOW_I8:
    case STOW_U8: STORE(uint8_t, (int32_t)values[i]);
    case STOW_I16:
    case STOW_U16: STORE(uint16_t, (int32_t)values[i]);
    case STOW_I32:
    case STOW_U32: STORE(uint32_t, (int64_t)values[i]);
    case STOW_I64: STORE(int64_t, values[i]);
    case STOW_U64: STORE(uint64_t, values[i]);
    case STOW_F32: STORE(float, values[i]);
    case STOW_F64: STORE(double, values[i]);
    default:
        for (int64_t i = 0; i < count; i++) stow_from_double(to, values[i], (uint16_t *)out + i);
    }
}

static void convert_batch(stow_dtype to, void *out, batch *b) {
    if (stow_dtype_is_wide(b->dtype) && stow_dtype_is_integer(to)) {
        store_words(to, out, b->elements, b->count);
        return;
    }
    const double *values = stow_dtype_is_wide(b->dtype) && stow_dtype_part(to) != STOW_F64
                               ? fold_wide(b)
                               : stow_as_doubles(b->dtype, b->elements, b->count, b->doubles);
    if (stow_dtype_is_complex(to) && !stow_dtype_is_complex(b->dtype)) {
        for (int64_t i = b->count - 1; i >= 0; i--) {
            b->doubles[2 * i] = values[i];
            b->doubles[2 * i + 1] = 0;
        }
        values = b->doubles;
    }
    store_doubles(stow_dtype_part(to), out, values, b->count * (1 + stow_dtype_is_complex(to)));
}

void stow_convert_elements(const stow_view *to, const stow_view *from, stow_order order) {
    batch b = {.dtype = from->dtype};
    double converted[2 * BATCH];
    stow_cursor cursor = stow_cursor_over(from, order);
    stow_view whole = *to;
    memset(whole.start, 0, sizeof whole.start);
    for (int64_t first = 0; first < cursor.count; first += b.count) {
        stow_box box = stow_leading_box(to->ndim, to->shape, order, first, BATCH);
        stow_view part = stow_view_of_box(&whole, &box), packed = part;
        b.count = stow_view_count(&part);
        b.elements = stow_cursor_read(&cursor, b.count, b.gathered);
        convert_batch(to->dtype, converted, &b);
        packed.data = converted;
        stow_packed_strides(part.ndim, part.shape, part.itemsize, order, packed.strides);
        stow_copy_elements(&part, &packed);
    }
}
