/* The inside of a channel. Its table is the spec, and its data a stow_ring and then the slots.
 *
 * Message n, counted from 1, lies in slot (n - 1) mod slots: its number, its shape, its elements.
 * The number is written last, so nobody sees part of a message, and a small one costs the receiver
 * a single cache line. */
#ifndef STOW_SHM_CHANNEL_CHANNEL_H
#define STOW_SHM_CHANNEL_CHANNEL_H

#include "core/base/cpu.h"
#include "core/copy/form.h"
#include "shm/segment/segment.h"

#include <stowage/channel.h>
#include <time.h>

/* CPUs fetch cache lines in pairs. */
enum { STOW_LINE_PAIR = 128 };

typedef struct stow_side {
    _Alignas(STOW_LINE_PAIR) stow_presence_word presence_word;
    _Atomic uint32_t is_asleep; /* a futex */
} stow_side;

typedef struct stow_ring {
    stow_side sides[2]; /* the sender's, then the receiver's */
    _Alignas(STOW_LINE_PAIR) _Atomic int64_t taken;
} stow_ring;

typedef struct stow_slot {
    _Atomic int64_t number;
    int64_t shape[];
} stow_slot;

struct stow_channel {
    stow_segment *segment;
    stow_channel_end end;
    bool is_lending, peer_is_dead;
    bool packs_are_read_only;
    stow_ring *ring;
    stow_side *own, *peer;
    stow_slot *slot;  /* of the next message */
    int64_t position; /* of that slot */
    int64_t done;     /* messages sent, or received */
    int64_t taken;    /* what a sender last saw of the ring's count */
    int64_t slot_bytes, elements_at;
    int64_t next_probe; /* when to ask again whether the peer lives */
    int64_t last_turn;  /* in stow_channel_wait() */
    stow_channel_spec spec;
};

STOW_INLINE char *stow_slot_elements(const stow_channel *c) {
    return (char *)c->slot + c->elements_at;
}

STOW_INLINE bool stow_has_message(const stow_channel *c) {
    return atomic_load_explicit(&c->slot->number, memory_order_acquire) == c->done + 1;
}

STOW_INLINE bool stow_has_room(stow_channel *c) {
    if (c->taken > c->done - c->spec.slots) return true;
    c->taken = atomic_load_explicit(&c->ring->taken, memory_order_acquire);
    return c->taken > c->done - c->spec.slots;
}

STOW_INLINE bool stow_peer_has_ended(const stow_channel *c) {
    return c->peer_is_dead ||
           atomic_load_explicit(&c->peer->presence_word, memory_order_acquire) > STOW_PRESENT;
}

/* In nanoseconds, from a clock that is rough and takes next to no time. */
STOW_INLINE int64_t stow_rough_time(void) {
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

void stow_channel_wake_peer(stow_channel *c);

/* Returns when the next slot is this end's to use. */
stow_status stow_channel_await_slowly(stow_channel *c, double timeout);

STOW_INLINE stow_status stow_channel_await(stow_channel *c, double timeout) {
    bool is_free = c->end == STOW_RECEIVER ? stow_has_message(c)
                                           : stow_has_room(c) && !stow_peer_has_ended(c) &&
                                                 stow_rough_time() < c->next_probe;
    return is_free ? STOW_OK : stow_channel_await_slowly(c, timeout);
}

/* Gives the slot to the other end. No fence comes before the look at the peer, which could so be
 * missed as it falls asleep; it makes up for that with a short first sleep. */
STOW_INLINE void stow_channel_pass(stow_channel *c) {
    atomic_store_explicit(c->end == STOW_SENDER ? &c->slot->number : &c->ring->taken, ++c->done,
                          memory_order_release);
    /* Looking for room now, while the message travels, spares the next send that wait. */
    if (c->end == STOW_SENDER) (void)stow_has_room(c);
    if (++c->position == c->spec.slots) c->position = 0;
    c->slot = (stow_slot *)((char *)(c->ring + 1) + c->position * c->slot_bytes);
    if (atomic_load_explicit(&c->peer->is_asleep, memory_order_relaxed)) stow_channel_wake_peer(c);
}

/* Says why a call is not one for this end at this moment. */
stow_status stow_channel_refuse(const stow_channel *c, stow_channel_end end, bool packs,
                                bool is_lending);

STOW_INLINE stow_status stow_channel_check(const stow_channel *c, stow_channel_end end, bool packs,
                                           bool is_lending) {
    if (!c) return STOW_FAIL(STOW_ERR_ARGUMENT, "the channel is NULL");
    bool is_fine = c->end == end && c->spec.carries_packs == packs && c->is_lending == is_lending &&
                   stow_segment_is_ours(c->segment);
    return is_fine ? STOW_OK : stow_channel_refuse(c, end, packs, is_lending);
}

/* Puts "cannot send on channel "NAME": " or the like before a failure's message. */
stow_status stow_channel_explain(stow_status status, const stow_channel *c);

#endif
