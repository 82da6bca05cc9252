/* The physics. Both functions take a rank's own cells, in 1 to 3 dimensions. */
#ifndef HEAT_STENCIL_H
#define HEAT_STENCIL_H

#include <stowage/stowage.h>

/* The built-in field, for an array of this global shape. */
void initialise(stow_view u, const int64_t *shape);

/* next = u + 0.1 * (the sum of the 2d neighbours - 2d * u) */
void diffuse(stow_view u, stow_view next);

#endif
