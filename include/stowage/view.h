/* Views: strided windows on memory that somebody else owns. Everything here is local, thread-safe
 * and works without MPI. */
#ifndef STOWAGE_VIEW_H
#define STOWAGE_VIEW_H

#include <stdbool.h>
#include <stdint.h>
#include <stowage/dtype.h>
#include <stowage/status.h>

#define STOW_MAX_DIMS 8

typedef enum stow_order {
    STOW_ROW_MAJOR = 0,   /* the last axis is contiguous, as in C */
    STOW_COLUMN_MAJOR = 1 /* the first axis is contiguous, as in Fortran */
} stow_order;

/* The indices i with lo[a] <= i[a] < hi[a] on every axis a. Empty if lo[a] == hi[a] anywhere. */
typedef struct stow_box {
    int64_t lo[STOW_MAX_DIMS];
    int64_t hi[STOW_MAX_DIMS];
} stow_box;

typedef struct stow_view {
    void *data; /* element (0, ..., 0); may be NULL if there are no elements */
    stow_dtype dtype;
    int ndim;
    int64_t itemsize;
    int64_t shape[STOW_MAX_DIMS];
    int64_t strides[STOW_MAX_DIMS]; /* in bytes, of either sign */
    int64_t start[STOW_MAX_DIMS];   /* the index of element (0, ..., 0) in the whole array */
    int64_t reserved[4]; /* zero in a view of your own making; the library uses them in its own */
} stow_view;

/* An element, as an lvalue: STOW_AT(double, u, i, j, k), with 1 to 8 indices. Right for any
 * strides. Negative indices reach the ghosts. Nothing is checked, unless the file is compiled with
 * -DSTOW_CHECKED_VIEWS: then a wrong type, order or index here or in the two below ends the job. */
#define STOW_AT(type, view, ...) (*STOW_ADDRESS_('A', type, view, __VA_ARGS__))

/* For inner loops over the contiguous axis, which the compiler can then vectorise. Each is a plain
 * pointer to a line of elements, chosen by the indices on all the other axes:
 *     STOW_ROW(double, u, i, j)[k]       the last axis must be contiguous
 *     STOW_COLUMN(double, u, j, k)[i]    the first axis must be contiguous */
#define STOW_ROW(type, view, ...) STOW_ADDRESS_('R', type, view, __VA_ARGS__)
#define STOW_COLUMN(type, view, ...) STOW_ADDRESS_('C', type, view, 0, __VA_ARGS__)

/* One axis of a NumPy subscript. Build it with the three functions below. */
typedef struct stow_slice {
    int64_t start, stop, step;
    bool is_index;
} stow_slice;

#define STOW_NONE INT64_MIN /* an omitted start, stop or step */

/* start:stop:step. Negative bounds count from the end, and bounds beyond the axis are clipped. */
static inline stow_slice stow_range(int64_t start, int64_t stop, int64_t step) {
    stow_slice slice = {start, stop, step, false};
    return slice;
}

/* A colon: the whole axis. */
static inline stow_slice stow_all(void) { return stow_range(STOW_NONE, STOW_NONE, 1); }

/* One index, which removes the axis. A negative one counts from the end. */
static inline stow_slice stow_index(int64_t index) {
    stow_slice slice = {index, 0, 0, true};
    return slice;
}

/* Describes packed memory. `itemsize` is needed for STOW_OPAQUE only; otherwise pass 0. */
STOW_CHECKED stow_status stow_view_wrap(void *data, stow_dtype dtype, int64_t itemsize, int ndim,
                                        const int64_t *shape, stow_order order, stow_view *out);

/* view[slices[0], ..., slices[count - 1]]; the remaining axes stay whole. `out` may be `view`.
 * Each slice's first index is added to `start`, which stays a global index while steps are 1. */
STOW_CHECKED stow_status stow_view_slice(const stow_view *view, int count, const stow_slice *slices,
                                         stow_view *out);

/* Axis a of `out` is axis axes[a] of `view`; NULL reverses the axes. `out` may be `view`. */
STOW_CHECKED stow_status stow_view_transpose(const stow_view *view, const int *axes,
                                             stow_view *out);

/* The number of elements. */
STOW_API int64_t stow_view_count(const stow_view *view);

/* Copies between views of the same dtype and shape. They may overlap. */
STOW_CHECKED stow_status stow_view_copy(const stow_view *to, const stow_view *from);

/* Sets every element to the one that `value` points to, whose `dtype` must be the view's. */
STOW_CHECKED stow_status stow_view_fill(const stow_view *view, stow_dtype dtype, const void *value);

/* The rest is machinery. */
#define STOW_O1_(s, i) ((int64_t)(i) * (s)[0])
#define STOW_O2_(s, i, ...) (STOW_O1_(s, i) + STOW_O1_((s) + 1, __VA_ARGS__))
#define STOW_O3_(s, i, ...) (STOW_O1_(s, i) + STOW_O2_((s) + 1, __VA_ARGS__))
#define STOW_O4_(s, i, ...) (STOW_O1_(s, i) + STOW_O3_((s) + 1, __VA_ARGS__))
#define STOW_O5_(s, i, ...) (STOW_O1_(s, i) + STOW_O4_((s) + 1, __VA_ARGS__))
#define STOW_O6_(s, i, ...) (STOW_O1_(s, i) + STOW_O5_((s) + 1, __VA_ARGS__))
#define STOW_O7_(s, i, ...) (STOW_O1_(s, i) + STOW_O6_((s) + 1, __VA_ARGS__))
#define STOW_O8_(s, i, ...) (STOW_O1_(s, i) + STOW_O7_((s) + 1, __VA_ARGS__))
#define STOW_NINTH_(a, b, c, d, e, f, g, h, ninth, ...) ninth
#define STOW_OFFSET_(s, ...)                                                                       \
    STOW_NINTH_(__VA_ARGS__, STOW_O8_, STOW_O7_, STOW_O6_, STOW_O5_, STOW_O4_, STOW_O3_, STOW_O2_, \
                STOW_O1_, 0)                                                                       \
    (s, __VA_ARGS__)

/* What the three macros call under STOW_CHECKED_VIEWS. Do not call it yourself. */
STOW_API void *stow_view_checked_at(stow_view view, const char *file, int line, int form,
                                    const char *type, int kind, int64_t bytes, int count, ...);

#if !defined(STOW_CHECKED_VIEWS) || defined(__CUDA_ARCH__)
#define STOW_ADDRESS_(form, type, view, ...)                                                       \
    ((type *)(void *)((char *)(view).data + STOW_OFFSET_((view).strides, __VA_ARGS__)))
#else
#define STOW_I1_(i) (int64_t)(i)
#define STOW_I2_(i, ...) (int64_t)(i), STOW_I1_(__VA_ARGS__)
#define STOW_I3_(i, ...) (int64_t)(i), STOW_I2_(__VA_ARGS__)
#define STOW_I4_(i, ...) (int64_t)(i), STOW_I3_(__VA_ARGS__)
#define STOW_I5_(i, ...) (int64_t)(i), STOW_I4_(__VA_ARGS__)
#define STOW_I6_(i, ...) (int64_t)(i), STOW_I5_(__VA_ARGS__)
#define STOW_I7_(i, ...) (int64_t)(i), STOW_I6_(__VA_ARGS__)
#define STOW_I8_(i, ...) (int64_t)(i), STOW_I7_(__VA_ARGS__)
#define STOW_INDICES_(...)                                                                         \
    STOW_NINTH_(__VA_ARGS__, 8, 7, 6, 5, 4, 3, 2, 1, 0),                                           \
        STOW_NINTH_(__VA_ARGS__, STOW_I8_, STOW_I7_, STOW_I6_, STOW_I5_, STOW_I4_, STOW_I3_,       \
                    STOW_I2_, STOW_I1_, 0)(__VA_ARGS__)
#define STOW_ADDRESS_(form, type, view, ...)                                                       \
    ((type *)stow_view_checked_at(view, __FILE__, __LINE__, form, #type, STOW_KIND_(type),         \
                                  sizeof(type), STOW_INDICES_(__VA_ARGS__)))
/* The machinery of types: raw bytes, bool, floating point, signed, unsigned, or another kind. */
/* clang-format off */
#ifdef __cplusplus
extern "C++" {
#include <type_traits>
}
#define STOW_KIND_(T)                                                                              \
    ((std::is_convertible<T *, const volatile char *>::value) ? 'r' :                              \
     (std::is_convertible<T *, const volatile bool *>::value) ? 'b' :                              \
     std::is_floating_point<T>::value ? 'f' :                                                      \
     std::is_signed<T>::value ? 'i' : std::is_unsigned<T>::value ? 'u' : '?')
#else
#define STOW_KIND_(T)                                                                              \
    _Generic(*(T *)0, char: 'r', bool: 'b', float: 'f', double: 'f', long double: 'f',             \
             signed char: 'i', short: 'i', int: 'i', long: 'i', long long: 'i',                    \
             unsigned char: 'u', unsigned short: 'u', unsigned: 'u', unsigned long: 'u',           \
             unsigned long long: 'u', float _Complex: 'c', double _Complex: 'c', default: '?')
#endif
/* clang-format on */
#endif

#endif
