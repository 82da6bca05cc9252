/* Who may have an end, how long a channel lasts, and closing. */
#include "channel/actor.h"

#include <unistd.h>

enum { RACERS = 8 };

TEST(an_end_is_given_once) {
    FOR_EACH_END(end) {
        stow_channel *mine = create_end("c", end, ARRAYS, STOW_WHILE_USED);
        assert_refused(try_end("c", end), STOW_ERR_CONFLICT, end_name(end), "already");
        peer first = attached_actor("c", other(end));
        assert_refused(try_end("c", other(end)), STOW_ERR_CONFLICT, end_name(other(end)));
        tell(&first, "move 1"); /* the refusals have done no harm */
        assert_ok(move_message(mine, end, 1, STOW_FOREVER));
        assert_answer(&first, STOW_OK);
        order(&first, "close");
        assert_refused(try_end("c", other(end)), STOW_ERR_CONFLICT, "has had its");
        assert_int_equal(move_until(mine, end, 2, STOW_ERR_CLOSED), 0);
        finish_peer(&first);
        stow_channel_close(mine);
    }
}

TEST(one_of_eight_racers_gets_the_end) {
    FOR_EACH_END(end) {
        peer racers[RACERS];
        for (int i = 0; i < RACERS; i++) racers[i] = start_actor("c", end);
        for (int round = 0; round < 20; round++) {
            stow_channel *mine = create_end("c", other(end), ARRAYS, STOW_WHILE_USED);
            int winners = 0;
            for (int i = 0; i < RACERS; i++) tell(&racers[i], "attach");
            for (int i = 0; i < RACERS; i++) {
                int64_t status = hear_number(&racers[i]);
                assert_true(status == STOW_OK || status == STOW_ERR_CONFLICT);
                winners += status == STOW_OK;
            }
            assert_int_equal(winners, 1);
            for (int i = 0; i < RACERS; i++) order(&racers[i], "close");
            stow_channel_close(mine);
        }
        for (int i = 0; i < RACERS; i++) finish_peer(&racers[i]);
    }
}

TEST(an_attach_waits_for_the_creator) {
    peer receiver = start_actor("c", STOW_RECEIVER);
    tell(&receiver, "attach 240");
    await_sleep(&receiver);
    stow_channel *mine = create_end("c", STOW_SENDER, ARRAYS, STOW_WHILE_USED);
    assert_ok(send_message(mine, 1, 0));
    assert_answer(&receiver, STOW_OK);
    order(&receiver, "move 1");
    finish_peer(&receiver);
    stow_channel_close(mine);
}

static void send_two_and_leave(cargo kind, stow_lifetime lifetime, bool closes) {
    peer sender = creating_actor("c", STOW_SENDER, kind, lifetime);
    order(&sender, "move 2");
    if (closes) order(&sender, "close");
    finish_peer(&sender);
}

TEST(a_channel_goes_with_a_lone_sender_that_sent_nothing_or_did_not_close) {
    FOR_EACH_CARGO(kind) {
        stow_channel_close(create_end("c", STOW_SENDER, kind, STOW_WHILE_USED));
        assert_int_equal(count_shm_files(), 0);
        send_two_and_leave(kind, STOW_WHILE_USED, false);
        assert_int_equal(count_shm_files(), 0);
    }
}

static void assert_two_are_waiting(stow_status ending) {
    /* None of these counts as taking it. */
    assert_refused(try_end("c", STOW_SENDER), STOW_ERR_CONFLICT, "has had its sender");
    assert_refused(try_attaching("c", NULL), STOW_ERR_MISMATCH, "channel");
    assert_ok(stow_shm_clean(false, NULL, NULL, NULL));
    stow_channel *mine = attach_end("c", STOW_RECEIVER);
    assert_int_equal(move_until(mine, STOW_RECEIVER, 1, ending), 2);
    stow_channel_close(mine);
    assert_int_equal(count_shm_files(), 0);
}

TEST(a_channel_that_is_closed_or_handed_over_waits_for_its_receiver) {
    FOR_EACH_CARGO(kind) {
        send_two_and_leave(kind, STOW_WHILE_USED, true);
        assert_two_are_waiting(STOW_ERR_CLOSED);
        send_two_and_leave(kind, STOW_UNTIL_TAKEN, true);
        assert_two_are_waiting(STOW_ERR_CLOSED);
        send_two_and_leave(kind, STOW_UNTIL_TAKEN, false);
        assert_two_are_waiting(STOW_ERR_PEER_DIED);
    }
}

TEST(a_receiver_that_races_the_senders_closing_gets_everything) {
    peer sender = start_actor("c", STOW_SENDER);
    for (int round = 0; round < 200; round++) {
        order(&sender, "create %d", round % 2);
        order(&sender, "move 2");
        tell(&sender, "close");
        stow_channel *mine = attach_end("c", STOW_RECEIVER);
        assert_int_equal(move_until(mine, STOW_RECEIVER, 1, STOW_ERR_CLOSED), 2);
        stow_channel_close(mine);
        assert_answer(&sender, STOW_OK);
        assert_int_equal(count_shm_files(), 0);
    }
    finish_peer(&sender);
}

TEST(a_channel_that_nobody_takes_can_be_removed) {
    FOR_EACH_CARGO(kind) {
        send_two_and_leave(kind, STOW_UNTIL_TAKEN, true);
        assert_ok(stow_shm_remove("c", NULL));
        assert_int_equal(count_shm_files(), 0);
        send_two_and_leave(kind, STOW_UNTIL_TAKEN, true);
        assert_ok(stow_shm_clean(true, NULL, NULL, NULL));
        assert_int_equal(count_shm_files(), 0);
    }
}

TEST(closing_ends_the_other_sides_sleep) {
    FOR_EACH_END(end) {
        stow_channel *mine = create_end("c", other(end), ARRAYS, STOW_WHILE_USED);
        peer sleeper = attached_actor("c", end);
        tell(&sleeper, "move %d", SLOTS + 1);
        await_sleep(&sleeper);
        stow_channel_close(mine);
        assert_answer(&sleeper, STOW_ERR_CLOSED);
        finish_peer(&sleeper);
    }
}

TEST(a_forked_child_can_neither_use_nor_close_an_end) {
    stow_channel *mine = create_end("c", STOW_SENDER, ARRAYS, STOW_WHILE_USED);
    peer receiver = attached_actor("c", STOW_RECEIVER);
    peer child = {.pid = fork(), .to = -1, .from = -1};
    if (child.pid == 0) {
        bool is_refused = send_message(mine, 2, 0) == STOW_ERR_STATE &&
                          stow_channel_wait(1, &mine, 0, &(int){0}) == STOW_ERR_STATE;
        stow_channel_close(mine);
        _exit(!is_refused);
    }
    finish_peer(&child);
    tell(&receiver, "move 1");
    await_sleep(&receiver);
    assert_ok(send_message(mine, 1, 0));
    assert_answer(&receiver, STOW_OK);
    finish_peer(&receiver);
    stow_channel_close(mine);
}

int main(int argc __attribute__((unused)), char **argv) {
    const struct CMUnitTest tests[] = {
        SHM_TEST(an_end_is_given_once),
        SHM_TEST(one_of_eight_racers_gets_the_end),
        SHM_TEST(an_attach_waits_for_the_creator),
        SHM_TEST(a_channel_goes_with_a_lone_sender_that_sent_nothing_or_did_not_close),
        SHM_TEST(a_channel_that_is_closed_or_handed_over_waits_for_its_receiver),
        SHM_TEST(a_receiver_that_races_the_senders_closing_gets_everything),
        SHM_TEST(a_channel_that_nobody_takes_can_be_removed),
        SHM_TEST(closing_ends_the_other_sides_sleep),
        SHM_TEST(a_forked_child_can_neither_use_nor_close_an_end),
    };
    return RUN_WITH_ACTORS(argv, tests);
}
