/* Timeouts, sleeping and waking, and waiting on several channels. With an argument, all of it runs
 * as on a kernel that has no futex_waitv. */
#include "channel/actor.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#define PATIENCE 60.0

enum { FUTEX_WAITV = 449, FEW = 3 };

static void assert_times_out(stow_channel *mine, stow_channel_end end, const char *why) {
    double began = clock_seconds(CLOCK_MONOTONIC);
    assert_refused(move_message(mine, end, 1, 0), STOW_ERR_TIMEOUT, "\"c\"", why);
    assert_refused(move_message(mine, end, 1, 0.03), STOW_ERR_TIMEOUT, "0.03 seconds", why);
    assert_true(clock_seconds(CLOCK_MONOTONIC) - began >= 0.03);
}

TEST(an_absent_or_stopped_peer_is_waited_for) {
    FOR_EACH_END(end) {
        stow_channel *mine = create_end("c", end, (cargo)(end == STOW_SENDER), STOW_WHILE_USED);
        for (int n = 1; n <= SLOTS && end == STOW_SENDER; n++) assert_ok(send_message(mine, n, 0));
        assert_times_out(mine, end, "has not attached");
        peer slow = attached_actor("c", other(end));
        stop_peer(&slow);
        tell(&slow, "move 1");
        assert_times_out(mine, end, end == STOW_SENDER ? "no slot" : "no message");
        continue_peer(&slow);
        assert_ok(move_message(mine, end, 1, PATIENCE));
        assert_answer(&slow, STOW_OK);
        finish_peer(&slow);
        stow_channel_close(mine);
    }
}

static void create_receivers(int count, stow_channel **channels, peer *senders) {
    for (int i = 0; i < count; i++) {
        channels[i] = create_end(NULL, STOW_RECEIVER, (cargo)(i % 2), STOW_WHILE_USED);
        if (senders) senders[i] = attached_actor(stow_channel_name(channels[i]), STOW_SENDER);
    }
}

static void close_all(int count, stow_channel **channels, peer *peers) {
    for (int i = 0; i < count; i++) {
        if (peers) finish_peer(&peers[i]);
        stow_channel_close(channels[i]);
    }
}

static int await_any(int count, stow_channel **channels) {
    int which = -1;
    assert_ok(stow_channel_wait(count, channels, PATIENCE, &which));
    return which;
}

static long count_sleeps(void) {
    struct rusage usage;
    assert_system(getrusage(RUSAGE_SELF, &usage) == 0);
    return usage.ru_nvcsw;
}

/* One that spins never sleeps, however busy the machine; one that polls does so too often. */
#define assert_sleeps_through(call, most_sleeps)                                                   \
    do {                                                                                           \
        long sleeps = count_sleeps();                                                              \
        double cpu = clock_seconds(CLOCK_PROCESS_CPUTIME_ID);                                      \
        assert_int_equal(call, STOW_ERR_TIMEOUT);                                                  \
        assert_in_range(count_sleeps() - sleeps, 1, most_sleeps);                                  \
        assert_true(clock_seconds(CLOCK_PROCESS_CPUTIME_ID) - cpu < 0.1);                          \
    } while (0)

static int most_sleeps_on_several(void) {
    bool can_sleep = syscall(FUTEX_WAITV, NULL, 0, 0, NULL, 0) == -1 && errno == EINVAL;
    return can_sleep ? 15 : 60;
}

TEST(a_waiting_side_sleeps) {
    stow_channel *channels[FEW];
    create_receivers(FEW - 1, channels, NULL);
    stow_channel *full = channels[FEW - 1] = create_end("c", STOW_SENDER, ARRAYS, STOW_WHILE_USED);
    peer receiver = attached_actor("c", STOW_RECEIVER);
    for (int n = 1; n <= SLOTS; n++) assert_ok(send_message(full, n, 0));
    int which = 0;
    assert_sleeps_through(receive_message(channels[0], 1, 0.3), 15);
    assert_sleeps_through(send_message(full, 1, 0.3), 15);
    assert_sleeps_through(stow_channel_wait(FEW, channels, 0.3, &which), most_sleeps_on_several());
    assert_int_equal(which, -1);
    order(&receiver, "move 1");
    assert_int_equal(await_any(FEW, channels), FEW - 1);
    finish_peer(&receiver);
    close_all(FEW, channels, NULL);
}

/* A sleeper that nobody wakes still looks after 0.2 s, so only the time can tell. */
static void assert_is_woken(stow_channel **channels, int count, stow_channel_end end, peer *waker,
                            int64_t next) {
    for (int attempt = 0; attempt < 20; attempt++, next++) {
        double began = clock_seconds(CLOCK_MONOTONIC);
        tell(waker, "nap 10\nmove 1");
        assert_int_equal(await_any(count, channels), count - 1);
        double delay = clock_seconds(CLOCK_MONOTONIC) - began;
        assert_ok(move_message(channels[count - 1], end, next, 0));
        for (int i = 0; i < 2; i++) assert_answer(waker, STOW_OK);
        if (delay < 0.1) return;
    }
    fail_msg("the %s is never woken", end_name(end));
}

TEST(a_sleeper_is_woken) {
    FOR_EACH_END(end) {
        for (int count = 1; count <= FEW; count += FEW - 1) {
            stow_channel *channels[FEW];
            create_receivers(count - 1, channels, NULL);
            stow_channel *mine = channels[count - 1] = create_end("c", end, ARRAYS, 0);
            peer waker = attached_actor("c", other(end));
            int64_t next = 1;
            while (move_message(mine, end, next, 0) == STOW_OK) next++;
            assert_is_woken(channels, count, end, &waker, next);
            finish_peer(&waker);
            close_all(count, channels, NULL);
        }
    }
}

TEST(ready_channels_take_turns) {
    stow_channel *channels[FEW];
    peer senders[FEW];
    create_receivers(FEW, channels, senders);
    for (int i = 0; i < FEW; i++) order(&senders[i], "move %d", SLOTS);
    for (int n = 0; n < FEW * SLOTS; n++) {
        assert_int_equal(await_any(FEW, channels), n % FEW);
        assert_ok(receive_message(channels[n % FEW], 1 + n / FEW, 0));
    }
    assert_refused(stow_channel_wait(FEW, channels, 0, &(int){0}), STOW_ERR_TIMEOUT, "none of 3");
    close_all(FEW, channels, senders);
}

/* The last sender exits without closing. */
TEST(several_streams_are_gathered_until_each_has_ended) {
    enum { LENGTH = 200 };
    stow_channel *channels[FEW];
    peer senders[FEW];
    int64_t counts[FEW] = {0};
    create_receivers(FEW, channels, senders);
    for (int i = 0; i < FEW; i++)
        tell(&senders[i], "move %d\nnap 20\n%s", LENGTH, i < FEW - 1 ? "close" : "exit");
    for (int open = FEW; open > 0;) {
        int i = await_any(FEW, channels);
        stow_status status = receive_message(channels[i], ++counts[i], 0);
        if (status == STOW_OK) continue;
        assert_int_equal(status, i < FEW - 1 ? STOW_ERR_CLOSED : STOW_ERR_PEER_DIED);
        assert_int_equal(counts[i], LENGTH + 1);
        stow_channel_close(channels[i]);
        channels[i] = NULL;
        open--;
    }
    for (int i = 0; i < FEW; i++) {
        for (int orders = i < FEW - 1 ? 3 : 2; orders > 0; orders--)
            assert_answer(&senders[i], STOW_OK);
    }
    close_all(FEW, channels, senders);
}

TEST(a_wait_takes_128_channels) {
    stow_channel *channels[STOW_MAX_WAITED + 1];
    create_receivers(STOW_MAX_WAITED + 1, channels, NULL);
    assert_refused(stow_channel_wait(STOW_MAX_WAITED + 1, channels, 0, &(int){0}),
                   STOW_ERR_ARGUMENT, "1 to 128");
    peer sender = attached_actor(stow_channel_name(channels[STOW_MAX_WAITED - 1]), STOW_SENDER);
    assert_is_woken(channels, STOW_MAX_WAITED, STOW_RECEIVER, &sender, 1);
    finish_peer(&sender);
    close_all(STOW_MAX_WAITED + 1, channels, NULL);
}

static bool hide_futex_waitv(void) {
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, FUTEX_WAITV, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    struct sock_fprog filter = {COUNT_OF(steps), steps};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0;
}

int main(int argc, char **argv) {
    if (argc == 2 && !hide_futex_waitv()) {
        perror("skipped: seccomp is not allowed here");
        return EXIT_SKIPPED;
    }
    const struct CMUnitTest tests[] = {
        SHM_TEST(an_absent_or_stopped_peer_is_waited_for),
        SHM_TEST(a_waiting_side_sleeps),
        SHM_TEST(a_sleeper_is_woken),
        SHM_TEST(ready_channels_take_turns),
        SHM_TEST(several_streams_are_gathered_until_each_has_ended),
        SHM_TEST(a_wait_takes_128_channels),
    };
    return RUN_WITH_ACTORS(argv, tests);
}
