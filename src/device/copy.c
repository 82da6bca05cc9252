/* Copies between device views: by a kernel within a device or from a peer, or through the host. */
#include "device/elementwise.h"
#include "device/pieces.h"

static bool may_overlap(const stow_device_view *a, const stow_device_view *b) {
    if (a->device != b->device) return false;
    if (a->buffer != b->buffer && !a->device->ops->buffers_are_addresses) return false;
    int64_t apart = (int64_t)((uintptr_t)b->buffer - (uintptr_t)a->buffer) + b->offset - a->offset;
    return stow_reaches_overlap(&a->cells, &b->cells, apart);
}

typedef struct job {
    stow_queue *queue, *source_queue;
    stow_device_view to, from;
    stow_pieces pieces;
} job;

/* The source packs each piece, and the target reads it from there. */
static stow_status pass_through_scratch(job *j, const stow_scratch *scratch) {
    while (stow_next_piece(&j->pieces)) {
        const stow_device_view to = stow_device_view_of_box(&j->to, &j->pieces.box);
        const stow_device_view from = stow_device_view_of_box(&j->from, &j->pieces.box);
        const stow_device_view packed = stow_packed_in(scratch, &to.cells);
        STOW_TRY(stow_enqueue_move(j->source_queue, &packed, &from));
        STOW_TRY(stow_queue_follow(j->queue, j->source_queue));
        STOW_TRY(stow_enqueue_move(j->queue, &to, &packed));
        STOW_TRY(stow_queue_follow(j->source_queue, j->queue));
    }
    return STOW_OK;
}

static stow_status pass_through_host(job *j, void *stage) {
    while (stow_next_piece(&j->pieces)) {
        const stow_device_view to = stow_device_view_of_box(&j->to, &j->pieces.box);
        const stow_device_view from = stow_device_view_of_box(&j->from, &j->pieces.box);
        const stow_view packed = stow_packed_like(&to.cells, stage);
        STOW_TRY(stow_queue_drain(
            j->source_queue, stow_device_transfer(j->source_queue, &from, &packed, STOW_DOWNLOAD)));
        STOW_TRY(
            stow_queue_drain(j->queue, stow_device_transfer(j->queue, &to, &packed, STOW_UPLOAD)));
    }
    return STOW_OK;
}

/* The host relays where peer access is refused, or the source has no room. */
static stow_status copy_in_pieces(job *j) {
    const int64_t bytes = stow_piece_bytes(&j->pieces);
    stow_status status = STOW_ERR_MEMORY;
    stow_scratch *scratch = NULL;
    if (j->to.device == j->from.device || stow_device_reaches(j->to.device, j->from.device))
        status = stow_scratch_take(j->source_queue, bytes, &scratch);
    if (status == STOW_OK) {
        status = pass_through_scratch(j, scratch);
        if (status != STOW_OK)
            status = stow_queue_drain(j->source_queue, stow_queue_drain(j->queue, status));
        stow_scratch_give_back(scratch, j->source_queue);
        return status;
    }
    if (status != STOW_ERR_MEMORY) return status;
    stow_pinned *stage = NULL;
    STOW_TRY(stow_pinned_take(j->to.device, bytes, &stage));
    status = pass_through_host(j, stage->data);
    stow_pinned_give_back(stage);
    return status;
}

stow_status stow_device_copy(stow_queue *queue, const stow_device_view *to,
                             const stow_device_view *from, stow_queue *source_queue) {
    if (stow_view_count(&to->cells) == 0) return STOW_OK;
    job j = {.queue = queue, .source_queue = queue, .to = *to, .from = *from};
    const bool overlaps = may_overlap(to, from);
    if (to->device != from->device)
        STOW_TRY(stow_queue_for(from->device, source_queue, &j.source_queue));
    else if (source_queue)
        STOW_TRY(stow_queue_follow(queue, source_queue));
    if (to->device == from->device && !overlaps) return stow_enqueue_move(queue, to, from);
    int64_t shift[2];
    stow_align_axes(&j.to.cells, &j.from.cells, shift);
    j.to.offset += shift[0];
    j.from.offset += shift[1];
    j.pieces = stow_pieces_of(&j.to.cells);
    if (overlaps) j.pieces.most = stow_view_count(&to->cells);
    return copy_in_pieces(&j);
}
