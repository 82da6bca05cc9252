/* Giving an array global access, and ordering that with its collective calls. */
#include "array/access/access.h"

#include "array/access/swaps.h"
#include "array/handle/spec.h"
#include "core/numerics/dtype.h"
#include "team/agree.h"
#include "team/checks.h"

#include <stdlib.h>

#ifdef OPEN_MPI
#define RMA_CURE                                                                                   \
    "Over TCP, set OMPI_MCA_osc=^ucx (Debian turns Open MPI 4's pt2pt off); on InfiniBand, try "   \
    "OMPI_MCA_osc=sm,ucx"
#else
#define RMA_CURE "Try another network module: with MPICH, set MPIR_CVAR_CH4_NETMOD=ofi or ucx"
#endif

#if defined(OMPI_MAJOR_VERSION) && OMPI_MAJOR_VERSION < 5
#define THREAD_LEVEL_MATTERS true
#else
#define THREAD_LEVEL_MATTERS false
#endif

#define THREAD_CURE                                                                                \
    "MPI was started with MPI_THREAD_MULTIPLE, under which Open MPI 4 has none over TCP. Ask for " \
    "MPI_THREAD_SERIALIZED, which is enough for Stowage (in Python, set mpi4py.rc.thread_level = " \
    "\"serialized\" before importing mpi4py.MPI). If it still fails then: "

static stow_status take_locks(const stow_array *array) {
    stow_access *access = array->access;
    stow_demand demand = {STOW_LOCKS_PER_RANK * sizeof(stow_lock), sizeof(stow_lock),
                          .adjacent = true, .zeroed = true};
    return access->spans_nodes ? STOW_OK : stow_arena_take(array->team, &demand, &access->locks);
}

static stow_status find_tiles(const stow_array *array) {
    const stow_team *team = array->team;
    stow_access *access = array->access;
    int count = array->partition.by_node ? 1 : team->node_size;
    int locks_each = STOW_LOCKS_PER_RANK * team->node_size / count;
    int axis = array->spec.ndim > 0 ? stow_row_axis(&array->spec) : 0;
    if (!(access->tiles = calloc((size_t)count, sizeof *access->tiles))) return STOW_NO_MEMORY();
    for (int i = 0; i < count; i++) {
        stow_near_tile *tile = &access->tiles[i];
        tile->cells = stow_array_tile_of(array, stow_node_rank(&team->nodes, team->node, i));
        tile->origin = (uintptr_t)tile->cells.data;
        for (int a = 0; a < array->spec.ndim; a++)
            tile->origin -= (uintptr_t)tile->cells.start[a] * (uintptr_t)tile->cells.strides[a];
        if (access->spans_nodes) continue;
        tile->bands =
            stow_bands_over(&tile->cells, axis, (stow_lock *)access->locks.pieces[i], locks_each);
    }
    return stow_locator_init(&access->locator, access->tiles, count,
                             stow_array_piece(array, team->rank));
}

static stow_status start_epoch(MPI_Win window) {
    int *model = NULL, has_model = 0;
    MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
    STOW_TRY(STOW_MPI(MPI_Win_lock_all, MPI_MODE_NOCHECK, window));
    STOW_TRY(STOW_MPI(MPI_Win_get_attr, window, MPI_WIN_MODEL, &model, &has_model));
    if (has_model && *model == MPI_WIN_UNIFIED) return STOW_OK;
    return STOW_FAIL(STOW_ERR_UNSUPPORTED, "global access between nodes needs MPI's unified memory "
                                           "model, but this MPI keeps a separate copy of a window");
}

static const char *thread_cure(void) {
    int level = MPI_THREAD_SINGLE;
    MPI_Query_thread(&level);
    return THREAD_LEVEL_MATTERS && level == MPI_THREAD_MULTIPLE ? THREAD_CURE : "";
}

/* A window that only some ranks got cannot be freed, and is left to MPI. */
static stow_status open_window(const stow_team *team, void *base, int64_t bytes, MPI_Win *out) {
    MPI_Win window = MPI_WIN_NULL;
    STOW_TRY(stow_explain(stow_agree(team, STOW_MPI(MPI_Win_create, base, (MPI_Aint)bytes, 1,
                                                    MPI_INFO_NULL, team->comm, &window)),
                          "global access between %d nodes needs a one-sided window, which MPI does "
                          "not give here. %s" RMA_CURE,
                          team->nodes.count, thread_cure()));
    *out = window;
    return stow_agree(team, start_epoch(window));
}

static stow_status open_windows(const stow_array *array) {
    const stow_team *team = array->team;
    stow_access *access = array->access;
    stow_box box = stow_partition_tile(&array->partition, team->rank);
    int64_t bytes = stow_tile_of(&array->spec, &box).bytes;
    char *base = bytes > 0 ? array->storage.pieces[stow_array_piece(array, team->rank)] : NULL;
    STOW_TRY(open_window(team, base, bytes, &access->window));
    access->uses_rdma = stow_window_is_served_by(access->window, "rdma");
    access->uses_ucx = stow_window_is_served_by(access->window, "ucx");
    if (!stow_swaps_need_lock(array)) return STOW_OK;
    return open_window(team, &access->swap_lock, sizeof access->swap_lock, &access->swap_window);
}

static void close_window(MPI_Win *window) {
    if (*window == MPI_WIN_NULL) return;
    MPI_Win_unlock_all(*window);
    MPI_Win_free(window);
}

void stow_access_choose_ways(const stow_array *array) {
    stow_access *access = array->access;
    const stow_spec *spec = &array->spec;
    const bool is_quick = (spec->itemsize == 4 || spec->itemsize == 8) && !array->team->profile;
    const bool writes = is_quick && access->is_writable && !stow_has_cells_in_transit(access);
    const bool gets = is_quick && access->ghost_adds == 0 && SLIST_EMPTY(&access->copied);
    const bool updates = writes && !access->spans_nodes && stow_dtype_is_native(spec->dtype);
    access->quick_ndim[STOW_GETTING] = gets ? spec->ndim : 0;
    access->quick_ndim[STOW_PUTTING] = writes ? spec->ndim : 0;
    access->quick_ndim[STOW_UPDATING] = updates ? spec->ndim : 0;
}

stow_status stow_access_open(stow_array *array) {
    const stow_layout *layout = array->partition.layout;
    stow_access *access = calloc(1, sizeof *access);
    stow_status status = stow_agree(array->team, access ? STOW_OK : STOW_NO_MEMORY());
    if (status != STOW_OK) {
        free(access);
        return status;
    }
    array->access = access;
    access->window = access->swap_window = MPI_WIN_NULL;
    access->spans_nodes = array->team->nodes.count > 1;
    access->is_writable =
        layout->kind != STOW_SPLAY_CLONE && !stow_box_set_find_clones(&layout->custom);
    stow_access_choose_ways(array);
    status = take_locks(array);
    STOW_TRY(stow_agree(array->team, status == STOW_OK ? find_tiles(array) : status));
    return access->spans_nodes ? open_windows(array) : STOW_OK;
}

void stow_access_close(stow_array *array) {
    stow_access *access = array->access;
    if (!access) return;
    if (stow_team_can_talk(array->team)) {
        (void)stow_array_settle(array); /* others may still be at this rank's cells */
        close_window(&access->swap_window);
        close_window(&access->window);
    }
    while (!LIST_EMPTY(&access->under_way)) stow_request_abandon(LIST_FIRST(&access->under_way));
    stow_arena_release(array->team, &access->locks);
    stow_locator_free(&access->locator);
    free(access->tiles);
    free(access);
    array->access = NULL;
}

void stow_array_complete(const stow_array *array) {
    stow_access *access = array->access;
    while (access && !LIST_EMPTY(&access->under_way))
        stow_request_complete(LIST_FIRST(&access->under_way));
}

stow_status stow_array_settle(const stow_array *array) {
    const stow_access *access = array->access;
    if (!access) return STOW_OK;
    STOW_TIME_AS(array->team, STOW_SYNCING, 1);
    if (access->window == MPI_WIN_NULL) return stow_node_barrier(array->team);
    stow_array_complete(array);
    stow_team_meet(array->team);
    STOW_TIME_AS_WAITING(array->team);
    STOW_TRY(STOW_MPI(MPI_Win_sync, access->window));
    STOW_TRY(STOW_MPI(MPI_Barrier, array->team->comm));
    return STOW_MPI(MPI_Win_sync, access->window);
}

void stow_team_progress(stow_team *team) {
    int arrived = 0;
    if (team && team->nodes.count > 1 && stow_team_can_talk(team))
        MPI_Iprobe(MPI_ANY_SOURCE, 0, team->comm, &arrived, MPI_STATUS_IGNORE);
}
