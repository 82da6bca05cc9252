/* Ghosts: the margin around a rank's cells that repeats its neighbours' cells. */
#ifndef STOWAGE_GHOSTS_H
#define STOWAGE_GHOSTS_H

#include <stdint.h>
#include <stowage/plan.h>

/* What an update puts in the ghosts that lie beyond an end of the array. */
typedef enum stow_boundary {
    STOW_BOUNDARY_OPEN = 0,     /* nothing: they are the caller's, their corners included */
    STOW_BOUNDARY_PERIODIC = 1, /* the other end, as numpy.pad's "wrap"; both sides or neither */
    STOW_BOUNDARY_MIRROR = 2,   /* the mirror image, as "symmetric" or, node-centred, "reflect" */
    STOW_BOUNDARY_FIXED = 3 /* the side's `value`, as "constant": in a corner the last axis wins */
} stow_boundary;

typedef enum stow_centring {
    /* The ends lie half a cell beyond the first and the last index. Of n cells, the period is n. */
    STOW_CELL_CENTRED = 0,
    /* The ends lie on the first and the last index, so a mirror does not repeat them. Of n points
     * the period is n - 1: the last is the first again, and an update leaves it to the caller to
     * keep the two equal. A ghost that repeats that point repeats index 0. */
    STOW_NODE_CENTRED = 1
} stow_centring;

/* Index 0 is the low side of the axis and 1 the high side. A width may exceed a neighbour's block,
 * and even the whole axis, up to 65,535. */
typedef struct stow_axis {
    int width[2];
    stow_boundary boundary[2];
    stow_centring centring;
    /* For STOW_BOUNDARY_FIXED. It is rounded to a floating-point dtype, and is the real part of a
     * complex one. An integer dtype must hold it exactly. Records cannot have one. */
    double value[2];
    int64_t reserved[6];
} stow_axis;

/* Initialisers for an axis whose two sides are alike. */
/* clang-format off */
#define STOW_AXIS_(cells, kind, x) {{(cells), (cells)}, {(kind), (kind)}, STOW_CELL_CENTRED, {(x), (x)}, {0}}
/* clang-format on */
#define STOW_OPEN(cells) STOW_AXIS_(cells, STOW_BOUNDARY_OPEN, 0)
#define STOW_PERIODIC(cells) STOW_AXIS_(cells, STOW_BOUNDARY_PERIODIC, 0)
#define STOW_MIRROR(cells) STOW_AXIS_(cells, STOW_BOUNDARY_MIRROR, 0)
#define STOW_FIXED(cells, value) STOW_AXIS_(cells, STOW_BOUNDARY_FIXED, value)

/* Collective, but only neighbours wait for each other. Brings the ghosts up to date.
 *
 * At rank grain a rank may write its cells as soon as the update ends. At node grain its
 * neighbours go on reading them in place, so it must first pass an update of another array with
 * the same layout and ghosts (double buffering), or stow_ghosts_release(). */
STOW_CHECKED stow_status stow_ghosts_update(stow_array *array);

/* The same in two halves. Between them a rank may read its own cells, but not write them, and must
 * leave the ghosts alone. The rules of stow_plan_end() apply. On an array without ghosts, all these
 * calls do nothing but order its global access, if it has that. */
STOW_CHECKED stow_status stow_ghosts_begin(stow_array *array);
STOW_CHECKED stow_status stow_ghosts_end(stow_array *array);

/* Collective. Says that this rank has finished reading its ghosts, and waits until its neighbours
 * have too. At rank grain it has nothing to wait for. */
STOW_CHECKED stow_status stow_ghosts_release(stow_array *array);

/* Collective. A plan that updates `count` arrays of one team at once, with one message for each
 * pair of ranks on different nodes (up to the team's max_message_bytes). The arrays need not be
 * alike. The caller destroys the plan. */
STOW_CHECKED stow_status stow_ghosts_plan(int count, stow_array *const *arrays, stow_plan **out);

/* Collective. The reverse of an update: adds each ghost into the cell that it
 * repeats, the corners too, whatever the spec says of them. The ghosts stay as they are. The order
 * of the additions depends on the layout and the team alone, never on timing. Integers wrap around.
 * Bools, records, and clones of only part of the array are refused; each clone of the whole adds
 * its own ghosts.
 *
 * The two end points of a node-centred periodic axis are one point, so both get the sum of both.
 * Node grain is refused if ranks share a tile: see stow_ghosts_allow_shared_add(). */
STOW_CHECKED stow_status stow_ghosts_add(stow_array *array);

/* Local, but call it on every rank. At node grain the inner ghosts are the neighbours' cells, so
 * ranks that deposit there race. This says that the caller keeps them apart, by atomics or by
 * turns. An addition then takes the tile's outer margin alone. */
STOW_CHECKED stow_status stow_ghosts_allow_shared_add(stow_array *array);

/* Collective. The same as a plan, for several arrays or two halves. The caller destroys it. */
STOW_CHECKED stow_status stow_ghosts_add_plan(int count, stow_array *const *arrays,
                                              stow_plan **out);

#endif
