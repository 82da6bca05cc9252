/* Creating arrays: first a design that the ranks agree on, then the storage. */
#include "array/checks.h"
#include "array/handle/spec.h"
#include "array/on_devices.h"
#include "array/room.h"
#include "core/base/hash.h"
#include "core/numerics/dtype.h"
#include "core/os/loans.h"
#include "team/agree.h"

#include <stdlib.h>

uint64_t stow_array_hash_geometry(const stow_array *array) {
    const stow_spec *spec = &array->spec;
    uint64_t hash = STOW_HASH(spec->strides, array->partition.hash);
    hash = STOW_HASH(spec->alignment, STOW_HASH(spec->order, hash));
    for (int a = 0; a < spec->ndim; a++) hash = STOW_HASH(spec->axis[a].width, hash);
    return STOW_HASH(
        array->is_private,
        STOW_HASH(spec->global_access, hash + stow_is_on_devices(array) + array->placement));
}

static void convert_fixed_values(stow_array *array) {
    array->fixed_piece = (char *)array->fixed_values;
    array->fixed_block.pieces = &array->fixed_piece;
    for (int a = 0; a < array->spec.ndim; a++)
        for (int side = 0; side < 2; side++)
            if (array->spec.axis[a].boundary[side] == STOW_BOUNDARY_FIXED)
                stow_from_double(array->spec.dtype, array->spec.axis[a].value[side],
                                 array->fixed_values[stow_fixed_number(a, side)]);
}

/* The part of creating that needs no other rank. A ragged array has no rows so far. */
static stow_status design(stow_array *array, const stow_spec *wanted) {
    stow_spec *spec = &array->spec;
    STOW_TRY(stow_spec_resolve(wanted, spec));
    array->is_private = spec->memory != STOW_MEMORY_SHARED;
    convert_fixed_values(array);
    stow_splay splay = spec->splay;
    if (stow_spec_is_ragged(spec)) {
        spec->shape[stow_row_axis(spec)] = splay.rows = 0;
        splay.kind = STOW_SPLAY_CLONE;
    }
    STOW_TRY(stow_partition_init(&array->partition, &array->team->nodes, &splay, spec->ndim,
                                 spec->shape, spec->order, spec->grain == STOW_GRAIN_NODE));
    stow_layout_adopt_splay(array->partition.layout, &spec->splay);
    stow_box tile = stow_partition_tile(&array->partition, array->team->rank);
    return stow_tile_check(spec, &tile);
}

static stow_status agree_on_design(const stow_team *team, const stow_array *array,
                                   stow_status status) {
    static const stow_spec nothing;
    const stow_spec *spec = status == STOW_OK ? &array->spec : &nothing;
    uint64_t layout = status == STOW_OK ? array->partition.hash : 0;
    stow_digest digests[] = {
        {"the dtype", STOW_HASH(spec->itemsize, spec->dtype)},
        {"the shape", STOW_HASH(spec->shape, (uint64_t)spec->ndim)},
        {"the order", spec->order},
        {"the grain", spec->grain},
        {"the splay", STOW_HASH(spec->splay.kind, layout)},
        {"the ghosts", stow_hash_ghosts(spec)},
        {"the strides", STOW_HASH(spec->strides, 0)},
        {"the kind of memory", spec->memory},
        {"the alignment", (uint64_t)spec->alignment},
        {"whether to zero the array", spec->uninitialised},
        {"global access", spec->global_access},
    };
    return STOW_AGREE_ON(team, status, digests);
}

stow_status stow_array_design(stow_team *team, const stow_spec *spec, stow_status status,
                              stow_array **out) {
    uint64_t serial = ++team->arrays_ever;
    stow_array *array = calloc(1, sizeof *array);
    if (!array) return agree_on_design(team, NULL, STOW_NO_MEMORY());
    array->team = stow_team_hold(team);
    array->references = 1;
    array->serial = serial;
    stow_label_init(&array->label, team, "array", serial);
    if (status == STOW_OK) status = stow_team_check_settings(team);
    status = agree_on_design(team, array, status == STOW_OK ? design(array, spec) : status);
    if (status == STOW_OK)
        *out = array;
    else
        stow_array_destroy(array);
    return status;
}

static stow_status take_host_memory(stow_array *array) {
    stow_team *team = array->team;
    const stow_spec *spec = &array->spec;
    STOW_TRY(stow_array_check_room(array));
    stow_demand demand = {.bytes = stow_tile_share(spec, &array->partition, team->rank),
                          .alignment = spec->alignment,
                          .adjacent = array->partition.by_node,
                          .zeroed = !spec->uninitialised};
    bool untouched = spec->memory == STOW_MEMORY_UNTOUCHED;
    return stow_agree(team, array->is_private
                                ? stow_block_take_private(&demand, untouched, &array->storage)
                                : stow_arena_take(team, &demand, &array->storage));
}

static stow_status allocate(stow_array *array, const stow_array *model) {
    if (stow_spec_is_ragged(&array->spec)) STOW_TRY(stow_array_count_rows(array));
    STOW_TRY(stow_is_on_devices(array) ? stow_array_take_devices(array, model)
                                       : take_host_memory(array));
    array->local = stow_array_cells_of(array, array->team->rank);
    stow_profile_bytes(array->team, STOW_MAKING_ARRAYS, stow_array_own_bytes(array));
    array->geometry = stow_array_hash_geometry(array);
    stow_array_label(array);
    stow_poison_new_ghosts(array);
    if (array->spec.global_access) STOW_TRY(stow_access_open(array));
    return stow_array_plan_ghosts(array);
}

static stow_status make_once(stow_team *team, const stow_spec *spec, const stow_array *model,
                             stow_array **out) {
    if (out) *out = NULL;
    stow_array *array = NULL;
    STOW_TRY(stow_array_design(team, spec, STOW_CHECK_OUT(out), &array));
    stow_status status = allocate(array, model);
    if (status == STOW_OK && out) {
        *out = array;
        return STOW_OK;
    }
    stow_explain(status, "%s", STOW_TYPE_TEXT(&array->spec));
    stow_array_destroy(array);
    return status;
}

/* One rank may look at the room for its whole host, so all of them give up their snapshots. */
static stow_status make(stow_team *team, const stow_spec *spec, const stow_array *model,
                        stow_array **out) {
    STOW_TIME_AS(team, STOW_MAKING_ARRAYS, 1);
    const stow_status status = make_once(team, spec, model, out);
    if (status != STOW_ERR_MEMORY) return status;
    int64_t has_more = stow_loans_recall(STOW_HOST_MEMORY);
    STOW_TRY(stow_team_reduce(team, &has_more, 1, MPI_MAX));
    return has_more ? make_once(team, spec, model, out) : status;
}

stow_status stow_array_make(stow_team *team, const stow_spec *spec, stow_array **out) {
    return make(team, spec, NULL, out);
}

stow_status stow_array_make_beside(const stow_array *model, const stow_spec *spec,
                                   stow_array **out) {
    return make(model->team, spec, model, out);
}

stow_status stow_array_create(stow_team *team, const stow_spec *spec, stow_array **out) {
    if (team && team->is_checked && team->is_given_up)
        stow_refuse_destroyed(__func__, &team->label);
    STOW_COLLECTIVE(stow_team_or_solo(team), __func__);
    return stow_explain(stow_array_make(stow_team_or_solo(team), spec, out),
                        "cannot create the array");
}

stow_status stow_array_like(const stow_array *model, stow_array **out) {
    if (out) *out = NULL;
    STOW_NEED(model);
    STOW_COLLECTIVE_ON_BOTH(model, NULL, .compares_itself = true);
    return stow_explain(stow_array_make_beside(model, &model->spec, out),
                        "cannot create the array");
}
