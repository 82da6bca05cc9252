#include "team/arena.h"

#include "core/base/hash.h"
#include "core/os/pages.h"
#include "core/os/room_lock.h"
#include "team/poison.h"
#include "team/team.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define FIRST_WINDOW_BYTES (16 * STOW_MIB)
#define LARGE_BYTES_PER_RANK (256 * STOW_KIB)

/* Open MPI wants 5% more room than a window takes. Without it, one rank fails and the rest hang. */
#define MPI_MARGIN_DIVISOR 16

/* Left free for MPI's own messages: it dies of SIGBUS when it finds no page for one. */
#define SPARE_BYTES_PER_RANK (256 * STOW_KIB)

typedef struct order {
    const stow_demand *demand;
    int64_t bytes, alignment; /* of the whole block */
} order;

/* Only the NULL team is shared by threads that know nothing of each other. */
static pthread_mutex_t solo_mutex = PTHREAD_MUTEX_INITIALIZER;

static void lock_solo(void) { pthread_mutex_lock(&solo_mutex); }
static void unlock_solo(void) { pthread_mutex_unlock(&solo_mutex); }
static void watch_forks(void) { pthread_atfork(lock_solo, unlock_solo, unlock_solo); }

static bool is_solo(const stow_team *team) {
    return team->size == 1 && team == stow_team_or_solo(NULL);
}

static void enter(const stow_team *team) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!is_solo(team)) return;
    pthread_once(&once, watch_forks);
    lock_solo();
}

static void leave(const stow_team *team) {
    if (is_solo(team)) unlock_solo();
}

static bool is_shared(const stow_team *team) { return team->node_size > 1; }

/* Large blocks are taken under a lock, and give their pages back when released. Small ones reuse
 * pages, which is what makes creating an array cheap. */
static bool is_large(const stow_team *team, int64_t bytes) {
    return bytes >= LARGE_BYTES_PER_RANK * team->node_size;
}

stow_status stow_arena_open(stow_team *team) {
    team->arena.requests = calloc((size_t)team->size, sizeof *team->arena.requests);
    return team->arena.requests ? STOW_OK : STOW_NO_MEMORY();
}

void stow_arena_close(stow_team *team) {
    for (int64_t i = 0; i < team->arena.windows.count; i++)
        stow_window_close(team, team->arena.windows.items[i]);
    free(team->arena.windows.items);
    free(team->arena.requests);
}

/* Makes every private allocation in advance, so that no rank's allocator can fall out of step. */
static bool prepare(stow_team *team, stow_block *block) {
    stow_arena *arena = &team->arena;
    block->pieces = calloc((size_t)team->node_size, sizeof *block->pieces);
    bool ready = block->pieces && STOW_RESERVE(&arena->windows, arena->windows.count + 1);
    for (int64_t i = 0; i < arena->windows.count && ready; i++)
        ready = stow_window_prepare(arena->windows.items[i]);
    return ready;
}

static stow_status exchange_requests(stow_team *team, int64_t bytes) {
    stow_arena_request *requests = team->arena.requests;
    int64_t room = team->local == 0 && is_shared(team) ? stow_shared_room() : STOW_MAX_BYTES;
    int64_t allowance = team->local == 0 ? stow_memory_allowance() : 0;
    requests[team->local] =
        (stow_arena_request){bytes, (int64_t)team->arena.history, room, allowance};
    if (is_shared(team))
        STOW_TRY(STOW_MPI(MPI_Allgather, MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, requests,
                          sizeof *requests / sizeof(int64_t), MPI_INT64_T, team->node_comm));
    for (int local = 0; local < team->node_size; local++) {
        if (requests[local].bytes < 0) return STOW_NO_MEMORY();
        if (requests[local].history != requests[0].history)
            return STOW_FAIL(STOW_ERR_MISMATCH, "the ranks disagree on which arrays and plans "
                                                "exist: every rank must destroy each one");
    }
    return STOW_OK;
}

/* A piece of many pages starts on a page of its own, so that its owner places all of them. */
static int64_t piece_alignment(const stow_demand *demand, int64_t bytes) {
    int64_t natural = bytes >= 4 * STOW_HUGE_PAGE      ? STOW_HUGE_PAGE
                      : bytes >= 4 * stow_page_bytes() ? stow_page_bytes()
                                                       : 64;
    return stow_max64(demand->alignment, natural);
}

/* Measures the block; once it has a `start`, also says where each piece lies. */
static order lay_out(const stow_team *team, const stow_demand *demand, char *start, char **pieces) {
    order o = {demand, 0, demand->alignment};
    for (int local = 0; local < team->node_size && o.bytes <= STOW_MAX_BYTES; local++) {
        int64_t bytes = team->arena.requests[local].bytes,
                alignment = piece_alignment(demand, bytes);
        o.alignment = stow_max64(o.alignment, alignment);
        if (!demand->adjacent && bytes > 0 && o.bytes > 0)
            o.bytes = stow_round_up(o.bytes + STOW_RED_ZONE, alignment);
        if (start) {
            pieces[local] = start + o.bytes;
            STOW_UNPOISON(pieces[local], bytes);
        }
        o.bytes += bytes;
    }
    if (o.bytes > 0) o.bytes = stow_round_up(o.bytes + STOW_RED_ZONE, 64);
    return o;
}

static stow_status no_shared_room(int64_t needed, int64_t room) {
    return STOW_FAIL(STOW_ERR_MEMORY,
                     "%s on %s is too full: %" PRId64 " bytes needed, %" PRId64
                     " bytes free; free some, enlarge it, or use more nodes",
                     stow_shared_directory(), stow_host_text().text, needed, room);
}

static bool fit(stow_arena *arena, const order *o, stow_block *block) {
    for (int64_t i = 0; i < arena->windows.count; i++) {
        if (arena->windows.items[i]->is_dedicated && arena->windows.items[i]->blocks > 0) continue;
        int64_t offset = stow_window_take(arena->windows.items[i], o->bytes, o->alignment);
        if (offset < 0) continue;
        block->window = arena->windows.items[i];
        block->extent = (stow_extent){offset, offset + o->bytes};
        block->identity = STOW_HASH(arena->blocks_ever, 0);
        arena->blocks_ever++;
        arena->history ^= block->identity;
        return true;
    }
    return false;
}

/* Returns the bytes in those that remain. */
static int64_t close_unused_windows(stow_team *team) {
    stow_arena *arena = &team->arena;
    int64_t remaining = 0;
    for (int64_t i = arena->windows.count - 1; i >= 0; i--) {
        stow_window *window = arena->windows.items[i];
        if (window->blocks > 0) {
            remaining += window->usable.end - window->usable.first;
        } else {
            stow_window_close(team, window);
            STOW_DELETE(&arena->windows, i);
        }
    }
    return remaining;
}

static int64_t room_for_block(const stow_team *team, const order *o) {
    return o->bytes + SPARE_BYTES_PER_RANK * team->node_size;
}

static int64_t room_for_window(const order *o) {
    int64_t least = o->bytes + o->alignment;
    return least + least / MPI_MARGIN_DIVISOR + STOW_WINDOW_HEADER_BYTES;
}

/* Each window doubles the arena, so their number grows only with the logarithm of its size. The
 * part that is not in use costs address space and no memory. */
static stow_status add_window(stow_team *team, const order *o, int64_t room) {
    int64_t least = o->bytes + o->alignment, needed = room_for_window(o);
    if (needed > room) return no_shared_room(needed, room);
    int64_t most =
        (room - STOW_WINDOW_HEADER_BYTES) / (MPI_MARGIN_DIVISOR + 1) * MPI_MARGIN_DIVISOR;
    int64_t roomy = stow_min64(stow_max64(close_unused_windows(team), FIRST_WINDOW_BYTES), most);
    stow_window *window = NULL;
    STOW_TRY(
        stow_window_open(team, (stow_window_size){least, roomy, o->demand->alignment}, &window));
    team->arena.windows.items[team->arena.windows.count++] = window;
    return STOW_OK;
}

/* The first rank frees the pages, and each of the others must forget them. */
static void discard(const stow_team *team, const stow_window *window, stow_extent unused) {
    char *start = stow_window_address(window, unused.first);
    if (team->local == 0)
        stow_pages_discard(start, unused.end - unused.first, is_shared(team));
    else
        stow_pages_forget(start, unused.end - unused.first);
}

static void discard_free_pages(const stow_team *team) {
    for (int64_t i = 0; i < team->arena.windows.count; i++) {
        const stow_window *window = team->arena.windows.items[i];
        for (int64_t gap = 0; gap < window->free.count; gap++)
            discard(team, window, window->free.items[gap]);
    }
}

typedef struct free_room {
    int64_t shared, memory, has_discarded;
} free_room;

/* The pages that released small blocks have kept are given up when room is short. */
static free_room measure_room(const stow_team *team, const order *o) {
    int64_t wanted = stow_max64(room_for_block(team, o), room_for_window(o));
    free_room room = {STOW_MAX_BYTES, stow_memory_allowance(), false};
    for (;; room.has_discarded = true) {
        if (room.has_discarded || wanted > room.memory) room.memory = stow_memory_room();
        if (is_shared(team)) room.shared = stow_shared_room();
        if (room.has_discarded || wanted <= stow_min64(room.shared, room.memory)) return room;
        discard_free_pages(team);
    }
}

/* The first rank looks for all, so that all decide alike. */
static stow_status find_room(stow_team *team, const order *o, stow_block *block) {
    free_room room = team->local == 0 ? measure_room(team, o) : (free_room){0};
    if (is_shared(team))
        STOW_TRY(STOW_MPI(MPI_Bcast, &room, sizeof room / sizeof(int64_t), MPI_INT64_T, 0,
                          team->node_comm));
    if (room.has_discarded && team->local > 0) discard_free_pages(team);
    if (room_for_block(team, o) > room.shared)
        return no_shared_room(room_for_block(team, o), room.shared);
    if (o->bytes > room.memory) return stow_no_memory_room(o->bytes, room.memory);
    while (!fit(&team->arena, o, block)) STOW_TRY(add_window(team, o, room.shared));
    return STOW_OK;
}

/* Others may have taken the room since it was measured. */
static stow_status no_pages(const stow_team *team, const order *o) {
    int64_t shared = is_shared(team) ? stow_shared_room() : STOW_MAX_BYTES;
    return o->bytes > shared ? no_shared_room(o->bytes, shared)
                             : stow_no_memory_room(o->bytes, stow_memory_room());
}

static stow_status populate(const stow_team *team, const order *o, stow_block *block) {
    lay_out(team, o->demand, stow_window_address(block->window, block->extent.first),
            block->pieces);
    char *mine = block->pieces[team->local];
    if (!o->demand->adjacent && o->demand->bytes > 0 &&
        (uintptr_t)mine % (uintptr_t)o->demand->alignment != 0)
        return STOW_FAIL(STOW_ERR_UNSUPPORTED, "this system cannot align shared memory to more "
                                               "than a page; ask for less");
    if (team->local == 0) stow_memory_spend(o->bytes);
    if (!stow_pages_populate(mine, o->demand->bytes, is_shared(team))) return no_pages(team, o);
    if (o->demand->zeroed) memset(mine, 0, (size_t)o->demand->bytes);
    return STOW_OK;
}

static stow_status take(stow_team *team, const stow_demand *demand, stow_block *block) {
    *block = (stow_block){0};
    STOW_TRY(exchange_requests(team, prepare(team, block) ? demand->bytes : -1));
    order o = lay_out(team, demand, NULL, NULL);
    if (o.bytes == 0) return STOW_OK;
    const stow_arena_request *first = &team->arena.requests[0];
    bool is_easy = !is_large(team, o.bytes) && room_for_block(team, &o) <= first->room &&
                   o.bytes <= first->allowance;
    if (is_easy && fit(&team->arena, &o, block)) return populate(team, &o, block);
    int lock = is_shared(team) && team->local == 0 ? stow_lock_room(o.bytes) : -1;
    stow_status status = find_room(team, &o, block);
    if (status == STOW_OK) status = populate(team, &o, block);
    stow_status waited = stow_node_barrier(team);
    stow_unlock_room(lock);
    return status == STOW_OK ? waited : status;
}

stow_status stow_arena_take(stow_team *team, const stow_demand *demand, stow_block *block) {
    enter(team);
    stow_status status = take(team, demand, block);
    leave(team);
    return status;
}

/* A large block's own pages; or, once a window is empty, what many small ones have left there. */
static stow_extent pages_to_discard(const stow_team *team, stow_window *window, stow_extent freed) {
    bool was_large = is_large(team, freed.end - freed.first);
    if (!was_large) window->idle_end = stow_max64(window->idle_end, freed.end);
    if (window->blocks > 0 || window->idle_end <= window->usable.first + FIRST_WINDOW_BYTES)
        return was_large ? freed : (stow_extent){0, 0};
    window->idle_end = 0;
    return window->usable;
}

static void close_window(stow_team *team, stow_window *window) {
    int64_t at = 0;
    while (team->arena.windows.items[at] != window) at++;
    STOW_DELETE(&team->arena.windows, at);
    stow_window_close(team, window);
}

/* Reuse needs no barrier: every rank has left the block by the time it asks for the next one. */
static void give_back(stow_team *team, const stow_block *block) {
    stow_window *window = block->window;
    team->arena.history ^= block->identity;
    stow_window_give_back(window, block->extent);
    stow_extent unused = pages_to_discard(team, window, block->extent);
    if (unused.end > 0 && stow_node_barrier(team) == STOW_OK) discard(team, window, unused);
    if (window->is_dedicated) close_window(team, window);
}

void stow_arena_release(stow_team *team, stow_block *block) {
    if (block->window) {
        enter(team);
        give_back(team, block);
        leave(team);
    }
    stow_block_free_private(block);
    free(block->pieces);
    *block = (stow_block){0};
}
