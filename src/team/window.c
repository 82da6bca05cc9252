#include "team/window.h"

#include "core/os/pages.h"
#include "team/poison.h"
#include "team/team.h"

#include <stdlib.h>

#ifdef OPEN_MPI
#define WINDOW_CURE " (Open MPI needs its `sm` component: check OMPI_MCA_osc)"
#else
#define WINDOW_CURE ""
#endif

static stow_status open_private(stow_window *window, int64_t bytes) {
    window->base = stow_pages_map(NULL, bytes, 0);
    window->is_remapped = window->base != NULL;
    window->usable = (stow_extent){0, bytes};
    if (window->base) return STOW_OK;
    return STOW_FAIL(STOW_ERR_MEMORY, "cannot map %" PRId64 " bytes of memory", bytes);
}

/* MPI promises no alignment. A second mapping, at an address that agrees with the offset in the
 * window's file, gives every rank the same alignment and makes huge pages possible. */
static stow_status open_shared(const stow_team *team, stow_window *window, int64_t bytes) {
    MPI_Aint size = team->local == 0 ? (MPI_Aint)bytes : 0;
    int unit = 1;
    STOW_TRY(stow_explain(STOW_MPI(MPI_Win_allocate_shared, size, unit, MPI_INFO_NULL,
                                   team->node_comm, &window->base, &window->handle),
                          "MPI gives no shared window" WINDOW_CURE));
    MPI_Win_set_errhandler(window->handle, MPI_ERRORS_RETURN);
    STOW_TRY(STOW_MPI(MPI_Win_shared_query, window->handle, 0, &size, &unit, &window->base));
    int64_t phase = team->local == 0 ? stow_pages_phase(window->base) : 0;
    STOW_TRY(STOW_MPI(MPI_Bcast, &phase, 1, MPI_INT64_T, 0, team->node_comm));
    window->usable = (stow_extent){phase, phase + bytes};
    char *aligned = stow_pages_map(window->base, bytes, phase);
    window->is_remapped = aligned != NULL;
    if (aligned) window->base = aligned;
    return STOW_OK;
}

static bool all_on_node(const stow_team *team, bool mine) {
    int all = mine;
    if (team->node_size > 1 &&
        MPI_Allreduce(MPI_IN_PLACE, &all, 1, MPI_INT, MPI_LAND, team->node_comm) != MPI_SUCCESS)
        return false;
    return all;
}

static void unmap(const stow_team *team, stow_window *window) {
    int64_t bytes = window->usable.end - window->usable.first;
    STOW_UNPOISON(window->base, bytes);
    if (window->is_remapped) stow_pages_unmap(window->base, bytes);
    if (window->handle != MPI_WIN_NULL && stow_team_can_talk(team)) MPI_Win_free(&window->handle);
    free(window->free.items);
}

stow_status stow_window_open(const stow_team *team, int64_t bytes, stow_window **out) {
    stow_window window = {.handle = MPI_WIN_NULL};
    stow_window *handle = malloc(sizeof *handle);
    bool ready = handle && stow_window_prepare(&window);
    stow_status status = !all_on_node(team, ready) || !ready ? STOW_NO_MEMORY()
                         : team->node_size == 1              ? open_private(&window, bytes)
                                                             : open_shared(team, &window, bytes);
    if (status != STOW_OK) {
        unmap(team, &window);
        free(handle);
        return status;
    }
    window.free.items[window.free.count++] = window.usable;
    STOW_POISON(window.base, bytes);
    *handle = window;
    *out = handle;
    return STOW_OK;
}

void stow_window_close(const stow_team *team, stow_window *window) {
    unmap(team, window);
    free(window);
}

/* n blocks leave at most n + 1 gaps. */
bool stow_window_prepare(stow_window *window) {
    return STOW_RESERVE(&window->free, window->blocks + 2);
}

int64_t stow_window_take(stow_window *window, int64_t bytes, int64_t alignment) {
    for (int64_t i = 0; i < window->free.count; i++) {
        stow_extent gap = window->free.items[i];
        int64_t offset = stow_round_up(gap.first, alignment);
        if (offset + bytes > gap.end) continue;
        stow_extent before = {gap.first, offset}, after = {offset + bytes, gap.end};
        STOW_DELETE(&window->free, i);
        if (after.first < after.end) STOW_INSERT(&window->free, i, after);
        if (before.first < before.end) STOW_INSERT(&window->free, i, before);
        window->blocks++;
        return offset;
    }
    return -1;
}

void stow_window_give_back(stow_window *window, stow_extent extent) {
    STOW_POISON(stow_window_address(window, extent.first), extent.end - extent.first);
    int64_t at = 0;
    while (at < window->free.count && window->free.items[at].end < extent.first) at++;
    while (at < window->free.count && window->free.items[at].first <= extent.end) {
        extent.first = stow_min64(extent.first, window->free.items[at].first);
        extent.end = stow_max64(extent.end, window->free.items[at].end);
        STOW_DELETE(&window->free, at);
    }
    STOW_INSERT(&window->free, at, extent);
    window->blocks--;
}
