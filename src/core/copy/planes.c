#include "core/copy/planes.h"

#include "core/base/cpu.h"

#include <stdlib.h>
#include <string.h>

enum { TRANSPOSE_TILE = 16, RUNS_AHEAD = 64, SCATTERED_STRIDE = 256 };

/* The CPU foresees a packed side itself. */
STOW_INLINE void fetch_ahead(stow_loop step, char *to, const char *from) {
    if (step.to >= SCATTERED_STRIDE) stow_claim_line(stow_beyond(to, RUNS_AHEAD * step.to));
    if (llabs(step.from) >= SCATTERED_STRIDE)
        __builtin_prefetch(stow_beyond(from, RUNS_AHEAD * step.from));
}

/* The plane comes by value: stores through `to` could otherwise change it. */
STOW_INLINE void copy_sized(const stow_plane p, size_t run, bool twins, bool fetches, char *to,
                            const char *from) {
    for (int64_t i = 0; i < p.outer.count; i++) {
#pragma GCC unroll 4
        for (int64_t j = 0; j < p.inner.count; j++) {
            char *to_run = to + i * p.outer.to + j * p.inner.to;
            const char *from_run = from + i * p.outer.from + j * p.inner.from;
            if (fetches) fetch_ahead(p.inner, to_run, from_run);
            if (fetches && twins) fetch_ahead(p.inner, to_run + p.twin_to, from_run + p.twin_from);
            memcpy(to_run, from_run, run);
            if (twins) memcpy(to_run + p.twin_to, from_run + p.twin_from, run);
        }
    }
}

/* With a constant size, each memcpy becomes one load and one store. */
STOW_INLINE void copy_any_size(const stow_plane *plane, bool twins, bool fetches, char *to,
                               const char *from) {
    switch (plane->run) {
    case 1: copy_sized(*plane, 1, twins, fetches, to, from); break;
    case 2: copy_sized(*plane, 2, twins, fetches, to, from); break;
    case 4: copy_sized(*plane, 4, twins, fetches, to, from); break;
    case 8: copy_sized(*plane, 8, twins, fetches, to, from); break;
    case 16: copy_sized(*plane, 16, twins, fetches, to, from); break;
    case 24: copy_sized(*plane, 24, twins, fetches, to, from); break;
    default: copy_sized(*plane, (size_t)plane->run, twins, fetches, to, from);
    }
}

/* True if the short runs each lie in a line of their own, too far apart for the CPU to foresee. */
static bool is_scattered(const stow_plane *plane) {
    return plane->run < 64 && stow_plane_is_wide(plane) &&
           stow_max64(plane->inner.to, llabs(plane->inner.from)) >= SCATTERED_STRIDE;
}

void stow_copy_runs(const stow_plane *plane, char *to, const char *from) {
    if (is_scattered(plane))
        copy_any_size(plane, false, true, to, from);
    else
        copy_any_size(plane, false, false, to, from);
}

void stow_copy_twin_runs(const stow_plane *plane, char *to, const char *from) {
    if (is_scattered(plane))
        copy_any_size(plane, true, true, to, from);
    else
        copy_any_size(plane, true, false, to, from);
}

void stow_transpose(const stow_plane *plane, char *to, const char *from) {
    const stow_loop outer = plane->outer, inner = plane->inner;
    const int64_t side = stow_max64(TRANSPOSE_TILE, 64 / plane->run);
    stow_plane tile = *plane;
    for (int64_t i = 0; i < outer.count; i += side) {
        tile.outer.count = stow_min64(side, outer.count - i);
        for (int64_t j = 0; j < inner.count; j += side) {
            tile.inner.count = stow_min64(side, inner.count - j);
            stow_copy_runs(&tile, to + i * outer.to + j * inner.to,
                           from + i * outer.from + j * inner.from);
        }
    }
}
