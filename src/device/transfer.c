#include "device/transfer.h"

#include "device/rects.h"

#define STAGE_BYTES (4 * STOW_MIB)

/* A device moves shorter rows so slowly that the host had better pack them. */
enum { SHORTEST_DIRECT_WIDTH = 256 };

stow_device_view stow_device_view_of_box(const stow_device_view *view, const stow_box *box) {
    stow_device_view part = *view;
    for (int a = 0; a < view->cells.ndim; a++) {
        part.offset += (box->lo[a] - view->cells.start[a]) * view->cells.strides[a];
        part.cells.start[a] = box->lo[a];
        part.cells.shape[a] = box->hi[a] - box->lo[a];
    }
    return part;
}

static stow_rect_side side_of(const stow_device_view *view) {
    return (stow_rect_side){.base = view->buffer, .offset = view->offset};
}

static stow_status enqueue(stow_queue *queue, const stow_device_view *near, stow_rect_side far,
                           const int64_t *far_strides, bool writes_near) {
    stow_rects rects = stow_rects_plan(near->device, &near->cells, far_strides);
    STOW_TRY(stow_device_enter(near->device));
    return stow_device_leave(near->device,
                             stow_rects_enqueue(&rects, queue, side_of(near), far, writes_near));
}

static stow_status enqueue_with_host(stow_queue *queue, const stow_device_view *cells,
                                     const stow_view *host, stow_direction direction) {
    stow_rect_side side = {.base = host->data, .is_host = true};
    return enqueue(queue, cells, side, host->strides, direction == STOW_UPLOAD);
}

/* Reorders and reverses the axes of both alike, so that the first goes upwards through its memory
 * in row-major order, from index 0. `shift` gets the bytes by which each one's first element moves.
 */
static void align_axes(stow_view *first, stow_view *second, int64_t shift[2]) {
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

static stow_view packed_like(const stow_view *like, void *data) {
    stow_view packed = *like;
    packed.data = data;
    stow_packed_strides(like->ndim, like->shape, like->itemsize, STOW_ROW_MAJOR, packed.strides);
    return packed;
}

/* Walks a view in pieces that fit a stage. */
typedef struct pieces {
    const stow_view *view;
    int64_t done, most;
    stow_box box;
} pieces;

static pieces pieces_of(const stow_view *view) {
    return (pieces){.view = view, .most = stow_max64(STAGE_BYTES / view->itemsize, 1)};
}

static int64_t piece_bytes(const pieces *p) {
    return stow_min64(p->most, stow_view_count(p->view)) * p->view->itemsize;
}

static bool next_piece(pieces *p) {
    if (p->done == stow_view_count(p->view)) return false;
    p->box = stow_leading_box(p->view->ndim, p->view->shape, STOW_ROW_MAJOR, p->done, p->most);
    p->done += stow_box_count(p->view->ndim, &p->box);
    return true;
}

/* The host packs or unpacks one half of the stage while the device moves the other. */
static stow_status pump(stow_queue *queue, const stow_device_view *cells, const stow_view *host,
                        stow_direction direction, char *stage) {
    stow_view waiting = {.ndim = 1}, its_place = waiting; /* downloaded, and yet to be unpacked */
    pieces p = pieces_of(host);
    for (int half = 0; next_piece(&p); half = !half) {
        stow_device_view part = stow_device_view_of_box(cells, &p.box);
        stow_view place = stow_view_of_box(host, &p.box);
        stow_view packed = packed_like(&place, stage + half * piece_bytes(&p));
        if (direction == STOW_UPLOAD) stow_copy_elements(&packed, &place);
        STOW_TRY(stow_queue_finish(queue));
        STOW_TRY(enqueue_with_host(queue, &part, &packed, direction));
        if (direction == STOW_UPLOAD) continue;
        stow_copy_elements(&its_place, &waiting);
        waiting = packed;
        its_place = place;
    }
    STOW_TRY(stow_queue_finish(queue));
    stow_copy_elements(&its_place, &waiting);
    return STOW_OK;
}

/* Earlier work on the queue may be about to write what the host will pack. */
static stow_status transfer_staged(stow_queue *queue, const stow_device_view *cells,
                                   const stow_view *host, stow_direction direction) {
    stow_pinned *stage = NULL;
    pieces p = pieces_of(host);
    STOW_TRY(stow_queue_finish(queue));
    STOW_TRY(stow_pinned_take(cells->device, 2 * piece_bytes(&p), &stage));
    stow_status status = stow_queue_drain(queue, pump(queue, cells, host, direction, stage->data));
    stow_pinned_give_back(stage);
    return status;
}

/* Whether rectangles between the two do as well as rectangles between `near` and packed memory. */
static bool suits_rects(const stow_device_view *near, const stow_view *far) {
    stow_view packed = packed_like(far, NULL);
    stow_rects direct = stow_rects_plan(near->device, &near->cells, far->strides);
    stow_rects staged = stow_rects_plan(near->device, &near->cells, packed.strides);
    if (direct.width * direct.rows.count >= STAGE_BYTES && direct.width >= SHORTEST_DIRECT_WIDTH)
        return true;
    return direct.calls <= staged.calls &&
           direct.width >= stow_min64(staged.width, SHORTEST_DIRECT_WIDTH);
}

stow_status stow_device_transfer(stow_queue *queue, const stow_device_view *cells,
                                 const stow_view *host, stow_direction direction) {
    if (stow_view_count(host) == 0) return STOW_OK;
    stow_device_view near = *cells;
    stow_view far = *host;
    int64_t shift[2];
    align_axes(&near.cells, &far, shift);
    near.offset += shift[0];
    far.data = (char *)far.data + shift[1];
    return (suits_rects(&near, &far) ? enqueue_with_host : transfer_staged)(queue, &near, &far,
                                                                            direction);
}

static bool may_overlap(const stow_device_view *a, const stow_device_view *b) {
    if (a->device != b->device) return false;
    if (a->buffer != b->buffer && !a->device->ops->buffers_are_addresses) return false;
    int64_t apart = (int64_t)((uintptr_t)b->buffer - (uintptr_t)a->buffer) + b->offset - a->offset;
    return stow_reaches_overlap(&a->cells, &b->cells, apart);
}

static stow_status relay(stow_queue *queue, const stow_device_view *to,
                         const stow_device_view *from, pieces p, void *stage) {
    stow_queue *source = NULL;
    STOW_TRY(stow_queue_for(from->device, from->device == to->device ? queue : NULL, &source));
    while (next_piece(&p)) {
        stow_device_view into = stow_device_view_of_box(to, &p.box),
                         out_of = stow_device_view_of_box(from, &p.box);
        stow_view packed = packed_like(&into.cells, stage);
        STOW_TRY(stow_queue_drain(source,
                                  stow_device_transfer(source, &out_of, &packed, STOW_DOWNLOAD)));
        STOW_TRY(stow_queue_drain(queue, stow_device_transfer(queue, &into, &packed, STOW_UPLOAD)));
    }
    return STOW_OK;
}

/* Peer copies may be refused, so the host relays between devices. What overlaps goes in one piece.
 */
static stow_status copy_through_host(stow_queue *queue, const stow_device_view *to,
                                     const stow_device_view *from) {
    pieces p = pieces_of(&to->cells);
    if (may_overlap(to, from)) p.most = stow_view_count(&to->cells);
    stow_pinned *stage = NULL;
    STOW_TRY(stow_pinned_take(to->device, piece_bytes(&p), &stage));
    stow_status status = relay(queue, to, from, p, stage->data);
    stow_pinned_give_back(stage);
    return status;
}

/* Within one buffer, OpenCL wants equal pitches. */
static bool can_stay_on_device(const stow_device_view *to, const stow_device_view *from) {
    if (to->device != from->device || may_overlap(to, from)) return false;
    for (int a = 0; a < to->cells.ndim && to->buffer == from->buffer; a++)
        if (to->cells.strides[a] != from->cells.strides[a]) return false;
    stow_view packed = packed_like(&to->cells, NULL);
    return stow_rects_plan(to->device, &to->cells, from->cells.strides).calls <=
           2 * stow_rects_plan(to->device, &to->cells, packed.strides).calls;
}

stow_status stow_device_copy(stow_queue *queue, const stow_device_view *to,
                             const stow_device_view *from) {
    if (stow_view_count(&to->cells) == 0) return STOW_OK;
    stow_device_view near = *to, far = *from;
    int64_t shift[2];
    align_axes(&near.cells, &far.cells, shift);
    near.offset += shift[0];
    far.offset += shift[1];
    if (!can_stay_on_device(&near, &far)) return copy_through_host(queue, &near, &far);
    return enqueue(queue, &near, side_of(&far), far.cells.strides, true);
}
