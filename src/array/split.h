/* Splitting moves between ranks into moves between their tiles. Both ranks split a move alike. */
#ifndef STOW_ARRAY_SPLIT_H
#define STOW_ARRAY_SPLIT_H

#include "array/on_devices.h"
#include "array/route.h"

typedef stow_status stow_tile_mover(const stow_route *route, const stow_move *move, int source_tile,
                                    int target_tile);

/* A ghost may go to several tiles, since each has ghosts of its own. */
stow_status stow_split_move(const stow_route *route, const stow_move *move, stow_tile_mover *emit);

stow_status stow_split_inner_ghosts(const stow_route *route, stow_tile_mover *emit);

#endif
