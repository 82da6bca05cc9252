/* stowage-mg: the MG problem of the NAS Parallel Benchmarks. docs/mg.md defines it. */
#ifndef MG_H
#define MG_H

#include <stddef.h>
#include <stowage/stowage.h>

#define TRY(call)                                                                                  \
    do {                                                                                           \
        stow_status tried = (call);                                                                \
        if (tried != STOW_OK) return tried;                                                        \
    } while (0)

enum { MOST_LEVELS = 8 };

/* The weights of the centre, and of each face, edge and corner neighbour. */
typedef struct stencil {
    double centre, face, edge, corner;
} stencil;

/* The kernels take a rank's own cells. Each cell's terms are added in one fixed order, so the
 * results do not depend on the layout. */

/* out += weights applied to in */
void add_stencil(stow_view out, stencil weights, stow_view in);

/* out += in */
void add_cells(stow_view out, stow_view in);

/* Each coarse cell c becomes the weights applied at fine cell 2c + 1. */
void restrict_cells(stow_view coarse, stencil weights, stow_view fine);

/* Q applied to a zero grid with coarse cell c in fine cell 2c + 1. `fine` refines `coarse`. */
void interpolate(stow_view fine, stow_view coarse);

/* Sets v to +1 at the ten largest draws, -1 at the ten smallest and 0 elsewhere. */
stow_status make_source(stow_array *v);

typedef struct level {
    stow_array *r, *z; /* z = M(r), which uses r up */
    /* The next level's z, interpolated. It is cut as that level is, since a rank with cells here
     * may have none there, and `lower` then copies it to z. */
    stow_array *lifted;
    stow_plan *lower;
} level;

/* The finest level comes first. */
typedef struct hierarchy {
    int count;
    level levels[MOST_LEVELS];
} hierarchy;

/* The spec of every grid of n^3 cells. */
stow_spec grid_spec(int64_t n);

/* The finest level is cut as `u` is. Destroy it whatever the status. */
stow_status hierarchy_create(stow_array *u, hierarchy *h);
void hierarchy_destroy(hierarchy *h);

/* Sets the finest level's r to v - A u. */
stow_status compute_residual(const hierarchy *h, stow_array *u, stow_array *v);

/* u += M(r), for that r. */
stow_status correct(const hierarchy *h, stow_array *u);

#endif
