/* The node's shared memory, carved from a few large windows.
 *
 * Every rank of the node runs the same allocator on the same requests, so each knows where the
 * others' pieces lie, and an allocation costs one small collective call.
 *
 * Threads may use the arena of the NULL team at once. */
#ifndef STOW_TEAM_ARENA_H
#define STOW_TEAM_ARENA_H

#include "team/window.h"

/* What each rank tells the others when memory is taken. */
typedef struct stow_arena_request {
    int64_t bytes;   /* negative if the rank cannot go on */
    int64_t history; /* of its allocator, to notice ranks that have drifted apart */
    /* Only the first rank looks at these. */
    int64_t room;      /* free for shared memory */
    int64_t allowance; /* of memory, that can be taken without a closer look */
} stow_arena_request;

typedef struct stow_arena {
    STOW_LIST(stow_window *) windows;
    stow_arena_request *requests; /* by position on the node */
    uint64_t blocks_ever, history;
} stow_arena;

/* One piece for each rank of the node. A zeroed block is empty. */
typedef struct stow_block {
    char **pieces;       /* by position on the node */
    stow_window *window; /* NULL if nobody wanted any bytes */
    stow_extent extent;
    uint64_t identity;
    /* Or else a single piece that only this rank can address: its own, or the caller's. */
    int64_t private_bytes;
    bool is_mapped;
} stow_block;

typedef struct stow_demand {
    int64_t bytes;     /* for this rank, which touches them first; the rest is the same for all */
    int64_t alignment; /* of each piece; a power of two up to STOW_HUGE_PAGE */
    bool adjacent;     /* no gaps between the pieces, and only the first is aligned */
    bool zeroed;
} stow_demand;

/* Collective over the node. It may fail on some ranks only, so agree on the status before using
 * another rank's piece. Release the block whatever the status. */
stow_status stow_arena_take(stow_team *team, const stow_demand *demand, stow_block *block);

/* Collective over the node. Other ranks may go on using the block until they release it too. */
void stow_arena_release(stow_team *team, stow_block *block);

/* Local. An `untouched` block is zero and has no pages yet. Release these as any other block. */
stow_status stow_block_take_private(const stow_demand *demand, bool untouched, stow_block *block);
stow_status stow_block_borrow(void *memory, stow_block *block);

/* For stow_arena_release(). */
void stow_block_free_private(stow_block *block);

/* Separate from the first use, so that taking needs no memory to report a failure. */
stow_status stow_arena_open(stow_team *team);
void stow_arena_close(stow_team *team);

#endif
