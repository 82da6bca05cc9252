/* What an array with global access has beside its storage, and what its operations share.
 *
 * Cells of this node are read and written in place. So are they updated, under locks, if the team
 * is one node. Otherwise every update goes through MPI, even one of the rank's own cells, since
 * MPI's accumulates are atomic only with each other. */
#ifndef STOW_ARRAY_ACCESS_ACCESS_H
#define STOW_ARRAY_ACCESS_ACCESS_H

#include "array/access/locator.h"
#include "array/access/ordering.h"
#include "core/copy/combine.h"

#include <stowage/access.h>
#include <sys/queue.h>

typedef enum stow_action { STOW_GETTING, STOW_PUTTING, STOW_UPDATING } stow_action;

struct stow_access {
    bool is_writable, spans_nodes;
    int quick_ndim[STOW_UPDATING + 1]; /* by action; 0 if an element cannot go the quick way */
    stow_near_tile *tiles;             /* by piece of the storage */
    stow_block locks;
    MPI_Win window; /* over each rank's piece */
    /* For the faults of Open MPI's components: see swaps.c. */
    bool uses_rdma, uses_ucx;
    MPI_Win swap_window; /* over each rank's `swap_lock`, if swaps need that */
    uint64_t swap_lock;
    /* The plans that have begun: see transit.h. */
    int ghost_updates, ghost_adds;
    SLIST_HEAD(, stow_copied_box) copied;
    LIST_HEAD(, stow_request) under_way;
    stow_locator locator;
};

static inline bool stow_has_cells_in_transit(const stow_access *access) {
    return access->ghost_updates > 0 || access->ghost_adds > 0 || !SLIST_EMPTY(&access->copied);
}

/* Sets `quick_ndim`. */
void stow_access_choose_ways(const stow_array *array);

/* An operation whose arguments have been checked, but for its indices. */
typedef struct stow_operation {
    const stow_array *array;
    stow_action action;
    const stow_access_options *options;
    stow_op op;
    bool is_scaled;
    stow_formula update;  /* of a cell by a value that the caller gave */
    stow_formula scaling; /* of such a value alone, if it is scaled */
} stow_operation;

static inline stow_activity stow_activity_of(stow_action action) {
    return action == STOW_GETTING   ? STOW_GETTING_CELLS
           : action == STOW_PUTTING ? STOW_PUTTING_CELLS
                                    : STOW_UPDATING_CELLS;
}

/* Times the rest of the block. The array may be NULL. */
#define STOW_TIME_ACCESS(array, action)                                                            \
    STOW_TIME_AS((array) ? (array)->team : stow_team_or_solo(NULL), stow_activity_of(action), 1)

/* Refuses an array that cannot do this. */
stow_status stow_access_check(const stow_array *array, stow_action action);

/* Takes an operation with its array, action, options and op, and fills in the rest. An update has
 * a `scale` of two parts. */
stow_status stow_operation_check(stow_operation *operation, const stow_view *values,
                                 const double *scale);

/* Ends an operation: waits for the request, which may be NULL, or gives it to the caller. */
stow_status stow_operation_end(const stow_operation *operation, stow_request *request,
                               stow_status status);

static inline bool stow_is_done_in_place(const stow_operation *operation, int owner) {
    const stow_array *array = operation->array;
    return !array->access->spans_nodes ||
           (operation->action != STOW_UPDATING && stow_team_shares_node(array->team, owner));
}

static inline const stow_near_tile *stow_tile_of_owner(const stow_array *array, int owner) {
    return &array->access->tiles[stow_array_piece(array, owner)];
}

/* The rank that this one goes to for a cell within the shape, and where in its window that lies. */
int stow_owner_of(const stow_array *array, const int64_t *index);
int64_t stow_window_offset(const stow_array *array, int owner, const int64_t *index,
                           int64_t *strides);

/* The index within the axis that any other stands for, and how often they repeat. */
int64_t stow_period(const stow_spec *spec, int axis);
int64_t stow_wrap_index(const stow_spec *spec, int axis, int64_t index);

#endif
