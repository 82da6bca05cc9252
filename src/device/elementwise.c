#include "device/elementwise.h"

#include "core/numerics/dtype.h"
#include "device/walk.h"

#include <string.h>

enum { LARGEST_RECORD_IN_ARGUMENTS = 1024 };

static stow_status launch(stow_queue *queue, stow_kernel kernel, const stow_loops *loops, void *to,
                          void *from) {
    return stow_walk_launch(queue, kernel, loops, (void *[]){to, from, NULL}, NULL);
}

stow_status stow_enqueue_move(stow_queue *queue, const stow_device_view *to,
                              const stow_device_view *from) {
    if (stow_view_count(&to->cells) == 0) return STOW_OK;
    const stow_loops loops = stow_loops_to_copy(to, from, 0);
    return launch(queue, STOW_MOVE_KERNEL, &loops, to->buffer, from->buffer);
}

/* A kernel's arguments are copied when it is launched, whereas an upload reads the value later. */
static stow_status write_record(stow_queue *queue, const stow_device_view *record,
                                const char *value) {
    const int64_t bytes = record->cells.itemsize;
    if (bytes > LARGEST_RECORD_IN_ARGUMENTS)
        return stow_queue_drain(
            queue, stow_copy_run(queue, record->buffer, 0, (void *)value, bytes, STOW_UPLOAD));
    for (stow_device_view piece = *record; piece.offset < bytes;
         piece.offset += STOW_LARGEST_FILL) {
        piece.cells.itemsize = stow_min64(bytes - piece.offset, STOW_LARGEST_FILL);
        STOW_TRY(stow_enqueue_fill(queue, &piece, value + piece.offset));
    }
    return STOW_OK;
}

stow_status stow_enqueue_fill(stow_queue *queue, const stow_device_view *to, const void *value) {
    if (stow_view_count(&to->cells) == 0) return STOW_OK;
    if (to->cells.itemsize <= STOW_LARGEST_FILL) {
        const stow_loops loops = stow_loops_to_fill(to, value, 0);
        return launch(queue, STOW_MOVE_KERNEL, &loops, to->buffer, NULL);
    }
    stow_scratch *scratch = NULL;
    STOW_TRY(stow_scratch_take(queue, to->cells.itemsize, &scratch));
    const stow_device_view record = {
        .device = to->device, .buffer = scratch->native, .cells.itemsize = to->cells.itemsize};
    stow_status status = write_record(queue, &record, value);
    if (status == STOW_OK) status = stow_enqueue_move(queue, to, &record);
    stow_scratch_give_back(scratch, queue);
    return status;
}

stow_status stow_enqueue_combine(stow_queue *queue, const stow_device_view *to,
                                 const stow_device_view *from, const stow_formula *formula) {
    stow_loops loops = stow_loops_over_numbers(
        to, from, formula->rule == STOW_RULE_SCALE ? STOW_SCALE_NUMBERS : STOW_AXPBY_NUMBERS,
        !formula->has_imaginary_factor);
    const size_t bytes = loops.walk.type.bytes;
    for (size_t part = 0; part < loops.walk.type.parts; part++) {
        memcpy(&loops.walk.operands[part], (const char *)formula->alpha + part * bytes, bytes);
        memcpy(&loops.walk.operands[2 + part], (const char *)formula->beta + part * bytes, bytes);
    }
    return launch(queue, STOW_COMBINE_KERNEL, &loops, to->buffer, from->buffer);
}

stow_status stow_enqueue_convert(stow_queue *queue, const stow_device_view *to,
                                 const stow_device_view *from, const stow_scratch *search) {
    stow_loops loops = stow_loops_over_numbers(to, from, 0, false);
    loops.walk.other_type = stow_number_type_of(from->cells.dtype);
    void *const buffers[] = {to->buffer, from->buffer, search ? search->native : NULL};
    return stow_walk_launch(queue, STOW_CONVERT_KERNEL, &loops, buffers, NULL);
}
