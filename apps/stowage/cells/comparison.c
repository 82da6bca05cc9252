#include "cells/comparison.h"

#include "cells/slabs.h"

#include <math.h>
#include <string.h>

bool are_comparable(const stow_spec *a, const stow_spec *b) {
    if (a->dtype != b->dtype || a->itemsize != b->itemsize || a->ndim != b->ndim) return false;
    for (int position = 0; position < a->ndim; position++)
        if (a->shape[stored_axis(a, position)] != b->shape[stored_axis(b, position)]) return false;
    return true;
}

static long double gap(long double a, long double b) {
    return a == b || (isnan(a) && isnan(b)) ? 0 : fabsl(a - b);
}

static long double distance(stow_dtype dtype, const char *a, const char *b) {
    long double real = gap(real_part(dtype, a), real_part(dtype, b));
    if (!is_complex(dtype)) return real;
    long double imaginary = gap(imaginary_part(dtype, a), imaginary_part(dtype, b));
    return sqrtl(real * real + imaginary * imaginary);
}

static bool is_excused(const tolerance *allowed, stow_dtype dtype, long double apart,
                       const char *b) {
    if (!allowed->is_given || dtype == STOW_OPAQUE || !isfinite(apart)) return false;
    long double size = fabsl(level_of(dtype, b));
    long double limit = allowed->absolute + (isfinite(size) ? allowed->relative * size : 0);
    /* Rounded as the difference is printed, so that giving it back as the tolerance passes. */
    return apart <= limit || (!is_integral(dtype) && (double)apart <= limit);
}

bool are_close(stow_dtype dtype, int64_t count, const void *a, const void *b,
               const tolerance *allowed) {
    size_t size = (size_t)stow_dtype_size(dtype);
    for (const char *x = a, *y = b; count-- > 0; x += size, y += size)
        if (memcmp(x, y, size) != 0 && !is_excused(allowed, dtype, distance(dtype, x, y), y))
            return false;
    return true;
}

/* Returns the position of a difference larger than all before these slabs, or -1. */
static int64_t compare_slabs(const stow_view *left, const stow_view *right,
                             const tolerance *allowed, comparison *c) {
    size_t size = (size_t)left->itemsize;
    int64_t count = stow_view_count(left), worst = -1;
    const char *a = left->data, *b = right->data;
    if (memcmp(a, b, (size_t)count * size) == 0) return worst;
    for (int64_t i = 0; i < count; i++, a += size, b += size) {
        if (memcmp(a, b, size) == 0) continue;
        long double apart = distance(left->dtype, a, b);
        c->beyond += !is_excused(allowed, left->dtype, apart, b);
        if (c->unequal++ > 0 && (isnan(c->largest) || apart <= c->largest)) continue;
        c->largest = apart;
        worst = i;
        if (left->dtype == STOW_OPAQUE) continue;
        memcpy(c->a, a, size);
        memcpy(c->b, b, size);
    }
    return worst;
}

static void find_index(const stow_spec *spec, int64_t offset, int64_t *index) {
    for (int position = spec->ndim - 1; position >= 0; position--) {
        int a = stored_axis(spec, position);
        index[a] = offset % spec->shape[a];
        offset /= spec->shape[a];
    }
}

bool compare_items(const item *a, const item *b, const tolerance *allowed, comparison *out) {
    selection all_of_a = select_all(&a->info.spec), all_of_b = select_all(&b->info.spec);
    slabs left, right;
    slabs_begin(&left, a, &all_of_a);
    slabs_begin(&right, b, &all_of_b);
    *out = (comparison){0};
    for (int64_t done = 0; slabs_next(&left) && slabs_next(&right);
         done += stow_view_count(&left.view)) {
        int64_t worst = compare_slabs(&left.view, &right.view, allowed, out);
        if (worst >= 0) find_index(&a->info.spec, done + worst, out->index);
    }
    bool read_left = slabs_end(&left), read_right = slabs_end(&right);
    return read_left && read_right;
}
