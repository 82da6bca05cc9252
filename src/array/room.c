#include "array/room.h"

#include "core/os/pages.h"
#include "team/agree.h"

/* A smaller array is not worth a collective call, and is left to each rank's own check. */
#define LEAST_CHECKED_BYTES (256 * STOW_KIB)

static int64_t bytes_on_host(const stow_array *array) {
    const stow_team *team = array->team;
    int64_t bytes = 0;
    for (int i = 0; i < team->host_size && bytes <= STOW_MAX_BYTES; i++)
        bytes += stow_tile_share(&array->spec, &array->partition, team->host_ranks[i]);
    return bytes;
}

/* The arena sees only a node's shared memory, but private arrays, and the nodes that a host was
 * split into, draw on the same memory and control group. All ranks look before any takes. */
stow_status stow_array_check_room(const stow_array *array) {
    const stow_team *team = array->team;
    const stow_spec *spec = &array->spec;
    if (team->size == 1 || (!array->is_private && team->nodes.count == 1) ||
        stow_shape_count(spec->ndim, spec->shape) < LEAST_CHECKED_BYTES / spec->itemsize)
        return STOW_OK;
    const bool looks = team->rank == team->host_ranks[0] &&
                       (array->is_private || team->host_size > team->node_size);
    return stow_agree(team, looks ? stow_memory_claim(bytes_on_host(array)) : STOW_OK);
}
