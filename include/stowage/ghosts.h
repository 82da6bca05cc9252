/* Ghosts: the margin around a rank's cells that repeats its neighbours' cells. */
#ifndef STOWAGE_GHOSTS_H
#define STOWAGE_GHOSTS_H

#include <stdint.h>
#include <stowage/plan.h>

/* What an update puts in the ghosts that lie beyond an end of the array. */
typedef enum stow_boundary {
    STOW_BOUNDARY_OPEN = 0,     /* nothing: they are the caller's, their corners included */
    STOW_BOUNDARY_PERIODIC = 1, /* the other end, as numpy.pad's "wrap"; both sides or neither */
    STOW_BOUNDARY_MIRROR = 2    /* the mirror image, edge cell included, as "symmetric" */
} stow_boundary;

/* Index 0 is the low side of the axis and 1 the high side. A width may exceed a neighbour's block,
 * and even the whole axis, up to 65,535. */
typedef struct stow_axis {
    int width[2];
    stow_boundary boundary[2];
    int64_t reserved[8];
} stow_axis;

/* Initialisers for an axis whose two sides are alike. */
/* clang-format off */
#define STOW_AXIS_(cells, kind) {{(cells), (cells)}, {(kind), (kind)}, {0}}
/* clang-format on */
#define STOW_OPEN(cells) STOW_AXIS_(cells, STOW_BOUNDARY_OPEN)
#define STOW_PERIODIC(cells) STOW_AXIS_(cells, STOW_BOUNDARY_PERIODIC)
#define STOW_MIRROR(cells) STOW_AXIS_(cells, STOW_BOUNDARY_MIRROR)

/* Collective, but only neighbours wait for each other. Brings the ghosts up to date.
 *
 * At rank grain a rank may write its cells as soon as the update ends. At node grain its
 * neighbours go on reading them in place, so it must first pass an update of another array with
 * the same layout and ghosts (double buffering), or stow_ghosts_release(). */
STOW_CHECKED stow_status stow_ghosts_update(stow_array *array);

/* The same in two halves. Between them a rank may read its own cells, but not write them, and must
 * leave the ghosts alone. The rules of stow_plan_end() apply. On an array without ghosts, all these
 * calls do nothing. */
STOW_CHECKED stow_status stow_ghosts_begin(stow_array *array);
STOW_CHECKED stow_status stow_ghosts_end(stow_array *array);

/* Collective. Says that this rank has finished reading its ghosts, and waits until its neighbours
 * have too. At rank grain it has nothing to wait for. */
STOW_CHECKED stow_status stow_ghosts_release(stow_array *array);

/* Collective. A plan that updates `count` arrays of one team at once, with one message for each
 * pair of ranks on different nodes (up to the team's max_message_bytes). The arrays need not be
 * alike. The caller destroys the plan. */
STOW_CHECKED stow_status stow_ghosts_plan(int count, stow_array *const *arrays, stow_plan **out);

#endif
