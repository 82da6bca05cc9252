/* Waiting for the other end: spinning, yielding, and then asleep on a futex. The kernel does not
 * wake a sleeper when its peer dies, so it looks a few times a second. */
#include "shm/channel/channel.h"
#include "shm/segment/deadline.h"

#include <errno.h>
#include <linux/futex.h>
#include <math.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Linux 5.16. The C library's headers may be older than the kernel. */
#ifndef SYS_futex_waitv
#define SYS_futex_waitv 449
#endif

typedef struct waiter {
    uint64_t value, address;
    uint32_t flags, reserved;
} waiter;

enum { WORD_OF_32_BITS = 2, SPINS = 200, PROBE_NANOSECONDS = 100000000 };

#define YIELDING_SECONDS 50e-6
#define FIRST_SLEEP 0.001
#define LONGEST_SLEEP 0.2
#define LONGEST_POLL 0.01 /* of several channels, on a kernel that can sleep on one only */

typedef struct watch {
    int count;
    stow_channel *const *channels;
} watch;

void stow_channel_wake_peer(stow_channel *c) {
    if (atomic_exchange(&c->peer->is_asleep, 0))
        syscall(SYS_futex, &c->peer->is_asleep, FUTEX_WAKE, 1, NULL, NULL, 0);
}

static bool is_ready(stow_channel *c) {
    return (c->end == STOW_SENDER ? stow_has_room(c) : stow_has_message(c)) ||
           stow_peer_has_ended(c);
}

static bool any_is_ready(watch w) {
    for (int i = 0; i < w.count; i++)
        if (w.channels[i] && is_ready(w.channels[i])) return true;
    return false;
}

static void probe_peers(watch w, bool even_if_early) {
    int64_t now = stow_rough_time();
    for (int i = 0; i < w.count; i++) {
        stow_channel *c = w.channels[i];
        if (!c || (now < c->next_probe && !even_if_early)) continue;
        int peer = STOW_SENDER + STOW_RECEIVER - (int)c->end;
        c->peer_is_dead |=
            stow_segment_presence(c->segment, peer, &c->peer->presence_word) == STOW_DEAD;
        c->next_probe = now + PROBE_NANOSECONDS;
    }
}

static struct timespec timespec_of(double seconds) {
    return (struct timespec){(time_t)seconds, (long)(1e9 * (seconds - floor(seconds)))};
}

static void sleep_on_flags(watch w, double seconds) {
    waiter waiters[STOW_MAX_WAITED];
    int count = 0;
    for (int i = 0; i < w.count; i++)
        if (w.channels[i])
            waiters[count++] =
                (waiter){1, (uintptr_t)&w.channels[i]->own->is_asleep, WORD_OF_32_BITS, 0};
    if (count == 0) return;
    if (count > 1) {
        struct timespec until = timespec_of(stow_seconds() + seconds);
        if (syscall(SYS_futex_waitv, waiters, count, 0, &until, CLOCK_MONOTONIC) >= 0 ||
            errno == ETIMEDOUT || errno == EAGAIN || errno == EINTR)
            return;
        seconds = fmin(seconds, LONGEST_POLL);
    }
    struct timespec span = timespec_of(seconds);
    syscall(SYS_futex, waiters[0].address, FUTEX_WAIT, 1, &span, NULL, 0);
}

/* Says whether any had to change. */
static bool set_flags(watch w, uint32_t is_asleep) {
    bool changed = false;
    for (int i = 0; i < w.count; i++)
        if (w.channels[i])
            changed |= atomic_exchange(&w.channels[i]->own->is_asleep, is_asleep) != is_asleep;
    return changed;
}

static void sleep_until_ready(watch w, const stow_deadline *deadline) {
    for (double left; (left = deadline->ends - stow_seconds()) > 0; probe_peers(w, false)) {
        bool may_be_missed = set_flags(w, 1);
        if (any_is_ready(w)) break;
        sleep_on_flags(w, fmin(left, may_be_missed ? FIRST_SLEEP : LONGEST_SLEEP));
        if (any_is_ready(w)) break;
    }
    set_flags(w, 0);
}

static stow_status await_any(watch w, double timeout) {
    for (int spin = 0; spin < SPINS && timeout > 0; spin++, stow_relax())
        if (any_is_ready(w)) return STOW_OK;
    STOW_TRY(stow_check_timeout(timeout));
    stow_deadline deadline = stow_deadline_after(timeout);
    double drowsy = fmin(deadline.began + YIELDING_SECONDS, deadline.ends);
    while (!any_is_ready(w) && stow_seconds() < drowsy) sched_yield();
    if (!any_is_ready(w) && timeout > 0) sleep_until_ready(w, &deadline);
    if (!any_is_ready(w)) probe_peers(w, true);
    return any_is_ready(w) ? STOW_OK : STOW_ERR_TIMEOUT;
}

static stow_status peer_has_ended(const stow_channel *c) {
    const char *peer = c->end == STOW_SENDER ? "receiver" : "sender";
    if (c->peer_is_dead)
        return STOW_FAIL(STOW_ERR_PEER_DIED, "the %s has died, or exited without closing", peer);
    return STOW_FAIL(STOW_ERR_CLOSED, "the %s has closed it", peer);
}

static stow_status await_slot(stow_channel *c, double timeout) {
    watch w = {1, &c};
    if (c->end == STOW_SENDER) probe_peers(w, false);
    stow_status status = await_any(w, timeout);
    if (status == STOW_ERR_TIMEOUT)
        return STOW_FAIL(
            status, "%s within %g seconds%s",
            c->end == STOW_SENDER ? "no slot came free" : "no message came", timeout,
            c->peer->presence_word == STOW_NOT_YET ? ", and the other end has not attached" : "");
    STOW_TRY(status);
    bool can_go_on = c->end == STOW_SENDER ? !stow_peer_has_ended(c) : stow_has_message(c);
    return can_go_on ? STOW_OK : peer_has_ended(c);
}

stow_status stow_channel_await_slowly(stow_channel *c, double timeout) {
    stow_status status = await_slot(c, timeout);
    return status == STOW_OK ? status : stow_channel_explain(status, c);
}

static int take_turn(watch w) {
    int chosen = -1;
    int64_t latest = 0;
    for (int i = 0; i < w.count; i++) {
        stow_channel *c = w.channels[i];
        if (!c) continue;
        latest = stow_max64(latest, c->last_turn);
        if ((chosen < 0 || c->last_turn < w.channels[chosen]->last_turn) && is_ready(c)) chosen = i;
    }
    if (chosen >= 0) w.channels[chosen]->last_turn = latest + 1;
    return chosen;
}

stow_status stow_channel_wait(int count, stow_channel *const *channels, double timeout,
                              int *which) {
    STOW_NEED(which);
    *which = -1;
    STOW_NEED(channels);
    int present = 0;
    for (int i = 0; i < count && count <= STOW_MAX_WAITED; i++) {
        const stow_channel *c = channels[i];
        if (c) STOW_TRY(stow_channel_check(c, c->end, c->spec.carries_packs, false));
        present += c != NULL;
    }
    if (present == 0)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "a wait is for 1 to %d channels, not all of them NULL",
                         STOW_MAX_WAITED);
    watch w = {count, channels};
    probe_peers(w, false);
    stow_status status = await_any(w, timeout);
    if (status == STOW_OK) *which = take_turn(w);
    if (status != STOW_ERR_TIMEOUT) return status;
    return STOW_FAIL(status, "none of %d channels was ready within %g seconds", present, timeout);
}
