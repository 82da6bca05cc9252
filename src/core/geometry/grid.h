/* Choosing how many parts each axis is cut into. */
#ifndef STOW_CORE_GEOMETRY_GRID_H
#define STOW_CORE_GEOMETRY_GRID_H

#include "core/geometry/box.h"

/* Replaces the zeros in `grid` so that its product is `parts`. It leaves the fewest parts empty,
 * then cuts the least surface, then prefers the outer axes. The given entries must divide `parts`,
 * and one must be zero unless their product is `parts` already. */
void stow_choose_grid(int ndim, const int64_t *shape, stow_order order, int parts, int *grid);

#endif
