/* The inside of an array and of a plan. */
#ifndef STOW_ARRAY_HANDLE_HANDLE_H
#define STOW_ARRAY_HANDLE_HANDLE_H

#include "array/handle/tile.h"
#include "core/geometry/halo.h"
#include "exchange/exchange.h"
#include "team/profile.h"

#include <sys/queue.h>

typedef struct stow_copied_box {
    stow_box box;
    bool is_written;
    SLIST_ENTRY(stow_copied_box) next; /* of the array's, while the copy is under way */
} stow_copied_box;

/* For checked mode: cells that a plan reads or writes on this rank. */
typedef struct stow_region {
    const stow_array *array;
    stow_address address;
    stow_view cells; /* without data */
    bool is_written;
    int peer;
    uint64_t hash; /* of the contents when the plan began */
} stow_region;

struct stow_plan {
    stow_exchange exchange;
    STOW_LIST(stow_array *) arrays;
    bool holds_arrays; /* false for an array's own ghost plan */
    bool is_under_way;
    stow_activity activity;
    stow_copied_box copied[2]; /* in its two arrays, if it is a copy */
    uint64_t resizes;          /* of its arrays together, when it was made */
    stow_plan *sequel;         /* its own, and run as it ends, on the same arrays; or NULL */
    stow_handle_label label;
    STOW_LIST(stow_region) regions;
    bool is_hashed; /* at the begin of this run */
    uint64_t hash;  /* of all the cells, for an array's own ghost plan */
};

typedef struct stow_access stow_access;

struct stow_array {
    stow_team *team;
    stow_spec spec;
    stow_partition partition;
    uint64_t serial;          /* the same on every rank, and different for each array of the team */
    uint64_t geometry;        /* equal for arrays whose storage is interchangeable */
    stow_block storage;       /* what a swap exchanges */
    stow_device_tiles *tiles; /* instead, on devices; `local` then has no data */
    /* By rank, and a hash of that, for tiles on devices that the caller chose. Otherwise they are
     * on the team's, and these are zero. */
    stow_rank_devices *rank_devices;
    uint64_t placement;
    stow_access *access;   /* goes with the storage; NULL without global access */
    stow_view local;       /* into the storage */
    stow_plan *ghosts;     /* NULL if there are none */
    stow_plan *ghost_adds; /* made at the first stow_ghosts_add() */
    bool allows_shared_adds;
    bool is_private;     /* the storage is one piece, which only this rank can address */
    bool is_wrapped;     /* and it is the caller's, with `local` as the caller gave it */
    int64_t ghost_bytes; /* from the pointer that the caller gave to the first cell */
    stow_widths *widths; /* of a wrapped array's ghosts, by rank */
    /* The fixed boundaries' values as elements, by stow_fixed_number(), and a block over them. */
    double fixed_values[1 + 2 * STOW_MAX_DIMS][2];
    char *fixed_piece;
    stow_block fixed_block;
    uint64_t resizes;
    int plans_under_way;
    /* Plans and shelves keep the handle after it is destroyed, to learn that it was. */
    int references;
    bool is_destroyed;
    stow_handle_label label;
    uint64_t lease; /* of its views, in checked mode */
};

/* Starts a public collective call on an array, or on two. Either may be NULL. More members of a
 * stow_call may follow the second. */
#define STOW_COLLECTIVE_ON(array) STOW_COLLECTIVE_ON_BOTH(array, NULL, .meets = false)
#define STOW_COLLECTIVE_ON_BOTH(a, b, ...)                                                         \
    STOW_COLLECTIVE((a) ? (a)->team : NULL, __func__, .first = &(a)->label,                        \
                    .second = stow_array_label_of(b), __VA_ARGS__)

static inline const stow_handle_label *stow_array_label_of(const stow_array *array) {
    return STOW_LABEL_OF(array);
}

static inline bool stow_is_on_devices(const stow_array *array) {
    return array && array->spec.memory == STOW_MEMORY_DEVICE;
}

static inline int64_t stow_array_own_bytes(const stow_array *array) {
    return stow_shape_count(array->local.ndim, array->local.shape) * array->local.itemsize;
}

/* Which piece of the storage holds the tile of `rank`, a rank of this node. */
int stow_array_piece(const stow_array *array, int rank);

/* The cells of `rank`: this one or, in shared memory, another of the node. */
stow_view stow_array_cells_of(const stow_array *array, int rank);

/* The whole tile that they lie in. */
stow_view stow_array_tile_of(const stow_array *array, int rank);

#endif
