/* The heat step that every contender runs. The field is a wave that keeps its shape and fades at a
 * known rate, so it can be checked after any number of steps. */
#ifndef BENCH_STEPPING_H
#define BENCH_STEPPING_H

#include "work.h"

/* The wave outlasts a round, and yet a ghost that is one step old shows. */
#define DIFFUSIVITY 1e-3

void wave_fill(const work *w, stow_view cells);

/* The 7-point stencil. `cells` has current ghosts. */
void wave_step(stow_view cells, stow_view next);

bool wave_matches(const work *w, stow_view cells, int64_t steps);

#endif
