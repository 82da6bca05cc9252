/* Converting arrays on devices between dtypes. All of it is local. */
#ifndef STOW_ARRAY_CONVERT_TILES_H
#define STOW_ARRAY_CONVERT_TILES_H

#include "array/array.h"

/* As stow_check_convertible(). It waits. */
stow_status stow_check_tiles_convertible(stow_dtype to, const stow_array *from);

/* Enqueues the conversion of aligned arrays. If it `checks`, each tile is searched first, and one
 * with a misfit is left alone; the team learns of that once the search has run. */
stow_status stow_convert_tiles(stow_array *to, const stow_array *from, bool checks);

#endif
