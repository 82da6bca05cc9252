/* Unchecked work on views, for the library's own use. */
#ifndef STOW_CORE_COPY_VIEW_H
#define STOW_CORE_COPY_VIEW_H

#include "core/geometry/box.h"

/* For a view that came from the caller, and whose elements the host will read or write. */
stow_status stow_check_view(const stow_view *view);

/* The same for one that only describes memory, which may then be a device's. */
stow_status stow_check_view_layout(const stow_view *view);

/* The part of `view` inside `box`, which is in the indices of the whole array. */
stow_view stow_view_of_box(const stow_view *view, const stow_box *box);

/* The indices that it covers, in the whole array. */
static inline stow_box stow_view_box(const stow_view *view) {
    stow_box box = {{0}, {0}};
    for (int a = 0; a < view->ndim; a++) {
        box.lo[a] = view->start[a];
        box.hi[a] = view->start[a] + view->shape[a];
    }
    return box;
}

/* The byte offsets from element (0, ..., 0) of the lowest element and of the highest. */
void stow_strides_reach(int ndim, const int64_t *shape, const int64_t *strides, int64_t *lowest,
                        int64_t *highest);

/* Refuses strides whose reach is beyond STOW_MAX_BYTES. */
stow_status stow_check_reach(int ndim, const int64_t *shape, const int64_t *strides);

/* True if each axis steps over everything that the axes with shorter strides span. */
bool stow_strides_nest(int ndim, const int64_t *shape, const int64_t *strides, int64_t itemsize);

/* stow_view_slice(), but leaving `data` as it is, and giving the bytes by which it would move. */
stow_status stow_slice_layout(const stow_view *view, int count, const stow_slice *slices,
                              stow_view *out, int64_t *moved);

/* Neither may be empty. The first ignores their data: that of `b` lies `apart` bytes further on. */
bool stow_reaches_overlap(const stow_view *a, const stow_view *b, int64_t apart);
bool stow_may_overlap(const stow_view *a, const stow_view *b);

/* The two must be alike and must not overlap. */
void stow_copy_elements(const stow_view *to, const stow_view *from);

/* Refuses a value that the view cannot be filled with. */
stow_status stow_check_filling(const stow_view *view, stow_dtype dtype, const void *value);

#endif
