#ifndef STOW_CORE_GEOMETRY_NODES_H
#define STOW_CORE_GEOMETRY_NODES_H

#include <stdbool.h>

/* Which ranks share a node. Nodes are numbered by their lowest rank. */
typedef struct stow_nodes {
    int rank_count, count;
    bool is_uniform; /* all nodes have as many ranks */
    int *node_of;    /* by rank */
    int *local_of;   /* by rank: its position among its node's ranks */
    int *ranks;      /* node after node, ascending within each */
    int *first;      /* by node, and one more: where its ranks begin in `ranks` */
} stow_nodes;

static inline int stow_node_size(const stow_nodes *nodes, int node) {
    return nodes->first[node + 1] - nodes->first[node];
}

static inline int stow_node_rank(const stow_nodes *nodes, int node, int local) {
    return nodes->ranks[nodes->first[node] + local];
}

#endif
