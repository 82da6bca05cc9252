/* Creating, destroying and swapping arrays, and asking where their cells are. */
#include "array/array.h"

#include "array/spec.h"
#include "core/dtype.h"
#include "core/hash.h"
#include "core/view.h"
#include "team/agree.h"

#include <stdlib.h>

stow_array *stow_array_hold(stow_array *array) {
    array->references++;
    return array;
}

void stow_array_drop(stow_array *array) {
    if (!array || --array->references > 0) return;
    stow_layout_destroy(array->partition.layout);
    free(array);
}

int stow_array_piece(const stow_array *array, int rank) {
    return array->partition.by_node ? 0 : array->team->nodes.local_of[rank];
}

static stow_view tile_view(const stow_array *array, int rank) {
    const stow_spec *spec = &array->spec;
    stow_box box = stow_partition_tile(&array->partition, rank);
    stow_tile tile = stow_tile_of(spec, &box);
    stow_view view = {.dtype = spec->dtype, .ndim = spec->ndim, .itemsize = spec->itemsize};
    if (tile.bytes > 0)
        view.data = array->storage.pieces[stow_array_piece(array, rank)] + tile.first;
    for (int a = 0; a < spec->ndim; a++) {
        view.shape[a] = box.hi[a] - box.lo[a];
        view.strides[a] = tile.strides[a];
        view.start[a] = box.lo[a];
    }
    return view;
}

static stow_view owned_view(const stow_array *array, int rank) {
    stow_view tile = tile_view(array, rank);
    stow_box box = stow_partition_box(&array->partition, rank);
    return stow_view_of_box(&tile, &box);
}

static uint64_t hash_geometry(const stow_array *array) {
    const stow_spec *spec = &array->spec;
    uint64_t hash = STOW_HASH(spec->strides, stow_partition_hash(&array->partition));
    hash = STOW_HASH(spec->alignment, STOW_HASH(spec->order, hash));
    for (int a = 0; a < spec->ndim; a++) hash = STOW_HASH(spec->axis[a].width, hash);
    return hash;
}

/* The part of creating that needs no other rank. */
static stow_status design(stow_array *array, const stow_spec *wanted) {
    stow_spec *spec = &array->spec;
    STOW_TRY(stow_spec_resolve(wanted, spec));
    STOW_TRY(stow_partition_init(&array->partition, &array->team->nodes, &spec->splay, spec->ndim,
                                 spec->shape, spec->order, spec->grain == STOW_GRAIN_NODE));
    stow_layout_adopt_splay(array->partition.layout, &spec->splay);
    stow_box tile = stow_partition_tile(&array->partition, array->team->rank);
    STOW_TRY(stow_tile_check(spec, &tile));
    array->geometry = hash_geometry(array);
    return STOW_OK;
}

static stow_status agree_on_design(const stow_team *team, const stow_array *array,
                                   stow_status status) {
    static const stow_spec nothing;
    const stow_spec *spec = status == STOW_OK ? &array->spec : &nothing;
    uint64_t layout = status == STOW_OK ? stow_partition_hash(&array->partition) : 0;
    stow_opinion opinions[] = {
        {"the dtype", STOW_HASH(spec->itemsize, spec->dtype)},
        {"the shape", STOW_HASH(spec->shape, (uint64_t)spec->ndim)},
        {"the order", spec->order},
        {"the grain", spec->grain},
        {"the splay", STOW_HASH(spec->splay.kind, layout)},
        {"the ghosts", STOW_HASH(spec->axis, spec->corners)},
        {"the strides", STOW_HASH(spec->strides, 0)},
        {"the alignment", (uint64_t)spec->alignment},
        {"whether to zero the array", spec->uninitialised},
    };
    return STOW_AGREE_ON(team, status, opinions);
}

static stow_status allocate(stow_array *array) {
    stow_team *team = array->team;
    stow_demand demand = {.bytes = stow_tile_share(&array->spec, &array->partition, team->rank),
                          .alignment = array->spec.alignment,
                          .adjacent = array->partition.by_node,
                          .zeroed = !array->spec.uninitialised};
    STOW_TRY(stow_agree(team, stow_arena_take(team, &demand, &array->storage)));
    array->local = owned_view(array, team->rank);
    return stow_spec_has_ghosts(&array->spec) ? stow_array_plan_ghosts(array) : STOW_OK;
}

stow_status stow_array_make(stow_team *team, const stow_spec *spec, stow_status status,
                            stow_array **out) {
    if (out) *out = NULL;
    if (status == STOW_OK) status = STOW_CHECK_OUT(out);
    uint64_t serial = ++team->arrays_ever;
    stow_array *array = calloc(1, sizeof *array);
    if (!array) return agree_on_design(team, NULL, STOW_NO_MEMORY());
    array->team = stow_team_hold(team);
    array->references = 1;
    array->serial = serial;
    if (status == STOW_OK) status = design(array, spec);
    status = agree_on_design(team, array, status);
    if (status == STOW_OK)
        status = stow_explain(allocate(array), "%s", STOW_TYPE_TEXT(&array->spec));
    if (status == STOW_OK && out)
        *out = array;
    else
        stow_array_destroy(array);
    return status;
}

stow_status stow_array_create(stow_team *team, const stow_spec *spec, stow_array **out) {
    return stow_explain(stow_array_make(stow_team_or_solo(team), spec, STOW_OK, out),
                        "cannot create the array");
}

stow_status stow_array_like(const stow_array *model, stow_array **out) {
    STOW_NEED(model);
    return stow_array_create(model->team, &model->spec, out);
}

void stow_array_destroy(stow_array *array) {
    if (!array) return;
    stow_plan_destroy(array->ghosts);
    array->ghosts = NULL;
    array->is_destroyed = true;
    array->team->arrays_gone++;
    /* A plan that is under way still needs the memory, and releases it when it ends. */
    if (array->plans_under_way == 0) stow_arena_release(array->team, &array->storage);
    stow_team_destroy(array->team);
    stow_array_drop(array);
}

stow_team *stow_array_team(const stow_array *array) {
    return array && array->team != stow_team_or_solo(NULL) ? array->team : NULL;
}

const stow_spec *stow_array_spec(const stow_array *array) { return array ? &array->spec : NULL; }

/* A view with no dimensions has one element, so nothing is an empty line. */
static const stow_view no_view = {.ndim = 1};

stow_view stow_array_local(const stow_array *array) { return array ? array->local : no_view; }

stow_view stow_array_with_ghosts(const stow_array *array) {
    if (!array || !array->local.data) return stow_array_local(array);
    stow_box box = stow_partition_box(&array->partition, array->team->rank);
    for (int a = 0; a < array->spec.ndim; a++) {
        box.lo[a] -= array->spec.axis[a].width[0];
        box.hi[a] += array->spec.axis[a].width[1];
    }
    return stow_view_of_box(&array->local, &box);
}

stow_view stow_array_tile(const stow_array *array) {
    return array ? tile_view(array, array->team->rank) : no_view;
}

stow_status stow_array_box(const stow_array *array, int rank, stow_box *box) {
    STOW_NEED(array);
    STOW_NEED(box);
    STOW_TRY(stow_team_check_rank(array->team, rank));
    *box = stow_partition_box(&array->partition, rank);
    return STOW_OK;
}

stow_status stow_array_owner(const stow_array *array, const int64_t *index, int *rank) {
    STOW_NEED(array);
    STOW_NEED(rank);
    STOW_TRY(stow_check_index(array->spec.ndim, array->spec.shape, index));
    stow_box cell = stow_cell_box(array->spec.ndim, index);
    return stow_partition_visit_sources(&array->partition, -1, &cell, stow_remember_member, rank);
}

stow_status stow_array_peer(const stow_array *array, int rank, stow_view *view) {
    STOW_NEED(array);
    STOW_NEED(view);
    STOW_TRY(stow_team_check_rank(array->team, rank));
    if (!stow_team_shares_node(array->team, rank))
        return STOW_FAIL(STOW_ERR_ARGUMENT,
                         "rank %d cannot view the cells of rank %d, which is on another node",
                         array->team->rank, rank);
    *view = owned_view(array, rank);
    return STOW_OK;
}

stow_status stow_array_sync(stow_array *array) {
    STOW_NEED(array);
    return stow_node_barrier(array->team);
}

stow_status stow_array_check_idle(const stow_array *array) {
    if (array->plans_under_way == 0) return STOW_OK;
    return STOW_FAIL(STOW_ERR_STATE,
                     "a ghost update or a copy of the array of %s has begun; end it first",
                     STOW_TYPE_TEXT(&array->spec));
}

stow_status stow_check_teammates(const stow_array *a, const stow_array *b) {
    if (!a || !b) return STOW_FAIL(STOW_ERR_ARGUMENT, "an array is NULL");
    if (a->team == b->team) return STOW_OK;
    return STOW_FAIL(STOW_ERR_MISMATCH, "the arrays belong to different teams");
}

stow_status stow_array_fill(stow_array *array, const void *value) {
    STOW_NEED(array);
    STOW_TRY(stow_array_check_idle(array));
    bool shares_tile = array->partition.by_node;
    if (shares_tile) STOW_TRY(stow_array_sync(array));
    stow_status status = stow_view_fill(&array->local, value);
    if (shares_tile) STOW_TRY(stow_array_sync(array));
    return status;
}

stow_status stow_array_swap(stow_array *a, stow_array *b) {
    STOW_TRY(stow_check_teammates(a, b));
    if (!STOW_SAME_TYPE(&a->spec, &b->spec))
        return STOW_FAIL(STOW_ERR_MISMATCH, "cannot swap an array of %s with one of %s",
                         STOW_TYPE_TEXT(&a->spec), STOW_TYPE_TEXT(&b->spec));
    if (a->geometry != b->geometry)
        return STOW_FAIL(STOW_ERR_MISMATCH,
                         "cannot swap arrays that differ in splay, grain, order, ghost widths, "
                         "strides or alignment; make one with stow_array_like()");
    STOW_TRY(stow_array_check_idle(a));
    STOW_TRY(stow_array_check_idle(b));
    stow_block storage = a->storage;
    void *data = a->local.data;
    a->storage = b->storage;
    a->local.data = b->local.data;
    b->storage = storage;
    b->local.data = data;
    return STOW_OK;
}
