/* The strided copy that every module uses. Compiling reduces a copy to the fewest loops and picks
 * the code for the inner two; running it then needs only the two addresses. */
#ifndef STOW_CORE_COPY_STRIDED_H
#define STOW_CORE_COPY_STRIDED_H

#include "core/base/hash.h"
#include "core/geometry/box.h"

/* Writes of this many bytes would only flush the cache, so they go past it. */
#define STOW_STREAMING_BYTES (8 * STOW_MIB)

typedef struct stow_loop {
    int64_t count, to, from; /* iterations, and the two strides in bytes */
} stow_loop;

/* The fewest loops that do a copy, outermost first, with the destination going upwards. */
typedef struct stow_nest {
    int depth;
    stow_loop loops[STOW_MAX_DIMS];
    int64_t to_shift, from_shift; /* from element (0, ..., 0) to where the loops begin */
} stow_nest;

stow_nest stow_nest_of(int ndim, const int64_t *shape, const int64_t *to_strides,
                       const int64_t *from_strides);

/* Removes a loop; for -1 it gives one of a single turn. */
stow_loop stow_nest_take(stow_nest *nest, int at);

/* Removes the innermost loop if it is contiguous on both sides, and gives the bytes of a run. */
int64_t stow_nest_take_run(stow_nest *nest, int64_t itemsize);

/* Two nested loops around a contiguous run of bytes. */
typedef struct stow_plane {
    stow_loop outer, inner;
    int64_t run;
    bool streaming;
    stow_hasher *hasher; /* if set after compiling, a streaming copy may advance it */
    const struct stow_formula *formula; /* of a copy that combines, if it has factors */
    int64_t twin_to, twin_from;         /* once paired: how far off each run's twin lies */
} stow_plane;

typedef void stow_plane_function(const stow_plane *plane, char *to, const char *from);

typedef struct stow_strided {
    stow_plane_function *function; /* NULL if there is nothing to copy */
    stow_plane plane;
    int64_t to_shift, from_shift;
    int depth;
    stow_loop loops[STOW_MAX_DIMS - 2]; /* around the plane, outermost first */
} stow_strided;

void stow_strided_compile(stow_strided *copy, int ndim, const int64_t *shape, int64_t itemsize,
                          const int64_t *to_strides, const int64_t *from_strides, bool streaming);

/* Makes `copy` also do `twin`, whose addresses lie so many bytes further on, in the same pass. The
 * two strided faces of a block share their cache lines, which are then fetched once. False, with
 * nothing changed, unless the two are alike and move single elements. */
bool stow_strided_pair(stow_strided *copy, const stow_strided *twin, int64_t to_distance,
                       int64_t from_distance);

/* The two sides must not overlap. */
void stow_strided_run(const stow_strided *copy, char *to, const char *from);

/* True if the copy is a single run of bytes, upwards on both sides. */
bool stow_strided_is_contiguous(const stow_strided *copy);

#endif
