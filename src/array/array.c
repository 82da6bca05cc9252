/* Destroying and swapping arrays, and asking where their cells are. */
#include "array/array.h"

#include "array/checks.h"
#include "core/copy/stamp.h"
#include "core/copy/view.h"
#include "core/numerics/dtype.h"
#include "device/failure.h"
#include "team/agree.h"

#include <stdlib.h>

stow_array *stow_array_hold(stow_array *array) {
    array->references++;
    return array;
}

void stow_array_drop(stow_array *array) {
    if (!array || --array->references > 0) return;
    stow_partition_free(&array->partition);
    free(array->widths);
    free(array->rank_devices);
    stow_retire(array, &array->label);
}

stow_status stow_array_write_cells(const stow_array *array, const stow_view *from) {
    if (array->tiles) return stow_tiles_move(array->tiles, from, STOW_UPLOAD);
    stow_box box = stow_view_box(from);
    stow_view to = stow_view_of_box(&array->local, &box);
    stow_copy_elements(&to, from);
    return STOW_OK;
}

stow_status stow_array_read_cells(const stow_array *array, const stow_view *to) {
    if (array->tiles) return stow_tiles_move(array->tiles, to, STOW_DOWNLOAD);
    stow_box box = stow_view_box(to);
    stow_view from = stow_view_of_box(&array->local, &box);
    stow_copy_elements(to, &from);
    return STOW_OK;
}

void stow_array_release_storage(stow_array *array) {
    stow_access_close(array);
    stow_arena_release(array->team, &array->storage);
    stow_tiles_free(array->tiles);
    array->tiles = NULL;
}

void stow_array_destroy(stow_array *array) {
    if (!array) return;
    STOW_COLLECTIVE_ON_BOTH(array, NULL, .meets = true);
    if (!array->is_wrapped) stow_array_outdate_views(array);
    stow_plan_destroy(array->ghosts);
    stow_plan_destroy(array->ghost_adds);
    array->ghosts = array->ghost_adds = NULL;
    stow_array_reclaim(array);
    array->is_destroyed = true;
    array->label.is_destroyed = array->team->is_checked;
    /* A plan that is under way still needs the memory, and releases it when it ends. */
    if (array->plans_under_way == 0) stow_array_release_storage(array);
    stow_team_release(array->team);
    stow_array_drop(array);
}

stow_team *stow_array_team(const stow_array *array) {
    STOW_CHECK_ALIVE(array);
    return array && array->team != stow_team_or_solo(NULL) ? array->team : NULL;
}

const stow_spec *stow_array_spec(const stow_array *array) {
    STOW_CHECK_ALIVE(array);
    return array ? &array->spec : NULL;
}

const stow_layout *stow_array_layout(const stow_array *array) {
    STOW_CHECK_ALIVE(array);
    return array ? array->partition.layout : NULL;
}

/* A view with no dimensions has one element, so nothing is an empty line. */
static const stow_view no_view = {.ndim = 1};

static const int *widths_of(const stow_array *array, int axis) {
    return array->widths ? array->widths[array->team->rank].of[axis] : array->spec.axis[axis].width;
}

/* For a view that goes to the caller. */
static void stamp(const stow_array *array, stow_view *view, bool has_ghosts_outside) {
    stow_stamp stamp = {.lease = array->lease};
    for (int a = 0; a < view->ndim && has_ghosts_outside; a++)
        for (int side = 0; side < 2; side++)
            stamp.margin[a][side] = stow_margin_of(widths_of(array, a)[side]);
    stow_stamp_write(view, &stamp);
}

stow_view stow_array_local(const stow_array *array) {
    if (!array) return no_view;
    STOW_CHECK_ALIVE(array);
    stow_view view = array->local;
    stamp(array, &view, true);
    return view;
}

stow_view stow_array_with_ghosts(const stow_array *array) {
    STOW_CHECK_ALIVE(array);
    if (!array || stow_view_count(&array->local) == 0) return stow_array_local(array);
    stow_box box = stow_partition_box(&array->partition, array->team->rank);
    for (int a = 0; a < array->spec.ndim; a++) {
        const int *width = widths_of(array, a);
        box.lo[a] -= width[0];
        box.hi[a] += width[1];
    }
    stow_view view = stow_view_of_box(&array->local, &box);
    stamp(array, &view, false);
    return view;
}

stow_view stow_array_tile(const stow_array *array) {
    STOW_CHECK_ALIVE(array);
    if (!array) return no_view;
    stow_view view = stow_array_tile_of(array, array->team->rank);
    stamp(array, &view, true);
    return view;
}

stow_status stow_array_box(const stow_array *array, int rank, stow_box *box) {
    STOW_NEED(array);
    STOW_NEED(box);
    STOW_CHECK_ALIVE(array);
    STOW_TRY(stow_team_check_rank(array->team, rank));
    *box = stow_partition_box(&array->partition, rank);
    return STOW_OK;
}

stow_status stow_array_owner(const stow_array *array, const int64_t *index, int *rank) {
    STOW_NEED(array);
    STOW_NEED(rank);
    STOW_CHECK_ALIVE(array);
    STOW_TRY(stow_check_index(array->spec.ndim, array->spec.shape, index));
    stow_box cell = stow_cell_box(array->spec.ndim, index);
    return stow_partition_visit_sources(&array->partition, -1, &cell, stow_remember_member, rank);
}

stow_status stow_array_peer(const stow_array *array, int rank, stow_view *view) {
    STOW_NEED(array);
    STOW_NEED(view);
    STOW_CHECK_ALIVE(array);
    STOW_TRY(stow_team_check_rank(array->team, rank));
    if (!stow_team_shares_node(array->team, rank))
        return STOW_FAIL(STOW_ERR_ARGUMENT,
                         "rank %d cannot view the cells of rank %d, which is on another node",
                         array->team->rank, rank);
    if (stow_is_on_devices(array))
        return STOW_FAIL(STOW_ERR_ARGUMENT, "the cells are on devices, where no view reaches");
    if (array->is_private && rank != array->team->rank)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "the cells of rank %d are in its private memory", rank);
    *view = stow_array_cells_of(array, rank);
    stamp(array, view, true);
    return STOW_OK;
}

stow_status stow_array_sync(stow_array *array) {
    STOW_NEED(array);
    STOW_COLLECTIVE_ON(array);
    STOW_TIME_AS(array->team, STOW_SYNCING, 1);
    const stow_status drained = stow_keep_failure(stow_array_drain(array, NULL, STOW_OK));
    STOW_TRY(array->access ? stow_array_settle(array) : stow_node_barrier(array->team));
    return drained;
}

stow_status stow_array_check_idle(const stow_array *array) {
    if (array->plans_under_way == 0) return STOW_OK;
    return STOW_FAIL(STOW_ERR_STATE,
                     "a ghost update or a copy of the array of %s has begun; end it first",
                     STOW_TYPE_TEXT(&array->spec));
}

stow_status stow_check_teammates(const stow_array *a, const stow_array *b) {
    if (!a || !b) return STOW_FAIL(STOW_ERR_ARGUMENT, "an array is NULL");
    if (b->label.is_destroyed) stow_refuse_destroyed(stow_current_call()->name, &b->label);
    if (a->team == b->team) return STOW_OK;
    return STOW_FAIL(STOW_ERR_MISMATCH, "the arrays belong to different teams");
}

stow_status stow_array_swap(stow_array *a, stow_array *b) {
    STOW_COLLECTIVE_ON_BOTH(a, b, .meets = false);
    STOW_TRY(stow_check_teammates(a, b));
    if (!STOW_SAME_TYPE(&a->spec, &b->spec))
        return STOW_FAIL(STOW_ERR_MISMATCH, "cannot swap an array of %s with one of %s",
                         STOW_TYPE_TEXT(&a->spec), STOW_TYPE_TEXT(&b->spec));
    if (a->is_wrapped != b->is_wrapped)
        return STOW_FAIL(STOW_ERR_MISMATCH, "cannot swap a wrapped array with one in the library's "
                                            "memory; wrap a second buffer");
    if (a->geometry != b->geometry)
        return STOW_FAIL(
            STOW_ERR_MISMATCH,
            "cannot swap arrays that differ in splay, grain, order, ghost widths, "
            "strides, alignment, memory or global access; make one with stow_array_like()");
    STOW_TRY(stow_array_check_idle(a));
    STOW_TRY(stow_array_check_idle(b));
    stow_array_complete(a);
    STOW_TRY(stow_array_settle(b));
    stow_block storage = a->storage;
    stow_access *access = a->access;
    a->access = b->access;
    b->access = access;
    void *data = a->local.data;
    stow_device_tiles *tiles = a->tiles;
    a->tiles = b->tiles;
    b->tiles = tiles;
    a->storage = b->storage;
    a->local.data = b->local.data;
    b->storage = storage;
    b->local.data = data;
    if (a != b && a->lease) {
        stow_array_outdate_views(a);
        stow_array_outdate_views(b);
    }
    return STOW_OK;
}
