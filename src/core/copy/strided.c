#include "core/copy/strided.h"

#include "core/base/cpu.h"
#include "core/copy/planes.h"

enum { LONGEST_TRANSPOSED_RUN = 32, SHORTEST_TRANSPOSED_SIDE = 4, SHORTEST_VECTOR_RUN = 32 };

/* Keeps the loops ordered so that the destination is written from low addresses to high. */
static void insert_loop(stow_nest *n, stow_loop loop) {
    int at = n->depth++;
    for (; at > 0 && n->loops[at - 1].to < loop.to; at--) n->loops[at] = n->loops[at - 1];
    n->loops[at] = loop;
}

static void merge_adjacent_loops(stow_nest *n) {
    int kept = 0;
    for (int i = 0; i < n->depth; i++) {
        stow_loop loop = n->loops[i];
        if (kept > 0 && n->loops[kept - 1].to == loop.count * loop.to &&
            n->loops[kept - 1].from == loop.count * loop.from)
            loop.count *= n->loops[--kept].count;
        n->loops[kept++] = loop;
    }
    n->depth = kept;
}

stow_loop stow_nest_take(stow_nest *n, int at) {
    if (at < 0) return (stow_loop){1, 0, 0};
    stow_loop loop = n->loops[at];
    for (n->depth--; at < n->depth; at++) n->loops[at] = n->loops[at + 1];
    return loop;
}

stow_nest stow_nest_of(int ndim, const int64_t *shape, const int64_t *to_strides,
                       const int64_t *from_strides) {
    stow_nest n = {0};
    for (int a = 0; a < ndim; a++) {
        if (shape[a] == 1) continue;
        stow_loop loop = {shape[a], to_strides[a], from_strides[a]};
        if (loop.to < 0) {
            n.to_shift += (loop.count - 1) * loop.to;
            n.from_shift += (loop.count - 1) * loop.from;
            loop = (stow_loop){loop.count, -loop.to, -loop.from};
        }
        insert_loop(&n, loop);
    }
    merge_adjacent_loops(&n);
    return n;
}

int64_t stow_nest_take_run(stow_nest *n, int64_t itemsize) {
    const stow_loop *last = n->depth > 0 ? &n->loops[n->depth - 1] : NULL;
    bool is_run = last && last->to == itemsize && last->from == itemsize;
    return itemsize * stow_nest_take(n, is_run ? n->depth - 1 : -1).count;
}

/* The loop that makes a transposition with the plane's inner one, or -1. */
static int find_transposed_loop(const stow_nest *n, const stow_plane *plane) {
    if (plane->run > LONGEST_TRANSPOSED_RUN || plane->inner.to != plane->run ||
        plane->inner.count < SHORTEST_TRANSPOSED_SIDE)
        return -1;
    for (int i = 0; i < n->depth; i++)
        if (n->loops[i].from == plane->run && n->loops[i].count >= SHORTEST_TRANSPOSED_SIDE)
            return i;
    return -1;
}

static void choose_plane(stow_strided *copy, stow_nest *n) {
    stow_plane *plane = &copy->plane;
    plane->run = stow_nest_take_run(n, plane->run);
    plane->inner = stow_nest_take(n, n->depth - 1);
    int transposed = find_transposed_loop(n, plane);
    plane->outer = stow_nest_take(n, transposed >= 0 ? transposed : n->depth - 1);
    if (transposed >= 0)
        copy->function =
            plane->run == 4 || plane->run == 8 ? STOW_BEST(stow_transpose) : stow_transpose;
    else
        copy->function =
            plane->run >= SHORTEST_VECTOR_RUN ? STOW_BEST(stow_copy_runs) : stow_copy_runs;
}

void stow_strided_compile(stow_strided *copy, int ndim, const int64_t *shape, int64_t itemsize,
                          const int64_t *to_strides, const int64_t *from_strides, bool streaming) {
    *copy = (stow_strided){.plane = {.run = itemsize, .streaming = streaming}};
    if (stow_shape_count(ndim, shape) == 0) return;
    stow_nest n = stow_nest_of(ndim, shape, to_strides, from_strides);
    copy->to_shift = n.to_shift;
    copy->from_shift = n.from_shift;
    choose_plane(copy, &n);
    for (; copy->depth < n.depth; copy->depth++) copy->loops[copy->depth] = n.loops[copy->depth];
}

static bool same_loop(stow_loop a, stow_loop b) {
    return a.count == b.count && a.to == b.to && a.from == b.from;
}

bool stow_strided_pair(stow_strided *copy, const stow_strided *twin, int64_t to_distance,
                       int64_t from_distance) {
    stow_plane *plane = &copy->plane;
    bool alike = copy->function == stow_copy_runs && twin->function == stow_copy_runs &&
                 plane->run < SHORTEST_VECTOR_RUN && plane->inner.count > 1 &&
                 plane->run == twin->plane.run && same_loop(plane->inner, twin->plane.inner) &&
                 same_loop(plane->outer, twin->plane.outer) && copy->depth == twin->depth;
    for (int i = 0; i < copy->depth && alike; i++)
        alike = same_loop(copy->loops[i], twin->loops[i]);
    if (!alike) return false;
    copy->function = stow_copy_twin_runs;
    plane->twin_to = to_distance + twin->to_shift - copy->to_shift;
    plane->twin_from = from_distance + twin->from_shift - copy->from_shift;
    return true;
}

static void run_loops(const stow_strided *copy, int level, char *to, const char *from) {
    if (level == copy->depth) {
        copy->function(&copy->plane, to, from);
        return;
    }
    stow_loop loop = copy->loops[level];
    for (int64_t i = 0; i < loop.count; i++)
        run_loops(copy, level + 1, to + i * loop.to, from + i * loop.from);
}

void stow_strided_run(const stow_strided *copy, char *to, const char *from) {
    if (copy->function) run_loops(copy, 0, to + copy->to_shift, from + copy->from_shift);
}

bool stow_strided_is_contiguous(const stow_strided *copy) {
    return copy->plane.inner.count == 1 && copy->to_shift == 0 && copy->from_shift == 0;
}
