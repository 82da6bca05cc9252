/* Which rank owns which cells: a layout over ranks, or over nodes and then over their ranks. */
#ifndef STOW_CORE_GEOMETRY_PARTITION_H
#define STOW_CORE_GEOMETRY_PARTITION_H

#include "core/geometry/layout.h"

typedef struct stow_partition {
    const stow_nodes *nodes;
    stow_layout *layout;
    bool by_node;
    stow_order order;
    unsigned sliced_axes; /* by_node: a bit for each axis along which ranks may share a tile */
    /* If the slices follow a parent's: each node's axis, and where each rank's slice begins. */
    int *slice_axes;
    int64_t *slice_starts;
    uint64_t hash; /* equal when every rank owns the same cells of the same tile */
} stow_partition;

/* The partition must stay where it is. Free it whatever the status. */
stow_status stow_partition_init(stow_partition *partition, const stow_nodes *nodes,
                                const stow_splay *splay, int ndim, const int64_t *shape,
                                stow_order order, bool by_node);

void stow_partition_free(stow_partition *partition);

stow_box stow_partition_tile(const stow_partition *partition, int rank);
stow_box stow_partition_box(const stow_partition *partition, int rank);

/* The axis along which the ranks of `node` share its tile. */
int stow_partition_slice_axis(const stow_partition *partition, int node);

/* False for all clones but the first. */
bool stow_partition_is_first_clone(const stow_partition *partition, int rank);

/* Visits the ranks from which `reader` gets `region`: of clones, the nearest. A negative reader
 * gets the first. */
stow_status stow_partition_visit_sources(const stow_partition *partition, int reader,
                                         const stow_box *region, stow_visitor *visit,
                                         void *context);

/* True if `reader` would get the cells of `rank` from that rank, and not from a clone of it. */
bool stow_partition_serves(const stow_partition *partition, int rank, int reader);

/* Visits every rank that owns cells of `region`, clones included. */
stow_status stow_partition_visit_owners(const stow_partition *partition, const stow_box *region,
                                        stow_visitor *visit, void *context);

#endif
