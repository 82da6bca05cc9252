/* One MPI shared window, and which parts of it are free. A rank that is alone on its node gets
 * private memory instead. */
#ifndef STOW_TEAM_WINDOW_H
#define STOW_TEAM_WINDOW_H

#include "core/base/list.h"

#include <stowage/team.h>

typedef struct stow_extent {
    int64_t first, end;
} stow_extent;

/* Offsets count from a multiple of the huge page size, so that an offset is aligned exactly as its
 * address is, on every rank. */
typedef struct stow_window {
    MPI_Win handle;
    char *base; /* the address of offset usable.first */
    bool is_remapped;
    bool is_dedicated; /* to one block, with which it goes, because address space is short */
    stow_extent usable;
    STOW_LIST(stow_extent) free; /* ascending, and never adjacent */
    int64_t blocks;              /* how many are taken */
    int64_t idle_end;            /* released blocks may have kept pages up to this offset */
} stow_window;

/* More than MPI keeps for itself in a window's file. */
#define STOW_WINDOW_HEADER_BYTES (256 * STOW_KIB)

typedef struct stow_window_size {
    int64_t least, wanted; /* it gets less than is wanted where a process's limits are near */
    int64_t alignment;     /* that its first block cannot do without */
} stow_window_size;

/* Collective over the node, with the same result on its ranks. Touches no page. */
stow_status stow_window_open(const stow_team *team, stow_window_size size, stow_window **out);
void stow_window_close(const stow_team *team, stow_window *window);

static inline char *stow_window_address(const stow_window *window, int64_t offset) {
    return window->base + (offset - window->usable.first);
}

/* Call before taking. It is the only step that can fail; giving back never does. */
bool stow_window_prepare(stow_window *window);

/* The offset of the first fit, or -1. */
int64_t stow_window_take(stow_window *window, int64_t bytes, int64_t alignment);
void stow_window_give_back(stow_window *window, stow_extent extent);

#endif
