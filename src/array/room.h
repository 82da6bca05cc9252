/* Whether a host has memory for all its ranks' parts of an array. */
#ifndef STOW_ARRAY_ROOM_H
#define STOW_ARRAY_ROOM_H

#include "array/array.h"

/* Collective, for a designed array that is to lie in host memory. */
stow_status stow_array_check_room(const stow_array *array);

#endif
