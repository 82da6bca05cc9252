#include "team/window.h"

#include "core/os/pages.h"
#include "core/os/rlimits.h"
#include "team/poison.h"
#include "team/team.h"

#include <stdlib.h>

#ifdef OPEN_MPI
#define WINDOW_CURE " (Open MPI needs its `sm` component: check OMPI_MCA_osc)"
#else
#define WINDOW_CURE ""
#endif

/* Left free for what MPI allocates while it makes a window. */
#define SPARE_ADDRESS_BYTES (8 * STOW_MIB)

/* A window that is kept for later blocks takes at most this part of the free address space. */
enum { ADDRESS_ROOM_DIVISOR = 8 };

/* The tightest among the node's ranks. A rank that meets a limit inside MPI hangs the others. */
typedef struct limits {
    int64_t is_ready, address_room, largest_file, can_map, can_open;
} limits;

static stow_status open_private(stow_window *window, int64_t bytes) {
    window->base = stow_pages_map(NULL, bytes, 0);
    window->is_remapped = window->base != NULL;
    window->usable = (stow_extent){0, bytes};
    return window->base ? STOW_OK : stow_cannot_map(bytes, true);
}

/* MPI promises no alignment. A second mapping, at an address that agrees with the offset in the
 * window's file, gives every rank the same alignment and makes huge pages possible. */
static stow_status open_shared(const stow_team *team, stow_window *window, int64_t bytes,
                               bool maps_twice) {
    /* MPICH calls msync() on every page of a window whose size is a multiple of the page. */
    const int64_t padding = bytes % stow_page_bytes() == 0 ? 64 : 0;
    MPI_Aint size = team->local == 0 ? (MPI_Aint)(bytes + padding) : 0;
    int unit = 1;
    STOW_TRY(stow_explain(STOW_MPI(MPI_Win_allocate_shared, size, unit, MPI_INFO_NULL,
                                   team->node_comm, &window->base, &window->handle),
                          "MPI gives no shared window" WINDOW_CURE));
    MPI_Win_set_errhandler(window->handle, MPI_ERRORS_RETURN);
    STOW_TRY(STOW_MPI(MPI_Win_shared_query, window->handle, 0, &size, &unit, &window->base));
    int64_t phase = team->local == 0 ? stow_pages_phase(window->base) : 0;
    STOW_TRY(STOW_MPI(MPI_Bcast, &phase, 1, MPI_INT64_T, 0, team->node_comm));
    window->usable = (stow_extent){phase, phase + bytes};
    char *aligned = maps_twice ? stow_pages_map(window->base, bytes, phase) : NULL;
    window->is_remapped = aligned != NULL;
    if (aligned) window->base = aligned;
    return STOW_OK;
}

static stow_status find_limits(const stow_team *team, bool is_ready, limits *l) {
    *l = (limits){is_ready, stow_address_room(team->node_size == 1), STOW_MAX_BYTES, true, true};
    if (team->node_size == 1) return STOW_OK;
    if (team->local == 0) l->largest_file = stow_largest_file();
    l->can_map = stow_can_map();
    l->can_open = stow_can_open();
    return STOW_MPI(MPI_Allreduce, MPI_IN_PLACE, l, sizeof *l / sizeof(int64_t), MPI_INT64_T,
                    MPI_MIN, team->node_comm);
}

static stow_status check_limits(const limits *l, int64_t bytes, int mappings) {
    const int64_t addresses = mappings * bytes + SPARE_ADDRESS_BYTES;
    if (addresses > l->address_room)
        return stow_explain(stow_no_address_room(addresses, l->address_room),
                            "each rank maps all of its node's shared memory, unlike with "
                            "STOW_MEMORY_PRIVATE");
    if (bytes + STOW_WINDOW_HEADER_BYTES > l->largest_file)
        return stow_explain(stow_no_file_room(bytes + STOW_WINDOW_HEADER_BYTES, l->largest_file),
                            "MPI keeps a node's shared memory in a file");
    if (!l->can_map) return stow_too_many_mappings();
    if (l->can_open) return STOW_OK;
    return STOW_FAIL(STOW_ERR_IO,
                     "a process on %s has too many open files (ulimit -n) to map shared memory",
                     stow_host_text().text);
}

static stow_status map(const stow_team *team, stow_window *window, stow_window_size size,
                       bool is_ready) {
    limits l;
    STOW_TRY(find_limits(team, is_ready, &l));
    const int64_t share = l.address_room / ADDRESS_ROOM_DIVISOR;
    const int64_t most = stow_min64(share, l.largest_file - STOW_WINDOW_HEADER_BYTES);
    const int64_t bytes = stow_max64(size.least, stow_min64(size.wanted, most));
    window->is_dedicated = bytes > share;
    const bool maps_twice = !window->is_dedicated || size.alignment > stow_page_bytes();
    if (team->node_size > 1) STOW_TRY(check_limits(&l, bytes, maps_twice ? 2 : 1));
    if (!l.is_ready) return STOW_NO_MEMORY();
    return team->node_size == 1 ? open_private(window, bytes)
                                : open_shared(team, window, bytes, maps_twice);
}

static void unmap(const stow_team *team, stow_window *window) {
    int64_t bytes = window->usable.end - window->usable.first;
    STOW_UNPOISON(window->base, bytes);
    if (window->is_remapped) stow_pages_unmap(window->base, bytes);
    if (window->handle != MPI_WIN_NULL && stow_team_can_talk(team)) MPI_Win_free(&window->handle);
    free(window->free.items);
}

stow_status stow_window_open(const stow_team *team, stow_window_size size, stow_window **out) {
    stow_window window = {.handle = MPI_WIN_NULL};
    stow_window *handle = malloc(sizeof *handle);
    bool ready = handle && stow_window_prepare(&window);
    stow_status status = map(team, &window, size, ready);
    if (status != STOW_OK || !ready) {
        unmap(team, &window);
        free(handle);
        return status;
    }
    window.free.items[window.free.count++] = window.usable;
    STOW_POISON(window.base, window.usable.end - window.usable.first);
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
