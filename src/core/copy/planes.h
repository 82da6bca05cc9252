/* The inner loops of the strided copy. */
#ifndef STOW_CORE_COPY_PLANES_H
#define STOW_CORE_COPY_PLANES_H

#include "core/copy/strided.h"

/* True if the plane touches more lines than a core's own cache is likely to have kept, so that
 * fetching them ahead pays. */
static inline bool stow_plane_is_wide(const stow_plane *plane) {
    return plane->outer.count * plane->inner.count * stow_max64(plane->run, 64) >= 256 * STOW_KIB;
}

/* Any plane. */
stow_plane_function stow_copy_runs;
stow_plane_function stow_copy_twin_runs;

/* Runs of 32 bytes or more. */
stow_plane_function stow_copy_runs_avx2;

/* A plane whose inner loop is contiguous in the destination and whose outer loop is contiguous in
 * the source. The AVX2 code is for runs of 4 and 8 bytes. */
stow_plane_function stow_transpose;
stow_plane_function stow_transpose_avx2;

#endif
