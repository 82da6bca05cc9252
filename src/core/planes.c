#include "core/planes.h"

#include "core/cpu.h"

#include <string.h>

enum { TRANSPOSE_TILE = 16 };

/* The loops come by value: stores through `to` could otherwise change them. */
STOW_INLINE void copy_sized(stow_loop outer, stow_loop inner, size_t run, char *to,
                            const char *from) {
    for (int64_t i = 0; i < outer.count; i++) {
        char *to_line = to + i * outer.to;
        const char *from_line = from + i * outer.from;
#pragma GCC unroll 4
        for (int64_t j = 0; j < inner.count; j++)
            memcpy(to_line + j * inner.to, from_line + j * inner.from, run);
    }
}

/* With a constant size, each memcpy becomes one load and one store. */
void stow_copy_runs(const stow_plane *plane, char *to, const char *from) {
    switch (plane->run) {
    case 1: copy_sized(plane->outer, plane->inner, 1, to, from); break;
    case 2: copy_sized(plane->outer, plane->inner, 2, to, from); break;
    case 4: copy_sized(plane->outer, plane->inner, 4, to, from); break;
    case 8: copy_sized(plane->outer, plane->inner, 8, to, from); break;
    case 16: copy_sized(plane->outer, plane->inner, 16, to, from); break;
    case 24: copy_sized(plane->outer, plane->inner, 24, to, from); break;
    default: copy_sized(plane->outer, plane->inner, (size_t)plane->run, to, from);
    }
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
