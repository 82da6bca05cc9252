/* Distributed arrays. */
#ifndef STOWAGE_ARRAY_H
#define STOWAGE_ARRAY_H

#include <stowage/ghosts.h>
#include <stowage/splay.h>
#include <stowage/team.h>

typedef enum stow_grain {
    /* The splay cuts the array over ranks. Each has a tile with its own ghosts. */
    STOW_GRAIN_RANK = 0,
    /* The splay cuts the array over nodes. Each has one contiguous tile, and its ranks own equal
     * slices of it. With STOW_SPLAY_CLONE the array is held once per node. */
    STOW_GRAIN_NODE = 1
} stow_grain;

typedef enum stow_memory {
    /* In the node's shared window, where its ranks read each other's cells directly. */
    STOW_MEMORY_SHARED = 0,
    /* The rank's own, for sites with a small /dev/shm. Only buffers are shared. Rank grain only. */
    STOW_MEMORY_PRIVATE = 1,
    /* Private and zero, but with no page touched, so that the caller's threads place the pages.
     * Shared memory cannot be left so: an untouched page might not be there when it is needed. */
    STOW_MEMORY_UNTOUCHED = 2,
    /* On the rank's accelerators: see on_devices.h. Rank grain only. */
    STOW_MEMORY_DEVICE = 3
} stow_memory;

/* Everything about an array. Only the dtype and the shape have no default. */
typedef struct stow_spec {
    stow_dtype dtype;
    int ndim;
    int64_t shape[STOW_MAX_DIMS];
    int64_t itemsize; /* needed for STOW_OPAQUE only; up to 2^30 */
    stow_order order;
    stow_grain grain;
    stow_memory memory;
    stow_splay splay;
    stow_axis axis[STOW_MAX_DIMS]; /* ghosts and boundaries; none by default */
    bool corners;                  /* updates fill edge and corner ghosts too, not only faces */
    bool uninitialised;            /* do not zero the memory */
    bool global_access; /* any rank may reach any cell: see access.h. In shared memory only. */
    /* Of each tile's first owned element: a power of two up to 2 MiB. At least 64 is given. */
    int64_t alignment;
    /* In bytes, for every tile, so they must leave room for the largest with its ghosts.
     * All zero: packed, in `order`. */
    int64_t strides[STOW_MAX_DIMS];
    int64_t reserved[16];
} stow_spec;

/* Collective. The caller destroys the result. */
STOW_CHECKED stow_status stow_array_create(stow_team *team, const stow_spec *spec,
                                           stow_array **out);

/* Collective. A new array with the spec and the layout of `model`, but not its contents. */
STOW_CHECKED stow_status stow_array_like(const stow_array *model, stow_array **out);

/* Collective. Views of the array become invalid, and plans that use it refuse to run. */
STOW_API void stow_array_destroy(stow_array *array);

/* The queries from here to stow_array_peer() are local and thread-safe. Views borrow the array's
 * storage, and so follow it through a swap; take them again after one, as checked mode demands. */

/* The team, or NULL if it was made without one. */
STOW_API stow_team *stow_array_team(const stow_array *array);

/* The spec, with `itemsize` filled in. It belongs to the array, and is fit to create another. */
STOW_API const stow_spec *stow_array_spec(const stow_array *array);

/* How the array is cut, over ranks or over nodes. It belongs to the array. */
STOW_API const stow_layout *stow_array_layout(const stow_array *array);

/* The cells that this rank owns; `start` is their global index. Ghosts lie just outside the view:
 * at index -1, at index shape[a], and so on. An empty rank gets a view with no elements, no ghosts
 * and NULL data. */
STOW_API stow_view stow_array_local(const stow_array *array);

/* The same with the ghosts inside the view, for slicing them; `start` may be negative. */
STOW_API stow_view stow_array_with_ghosts(const stow_array *array);

/* The whole tile that this rank's cells lie in: at node grain, all that the node holds. */
STOW_API stow_view stow_array_tile(const stow_array *array);

/* The cells that `rank` owns. */
STOW_CHECKED stow_status stow_array_box(const stow_array *array, int rank, stow_box *box);

/* The rank that owns `index`; among clones, the one in the lowest part. */
STOW_CHECKED stow_status stow_array_owner(const stow_array *array, const int64_t *index, int *rank);

/* What stow_array_local() gives on `rank`, which must be on this node, with the array in
 * shared memory. */
STOW_CHECKED stow_status stow_array_peer(const stow_array *array, int rank, stow_view *view);

/* Collective; waits for this node's ranks only. What any of them wrote before the call, all see
 * after it. Needed on both sides of writing, or reading, another rank's cells through a view.
 * With global access it waits for the whole team, and completes every operation. */
STOW_CHECKED stow_status stow_array_sync(stow_array *array);

/* Collective. Sets every owned cell to the element that `value` points to, whose `dtype` must be
 * the array's; ghosts stay. It is the same on every rank. At node grain the whole tile is filled
 * when it returns. */
STOW_CHECKED stow_status stow_fill(stow_array *array, stow_dtype dtype, const void *value);

/* Collective, but without global access it waits for nobody. Exchanges the storage of two arrays
 * with the same dtype, shape, layout, ghost widths, strides and kind of memory. Boundaries, plans
 * and names on a shelf stay with the handles.
 */
STOW_CHECKED stow_status stow_array_swap(stow_array *a, stow_array *b);

#endif
