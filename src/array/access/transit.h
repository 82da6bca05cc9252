/* The cells that a plan reads or writes between its two halves. An operation on one of them would
 * land before or after the plan's own, depending on sizes and nodes, and so is refused. */
#ifndef STOW_ARRAY_ACCESS_TRANSIT_H
#define STOW_ARRAY_ACCESS_TRANSIT_H

#include "array/access/access.h"

/* For a box within the shape. Only needed while the array has a plan under way. */
stow_status stow_check_not_in_transit(const stow_array *array, stow_action action,
                                      const stow_box *box);

#endif
