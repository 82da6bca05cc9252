#include "core/copy/cursor.h"

#include "core/copy/view.h"

stow_cursor stow_cursor_over(const stow_view *view, stow_order order) {
    stow_view merged = {.data = view->data, .ndim = 1, .itemsize = view->itemsize};
    merged.shape[0] = 1;
    merged.strides[0] = view->itemsize;
    for (int depth = 0; depth < view->ndim; depth++) {
        int a = stow_nested_axis(order, view->ndim, depth), last = merged.ndim - 1;
        if (view->shape[a] == 1) continue;
        if (merged.shape[last] != 1 && merged.strides[last] != view->shape[a] * view->strides[a])
            merged.shape[last = merged.ndim++] = 1;
        merged.shape[last] *= view->shape[a];
        merged.strides[last] = view->strides[a];
    }
    return (stow_cursor){merged, 0, stow_view_count(view)};
}

const void *stow_cursor_read(stow_cursor *cursor, int64_t count, void *buffer) {
    const stow_view *view = &cursor->view;
    int last = view->ndim - 1;
    if (last == 0 && view->strides[0] == view->itemsize && count > 0) {
        cursor->position += count;
        return (char *)view->data + (cursor->position - count) * view->itemsize;
    }
    for (int64_t done = 0; done < count;) {
        stow_box box = stow_leading_box(view->ndim, view->shape, STOW_ROW_MAJOR, cursor->position,
                                        count - done);
        stow_view from = stow_view_of_box(view, &box);
        int64_t taken = stow_view_count(&from);
        cursor->position += taken;
        if (from.shape[last] == count && from.strides[last] == from.itemsize) return from.data;
        stow_view to = from;
        to.data = (char *)buffer + done * view->itemsize;
        stow_packed_strides(to.ndim, to.shape, to.itemsize, STOW_ROW_MAJOR, to.strides);
        stow_copy_elements(&to, &from);
        done += taken;
    }
    return buffer;
}
