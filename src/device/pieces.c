#include "device/pieces.h"

void stow_align_axes(stow_view *first, stow_view *second, int64_t shift[2]) {
    stow_nest nest = stow_nest_of(first->ndim, first->shape, first->strides, second->strides);
    first->ndim = second->ndim = nest.depth;
    for (int a = 0; a < nest.depth; a++) {
        first->shape[a] = second->shape[a] = nest.loops[a].count;
        first->start[a] = second->start[a] = 0;
        first->strides[a] = nest.loops[a].to;
        second->strides[a] = nest.loops[a].from;
    }
    shift[0] = nest.to_shift;
    shift[1] = nest.from_shift;
}

stow_view stow_packed_like(const stow_view *like, void *data) {
    stow_view packed = *like;
    packed.data = data;
    stow_packed_strides(like->ndim, like->shape, like->itemsize, STOW_ROW_MAJOR, packed.strides);
    return packed;
}

stow_device_view stow_packed_in(const stow_scratch *scratch, const stow_view *like) {
    return (stow_device_view){.device = scratch->device,
                              .buffer = scratch->native,
                              .cells = stow_packed_like(like, NULL)};
}

stow_pieces stow_pieces_of(const stow_view *view) {
    return (stow_pieces){.view = view, .most = stow_max64(STOW_PIECE_BYTES / view->itemsize, 1)};
}

int64_t stow_piece_bytes(const stow_pieces *pieces) {
    return stow_min64(pieces->most, stow_view_count(pieces->view)) * pieces->view->itemsize;
}

bool stow_next_piece(stow_pieces *pieces) {
    if (pieces->done == stow_view_count(pieces->view)) return false;
    pieces->box = stow_leading_box(pieces->view->ndim, pieces->view->shape, STOW_ROW_MAJOR,
                                   pieces->done, pieces->most);
    pieces->done += stow_box_count(pieces->view->ndim, &pieces->box);
    return true;
}
