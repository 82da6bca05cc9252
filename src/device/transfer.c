#include "device/transfer.h"

#include "device/elementwise.h"
#include "device/pieces.h"
#include "device/rects.h"
#include "device/walk.h"

/* A copy engine moves short rows so slowly, and a call costs so much, that packing pays. */
enum { SHORTEST_DIRECT_WIDTH = 256, FEW_ROWS = 4, FEW_CALLS = 8, LEAST_CALL_BYTES = 256 << 10 };

stow_device_view stow_device_view_of_box(const stow_device_view *view, const stow_box *box) {
    stow_device_view part = *view;
    for (int a = 0; a < view->cells.ndim; a++) {
        part.offset += (box->lo[a] - view->cells.start[a]) * view->cells.strides[a];
        part.cells.start[a] = box->lo[a];
        part.cells.shape[a] = box->hi[a] - box->lo[a];
    }
    return part;
}

static stow_status enqueue_rects(stow_queue *queue, const stow_device_view *cells,
                                 const stow_view *host, stow_direction direction) {
    const stow_rects rects = stow_rects_plan(cells->device, &cells->cells, host->strides);
    const stow_rect_side near = {.base = cells->buffer, .offset = cells->offset};
    const stow_rect_side far = {.base = host->data, .is_host = true};
    STOW_TRY(stow_device_enter(cells->device));
    return stow_device_leave(
        cells->device, stow_rects_enqueue(&rects, queue, near, far, direction == STOW_UPLOAD));
}

static bool suits_rects(const stow_device_view *cells, const stow_view *host) {
    const stow_rects rects = stow_rects_plan(cells->device, &cells->cells, host->strides);
    const int64_t bytes = stow_view_count(host) * host->itemsize;
    return bytes <= FEW_ROWS * rects.width ||
           (rects.width >= SHORTEST_DIRECT_WIDTH &&
            (rects.calls <= FEW_CALLS || bytes / rects.calls >= LEAST_CALL_BYTES));
}

static stow_status pass_pieces(stow_queue *queue, const stow_device_view *cells,
                               const stow_view *host, stow_direction direction,
                               const stow_scratch *scratch) {
    for (stow_pieces p = stow_pieces_of(host); stow_next_piece(&p);) {
        const stow_device_view part = stow_device_view_of_box(cells, &p.box);
        const stow_device_view packed = stow_packed_in(scratch, &part.cells);
        if (direction == STOW_DOWNLOAD) STOW_TRY(stow_enqueue_move(queue, &packed, &part));
        STOW_TRY(stow_copy_run(queue, scratch->native, 0, stow_view_of_box(host, &p.box).data,
                               stow_view_count(&part.cells) * host->itemsize, direction));
        if (direction == STOW_UPLOAD) STOW_TRY(stow_enqueue_move(queue, &part, &packed));
    }
    return STOW_OK;
}

/* For packed memory of the host: a kernel rearranges the cells. A device that is full must still
 * be able to save them, if slowly. */
static stow_status transfer_packed(stow_queue *queue, const stow_device_view *cells,
                                   const stow_view *host, stow_direction direction) {
    if (suits_rects(cells, host)) return enqueue_rects(queue, cells, host, direction);
    stow_scratch *scratch = NULL;
    const stow_pieces p = stow_pieces_of(host);
    stow_status status = stow_kernel_load(cells->device, STOW_MOVE_KERNEL);
    if (status == STOW_OK) status = stow_scratch_take(queue, stow_piece_bytes(&p), &scratch);
    if (status == STOW_ERR_MEMORY) return enqueue_rects(queue, cells, host, direction);
    if (status == STOW_OK) status = pass_pieces(queue, cells, host, direction, scratch);
    stow_scratch_give_back(scratch, queue);
    return status;
}

/* The host packs or unpacks one half of the stage while the device moves the other. */
static stow_status pump(stow_queue *queue, const stow_device_view *cells, const stow_view *host,
                        stow_direction direction, char *stage) {
    stow_view waiting = {.ndim = 1}, its_place = waiting; /* downloaded, and yet to be unpacked */
    stow_pieces p = stow_pieces_of(host);
    for (int half = 0; stow_next_piece(&p); half = !half) {
        stow_device_view part = stow_device_view_of_box(cells, &p.box);
        stow_view place = stow_view_of_box(host, &p.box);
        stow_view packed = stow_packed_like(&place, stage + half * stow_piece_bytes(&p));
        if (direction == STOW_UPLOAD) stow_copy_elements(&packed, &place);
        STOW_TRY(stow_queue_drain(queue, STOW_OK));
        STOW_TRY(stow_device_transfer(queue, &part, &packed, direction));
        if (direction == STOW_UPLOAD) continue;
        stow_copy_elements(&its_place, &waiting);
        waiting = packed;
        its_place = place;
    }
    STOW_TRY(stow_queue_drain(queue, STOW_OK));
    stow_copy_elements(&its_place, &waiting);
    return STOW_OK;
}

/* Earlier work on the queue may be about to write what the host will pack. */
static stow_status transfer_staged(stow_queue *queue, const stow_device_view *cells,
                                   const stow_view *host, stow_direction direction) {
    stow_pinned *stage = NULL;
    stow_pieces p = stow_pieces_of(host);
    STOW_TRY(stow_queue_drain(queue, STOW_OK));
    STOW_TRY(stow_pinned_take(cells->device, 2 * stow_piece_bytes(&p), &stage));
    stow_status status = stow_queue_drain(queue, pump(queue, cells, host, direction, stage->data));
    stow_pinned_give_back(stage);
    return status;
}

static bool is_packed(const stow_view *view) {
    const stow_view packed = stow_packed_like(view, NULL);
    return stow_same_shape(view->ndim, view->strides, view->ndim, packed.strides);
}

stow_status stow_device_transfer(stow_queue *queue, const stow_device_view *cells,
                                 const stow_view *host, stow_direction direction) {
    if (stow_view_count(host) == 0) return STOW_OK;
    if (suits_rects(cells, host)) return enqueue_rects(queue, cells, host, direction);
    stow_device_view near = *cells;
    stow_view far = *host;
    int64_t shift[2];
    stow_align_axes(&far, &near.cells, shift);
    far.data = (char *)far.data + shift[0];
    near.offset += shift[1];
    return (is_packed(&far) ? transfer_packed : transfer_staged)(queue, &near, &far, direction);
}
