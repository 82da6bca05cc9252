/* A small simulation on a shelf, in which every cell depends on all the steps before. model.py
 * computes the same with NumPy. */
#ifndef TESTS_FAULTS_SIMULATION_H
#define TESTS_FAULTS_SIMULATION_H

#include <stowage/stowage.h>

enum {
    FIELD,    /* changes at every step */
    MESH,     /* steady, but changes at every fourth step */
    TABLE,    /* steady, and never changes */
    HEIRLOOM, /* only the first run declares this and the next: large enough to be linked */
    TRINKET,  /* and too small for that */
    ARRAY_COUNT
};

typedef struct simulation {
    stow_team *team;
    int64_t cells; /* of the field and the mesh */
    stow_shelf *shelf;
    stow_array *arrays[ARRAY_COUNT];
    uint64_t step;
} simulation;

/* Declares everything on the open shelf and restores it, or begins at step 0. */
stow_status simulation_restore(simulation *run);

void simulation_advance(simulation *run);

/* Overwrites the arrays and the step with nonsense. */
void simulation_spoil(simulation *run);

stow_status simulation_close(simulation *run);

/* A sum over a packed view of uint64, weighted by global index, so that the ranks' sums add up. */
uint64_t digest_of(stow_view view);

#endif
