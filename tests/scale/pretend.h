/* Jobs that are only pretended: teams with no communicator, and arrays with no memory. */
#ifndef TESTS_SCALE_PRETEND_H
#define TESTS_SCALE_PRETEND_H

#include "array/handle/spec.h"
#include "array/route.h"

#include <malloc.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

#define assert_ok(call) assert_int_equal(call, STOW_OK)

/* As its last rank sees it. Free its `nodes.node_of`. */
static inline stow_team pretend(int size, int node_size) {
    int *tables = calloc(4 * (size_t)size, sizeof *tables);
    assert_non_null(tables);
    stow_nodes n = {size,
                    size / node_size,
                    true,
                    tables,
                    tables + size,
                    tables + 2L * size,
                    tables + 3L * size};
    for (int rank = 0; rank < size; rank++) {
        n.node_of[rank] = rank / node_size;
        n.local_of[rank] = rank % node_size;
        n.ranks[rank] = rank;
    }
    for (int node = 0; node <= n.count; node++) n.first[node] = node * node_size;
    return (stow_team){.rank = size - 1,
                       .size = size,
                       .node = n.count - 1,
                       .local = node_size - 1,
                       .node_size = node_size,
                       .nodes = n,
                       .max_message_bytes = STOW_GIB};
}

static inline void design(stow_team *team, const stow_spec *wanted, stow_array *array) {
    *array = (stow_array){.team = team};
    const stow_spec *spec = &array->spec;
    assert_ok(stow_spec_resolve(wanted, &array->spec));
    assert_ok(stow_partition_init(&array->partition, &team->nodes, &spec->splay, 3, spec->shape,
                                  spec->order, spec->grain == STOW_GRAIN_NODE));
}

static inline int64_t heap_bytes(void) {
    const struct mallinfo2 heap = mallinfo2();
    return (int64_t)(heap.uordblks + heap.hblkhd);
}

#endif
