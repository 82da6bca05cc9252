/* Each end is killed at each stage. The other gets the whole messages, and then an error. */
#include "channel/actor.h"
#include "support/property.h"
#include "support/random.h"

#include <math.h>
#include <unistd.h>

TEST(a_creator_before_the_other_has_attached) {
    FOR_EACH_CARGO(kind) {
        FOR_EACH_END(end) {
            peer victim = creating_actor("c", end, kind, STOW_WHILE_USED);
            if (end == STOW_SENDER) order(&victim, "move 2");
            kill_peer(&victim);
            assert_refused(try_end("c", other(end)), STOW_ERR_PEER_DIED, "has died");
            stow_channel *mine = create_end("c", STOW_RECEIVER, kind, STOW_WHILE_USED);
            assert_int_equal(count_shm_files(), 1);
            assert_refused(receive_message(mine, 1, 0), STOW_ERR_TIMEOUT, "has not attached");
            stow_channel_close(mine);
        }
    }
}

TEST(a_creator_that_has_handed_the_channel_over) {
    FOR_EACH_CARGO(kind) {
        FOR_EACH_END(end) {
            int sent = end == STOW_SENDER ? SLOTS : 0;
            peer victim = creating_actor("c", end, kind, STOW_UNTIL_TAKEN);
            order(&victim, "move %d", sent);
            kill_peer(&victim);
            stow_channel *mine = attach_end("c", other(end));
            assert_int_equal(move_until(mine, other(end), 1, STOW_ERR_PEER_DIED), sent);
            stow_channel_close(mine);
            assert_int_equal(count_shm_files(), 0);
        }
    }
}

/* The ring has gone round, and `queued` messages are in it. */
static void kill_amid_traffic(stow_channel_end end, cargo kind, int queued,
                              const char *last_order) {
    enum { PASSED = SLOTS + 1 };
    stow_channel *mine = create_end("c", other(end), kind, STOW_WHILE_USED);
    peer victim = attached_actor("c", end);
    tell(&victim, "move %d", PASSED + (end == STOW_SENDER ? queued : 0));
    for (int n = 1; n <= PASSED + (end == STOW_SENDER ? 0 : queued); n++)
        assert_ok(move_message(mine, other(end), n, STOW_FOREVER));
    assert_answer(&victim, STOW_OK);
    tell(&victim, "%s", last_order);
    await_sleep(&victim);
    kill_peer(&victim);
    /* A blocking call would come to the same, but only after a sleep. */
    int moved = 0;
    stow_status status;
    while ((status = move_message(mine, other(end), PASSED + 1 + moved, 0)) == STOW_OK) moved++;
    assert_refused(status, STOW_ERR_PEER_DIED, end_name(end));
    assert_true(end == STOW_SENDER ? moved == queued : moved <= SLOTS - queued);
    stow_channel_close(mine);
    assert_leftovers_are_reclaimed();
}

TEST(an_idle_end) {
    FOR_EACH_CARGO(kind) {
        FOR_EACH_END(end) {
            for (int queued = 0; queued <= SLOTS; queued++)
                kill_amid_traffic(end, kind, queued, "move 0");
        }
    }
}

TEST(an_end_with_a_borrowed_slot) {
    for (int queued = 0; queued < SLOTS; queued++) {
        kill_amid_traffic(STOW_SENDER, ARRAYS, queued, "begin");
        kill_amid_traffic(STOW_RECEIVER, ARRAYS, queued + 1, "begin");
    }
}

TEST(a_sleeping_end) {
    FOR_EACH_CARGO(kind) {
        kill_amid_traffic(STOW_SENDER, kind, SLOTS, "move 1");
        kill_amid_traffic(STOW_RECEIVER, kind, 0, "move 1");
    }
}

static double kill_beside_sleeper(stow_channel_end end, const char *how, stow_status answer) {
    peer victim = creating_actor("c", end, ARRAYS, STOW_WHILE_USED);
    peer sleeper = attached_actor("c", other(end));
    if (end == STOW_RECEIVER) order(&sleeper, "move %d", SLOTS);
    order(&victim, "begin");
    tell(&sleeper, "%s", how);
    await_sleep(&sleeper);
    usleep(10000); /* into its first long sleep, which is the worst moment */
    double killed = clock_seconds(CLOCK_MONOTONIC);
    kill_peer(&victim);
    assert_answer(&sleeper, answer);
    double delay = clock_seconds(CLOCK_MONOTONIC) - killed;
    tell(&sleeper, "move 1");
    assert_answer(&sleeper, STOW_ERR_PEER_DIED);
    finish_peer(&sleeper);
    return delay;
}

/* The best of three is judged, so that a busy machine does not count. */
TEST(an_end_while_the_other_sleeps) {
    FOR_EACH_END(end) {
        double delay = kill_beside_sleeper(end, "move 1", STOW_ERR_PEER_DIED);
        delay = fmin(delay, kill_beside_sleeper(end, "begin", STOW_ERR_PEER_DIED));
        delay = fmin(delay, kill_beside_sleeper(end, "wait", STOW_OK));
        assert_that(delay < 1, "the %s's death showed after %g seconds", end_name(end), delay);
    }
}

TEST(a_receiver_whose_sender_never_has_to_wait) {
    stow_channel_spec spec = {.largest = {.dtype = STOW_U8}, .slots = STOW_MAX_SLOTS};
    stow_view byte = {.data = &(uint8_t){0}, .dtype = STOW_U8, .itemsize = 1};
    stow_channel *mine = NULL;
    assert_ok(stow_channel_create("c", STOW_SENDER, &spec, NULL, &mine));
    peer victim = attached_actor("c", STOW_RECEIVER);
    assert_ok(stow_channel_send(mine, &byte, 0));
    kill_peer(&victim);
    stow_status status = STOW_OK;
    for (int hundredths = 0; hundredths < 100 && status == STOW_OK; hundredths++) {
        usleep(10000);
        status = stow_channel_send(mine, &byte, 0);
    }
    assert_refused(status, STOW_ERR_PEER_DIED, "receiver");
    stow_channel_close(mine);
}

/* Room has just come free, so the sender is likely to be copying. */
static void kill_a_busy_sender(void) {
    stow_channel *mine = create_end("c", STOW_RECEIVER, (cargo)one_in(3), STOW_WHILE_USED);
    peer victim = attached_actor("c", STOW_SENDER);
    tell(&victim, "move %" PRId64, INT64_MAX);
    int64_t next = 1;
    for (int n = random_below(40); n > 0; n--)
        assert_ok(receive_message(mine, next++, STOW_FOREVER));
    kill_peer(&victim);
    while (receive_message(mine, next, 0) == STOW_OK) next++;
    assert_int_equal(move_until(mine, STOW_RECEIVER, next, STOW_ERR_PEER_DIED), 0);
    stow_channel_close(mine);
    assert_leftovers_are_reclaimed();
}

TEST(a_sender_at_any_moment) { check_property(30, kill_a_busy_sender); }

TEST(both_ends) {
    FOR_EACH_CARGO(kind) {
        peer sender = creating_actor("c", STOW_SENDER, kind, STOW_UNTIL_TAKEN);
        peer receiver = attached_actor("c", STOW_RECEIVER);
        order(&sender, "move %d", SLOTS);
        order(&receiver, "move 1");
        kill_peer(&sender);
        kill_peer(&receiver);
        assert_leftovers_are_reclaimed();
    }
}

int main(int argc __attribute__((unused)), char **argv) {
    const struct CMUnitTest tests[] = {
        SHM_TEST(a_creator_before_the_other_has_attached),
        SHM_TEST(a_creator_that_has_handed_the_channel_over),
        SHM_TEST(an_idle_end),
        SHM_TEST(an_end_with_a_borrowed_slot),
        SHM_TEST(a_sleeping_end),
        SHM_TEST(an_end_while_the_other_sleeps),
        SHM_TEST(a_receiver_whose_sender_never_has_to_wait),
        SHM_TEST(a_sender_at_any_moment),
        SHM_TEST(both_ends),
    };
    return RUN_WITH_ACTORS(argv, tests);
}
