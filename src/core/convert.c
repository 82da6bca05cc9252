/* Elements go in batches through float64, except the 64-bit integers that it cannot hold. */
#include "core/convert.h"

#include "core/cursor.h"
#include "core/dtype.h"
#include "core/view.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { BATCH = 1024 };

typedef struct batch {
    stow_dtype dtype;
    int64_t count;
    const void *elements;
    double gathered[2 * BATCH], doubles[2 * BATCH];
} batch;

static bool is_integer(stow_dtype dtype) { return dtype >= STOW_I8 && dtype <= STOW_U64; }
static bool is_signed(stow_dtype dtype) { return dtype >= STOW_I8 && dtype <= STOW_I64; }
static bool is_wide(stow_dtype dtype) { return dtype == STOW_I64 || dtype == STOW_U64; }

bool stow_can_convert(stow_dtype to, stow_dtype from) {
    return to != STOW_OPAQUE && from != STOW_OPAQUE &&
           (stow_dtype_is_complex(to) || !stow_dtype_is_complex(from));
}

/* The position of the first that the integer dtype cannot hold, or else their count. */
static int64_t find_misfit(stow_dtype to, batch *b) {
    int bits = 8 * (int)stow_dtype_size(to) - is_signed(to);
    int64_t i = 0;
    if (is_wide(b->dtype)) {
        for (const uint64_t *words = b->elements; i < b->count; i++) {
            bool is_negative = b->dtype == STOW_I64 && words[i] >> 63;
            if ((is_negative && !is_signed(to)) ||
                (is_negative ? ~words[i] : words[i]) >> (bits - 1) > 1)
                break;
        }
        return i;
    }
    const double *values = stow_as_doubles(b->dtype, b->elements, b->count, b->doubles);
    double limit = ldexp(1, bits), least = is_signed(to) ? -limit : 0;
    while (i < b->count && values[i] < limit && (values[i] >= least || values[i] > least - 1)) i++;
    return i;
}

static stow_text value_text(batch *b, int64_t i) {
    stow_text out;
    if (b->dtype == STOW_I64)
        snprintf(out.text, sizeof out.text, "%" PRId64, ((const int64_t *)b->elements)[i]);
    else if (b->dtype == STOW_U64)
        snprintf(out.text, sizeof out.text, "%" PRIu64, ((const uint64_t *)b->elements)[i]);
    else
        snprintf(out.text, sizeof out.text, "%.17g",
                 stow_as_doubles(b->dtype, b->elements, b->count, b->doubles)[i]);
    return out;
}

stow_status stow_check_convertible(stow_dtype to, const stow_view *from, stow_order order) {
    batch b = {.dtype = from->dtype};
    stow_cursor cursor = stow_cursor_over(from, order);
    for (int64_t first = 0; first < cursor.count && is_integer(to); first += b.count) {
        b.count = stow_min64(cursor.count - first, BATCH);
        b.elements = stow_cursor_read(&cursor, b.count, b.gathered);
        int64_t misfit = find_misfit(to, &b), index[STOW_MAX_DIMS] = {0};
        if (misfit == b.count) continue;
        stow_unravel(from->ndim, from->shape, order, first + misfit, index);
        for (int a = 0; a < from->ndim; a++) index[a] += from->start[a];
        return STOW_FAIL(STOW_ERR_ARGUMENT, "%s cannot hold %s, at index %s", stow_dtype_name(to),
                         value_text(&b, misfit).text, stow_tuple_text(from->ndim, index).text);
    }
    return STOW_OK;
}

/* Exact, with the bits that float64 lacks folded into a last one. So a narrower format's rounding
 * is the only one. */
static const double *fold_wide(batch *b) {
    for (int64_t i = 0; i < b->count; i++) {
        uint64_t word = ((const uint64_t *)b->elements)[i];
        bool is_negative = b->dtype == STOW_I64 && word >> 63;
        uint64_t size = is_negative ? -word : word;
        if (size >> 53 && size & 0x7ff) size = (size & ~(uint64_t)0x7ff) | 0x800;
        b->doubles[i] = is_negative ? -(double)size : (double)size;
    }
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
    if (is_wide(b->dtype) && is_integer(to)) {
        store_words(to, out, b->elements, b->count);
        return;
    }
    const double *values = is_wide(b->dtype) && stow_dtype_part(to) != STOW_F64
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
