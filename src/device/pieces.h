/* Passing a strided view through a packed buffer, a piece at a time. */
#ifndef STOW_DEVICE_PIECES_H
#define STOW_DEVICE_PIECES_H

#include "core/copy/strided.h"
#include "device/scratch.h"
#include "device/transfer.h"

#define STOW_PIECE_BYTES (4 * STOW_MIB)

/* Reorders and reverses the axes of both alike, so that the first goes upwards through its memory
 * in row-major order, from index 0. `shift` gets the bytes by which each one's first element moves.
 */
void stow_align_axes(stow_view *first, stow_view *second, int64_t shift[2]);

stow_view stow_packed_like(const stow_view *like, void *data);
stow_device_view stow_packed_in(const stow_scratch *scratch, const stow_view *like);

/* For a view whose `start` is zero. */
typedef struct stow_pieces {
    const stow_view *view;
    int64_t done, most; /* elements */
    stow_box box;
} stow_pieces;

stow_pieces stow_pieces_of(const stow_view *view);
int64_t stow_piece_bytes(const stow_pieces *pieces); /* of the largest */
bool stow_next_piece(stow_pieces *pieces);

#endif
