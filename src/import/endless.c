#include "import/endless.h"

stow_endless stow_endless_of(hid_t space) {
    stow_endless e = {.space = space};
    if (H5Sget_select_type(space) != H5S_SEL_HYPERSLABS || H5Sis_regular_hyperslab(space) <= 0 ||
        H5Sget_regular_hyperslab(space, e.start, e.stride, e.count, e.block) < 0)
        return e;
    for (int a = H5Sget_simple_extent_ndims(space) - 1; a >= 0; a--) {
        if (e.count[a] != H5S_UNLIMITED && e.block[a] != H5S_UNLIMITED) continue;
        e.is_endless = e.block[a] > 0 && e.stride[a] > 0;
        e.axis = a;
    }
    return e;
}

hsize_t stow_endless_slices(const stow_endless *e) {
    hsize_t extents[H5S_MAX_RANK] = {0}, stride = e->stride[e->axis], block = e->block[e->axis];
    H5Sget_simple_extent_dims(e->space, extents, NULL);
    if (extents[e->axis] <= e->start[e->axis]) return 0;
    hsize_t span = extents[e->axis] - e->start[e->axis];
    if (block == H5S_UNLIMITED) return span;
    return span / stride * block + (span % stride < block ? span % stride : block);
}

hid_t stow_endless_select(stow_h5 *h5, const stow_endless *e, hsize_t first_block, hsize_t slices) {
    stow_endless part = *e;
    int a = e->axis;
    hid_t space = stow_h5_own(h5, H5Scopy(e->space));
    stow_h5_ok(h5, H5Sselect_none(space));
    part.start[a] += first_block * e->stride[a];
    part.count[a] = slices / e->block[a];
    if (part.count[a] > 0)
        stow_h5_ok(h5, H5Sselect_hyperslab(space, H5S_SELECT_OR, part.start, part.stride,
                                           part.count, part.block));
    part.start[a] += part.count[a] * e->stride[a];
    part.count[a] = 1;
    part.block[a] = slices % e->block[a];
    if (part.block[a] > 0)
        stow_h5_ok(h5, H5Sselect_hyperslab(space, H5S_SELECT_OR, part.start, part.stride,
                                           part.count, part.block));
    return space;
}
