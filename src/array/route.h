/* From a planner's moves, which are boxes of indices, to an exchange's transfers, which are bytes
 * in memory. */
#ifndef STOW_ARRAY_ROUTE_H
#define STOW_ARRAY_ROUTE_H

#include "array/array.h"
#include "core/geometry/halo.h"

/* One end of the moves: an array, or else a buffer of the rank at that end. */
typedef struct stow_end {
    const stow_array *array;
    stow_address origin; /* of the cell at `start`, which may lie outside the buffer */
    int64_t start[STOW_MAX_DIMS], strides[STOW_MAX_DIMS];
    bool is_private; /* the node's other ranks cannot address the buffer */
} stow_end;

typedef struct stow_route {
    stow_exchange *exchange;
    stow_end to, from; /* at least one is an array */
    const int *axes;   /* axis a of `to` is axis axes[a] of `from`; NULL if they are the same */
    /* Only these bytes of each element move; all of them if `bytes` is 0. */
    int64_t skipped, bytes;
    const stow_halo *halo; /* if the moves fill ghosts */
    bool packs_thin_boxes;
    bool adds_back; /* each move goes the other way, and adds; fixed values are left out */
    /* The source writes to the tiles that it can address with a stow_pusher, so those moves are
     * left out. */
    bool is_pushed;
} stow_route;

/* A planner whose moves become transfers of the route's exchange. It borrows the route. */
stow_planner stow_route_planner(stow_route *route);

/* For a route within an array on devices: the ghosts that this rank's tiles get from each other. */
stow_status stow_route_inner_ghosts(const stow_route *route);

/* Copies from this rank's buffer straight into the tiles that it can address, at once and telling
 * nobody: the caller puts a barrier on each side. */
typedef struct stow_pusher {
    stow_route route; /* with no exchange */
    bool streaming;
    stow_hasher *hasher; /* to advance meanwhile, or NULL */
} stow_pusher;

/* It borrows the pusher. */
stow_planner stow_pusher_planner(stow_pusher *pusher);

/* For an exchange that writes cells of `array`: at node grain, the whole node shares them. */
stow_status stow_route_share_tile(stow_exchange *exchange, const stow_array *array);

#endif
