/* An end is killed before each of its system calls in turn, and after the last. */
#include "channel/actor.h"

typedef struct scene {
    stow_channel_end end; /* the victim's */
    const char *before, *order;
    int messages;                      /* that the test sends first */
    void (*after)(stow_channel *mine); /* once the victim is dead */
} scene;

static void kill_at_every_call(scene s) {
    int call = 0;
    for (bool is_held = true; is_held; call++) {
        stow_channel *mine = create_end("c", other(s.end), PACKS, STOW_WHILE_USED);
        for (int n = 1; n <= s.messages; n++) assert_ok(send_message(mine, n, 0));
        peer victim = start_actor("c", s.end);
        order(&victim, "%s", s.before);
        is_held = tell_and_hold(&victim, s.order, call);
        if (!is_held) assert_answer(&victim, STOW_OK);
        kill_peer(&victim);
        s.after(mine);
        stow_channel_close(mine);
        assert_leftovers_are_reclaimed();
    }
    assert_true(call > 5);
}

static void sender_died_or_never_came(stow_channel *mine) {
    stow_status status = receive_message(mine, 1, 0);
    if (status == STOW_ERR_PEER_DIED) return;
    assert_refused(status, STOW_ERR_TIMEOUT, "has not attached");
    stow_channel *second = attach_end("c", STOW_SENDER);
    assert_ok(send_message(second, 1, 0));
    assert_ok(receive_message(mine, 1, 0));
    stow_channel_close(second);
}

TEST(a_sender_that_attaches) {
    kill_at_every_call((scene){STOW_SENDER, "move 0", "attach", 0, sender_died_or_never_came});
}

static void receiver_died_or_never_came(stow_channel *mine) {
    stow_status status = send_message(mine, SLOTS + 1, 0);
    if (status == STOW_ERR_PEER_DIED) return;
    assert_refused(status, STOW_ERR_TIMEOUT, "has not attached");
    stow_channel *second = attach_end("c", STOW_RECEIVER);
    assert_ok(receive_message(second, 1, 0));
    stow_channel_close(second);
}

TEST(a_receiver_that_attaches) {
    kill_at_every_call(
        (scene){STOW_RECEIVER, "move 0", "attach", SLOTS, receiver_died_or_never_came});
}

static void pack_is_whole_or_absent(stow_channel *mine) {
    assert_ok(stow_shm_clean(false, NULL, NULL, NULL));
    stow_status status = receive_message(mine, 1, 0);
    if (status == STOW_OK) status = receive_message(mine, 2, 0);
    assert_refused(status, STOW_ERR_PEER_DIED, "the sender has died");
}

TEST(a_sender_of_a_pack) {
    kill_at_every_call((scene){STOW_SENDER, "attach", "move 1", 0, pack_is_whole_or_absent});
}

static void receiver_has_died(stow_channel *mine) {
    stow_status status = send_message(mine, SLOTS + 1, 0);
    if (status == STOW_OK) status = send_message(mine, SLOTS + 2, 0);
    assert_refused(status, STOW_ERR_PEER_DIED, "the receiver has died");
}

TEST(a_receiver_of_a_pack) {
    kill_at_every_call((scene){STOW_RECEIVER, "attach", "move 1", SLOTS, receiver_has_died});
}

static void kill_as_it_closes(bool has_had_receiver) {
    int call = 0;
    for (bool is_held = true; is_held; call++) {
        peer victim = creating_actor("c", STOW_SENDER, PACKS, STOW_WHILE_USED);
        order(&victim, "move 2");
        if (has_had_receiver) assert_ok(try_end("c", STOW_RECEIVER));
        is_held = tell_and_hold(&victim, "close", call);
        kill_peer(&victim);
        if (!has_had_receiver && (!is_held || info_of("c").state == STOW_SHM_LIVE)) {
            stow_channel *mine = attach_end("c", STOW_RECEIVER);
            for (int n = 1; n <= 2; n++) assert_ok(receive_message(mine, n, 0));
            stow_channel_close(mine);
        }
        assert_leftovers_are_reclaimed();
    }
    assert_true(call > 5);
}

TEST(a_last_user_that_closes_with_packs_in_the_channel) {
    kill_as_it_closes(true);
    kill_as_it_closes(false);
}

int main(int argc __attribute__((unused)), char **argv) {
    const struct CMUnitTest tests[] = {
        SHM_TEST(a_sender_that_attaches),
        SHM_TEST(a_receiver_that_attaches),
        SHM_TEST(a_sender_of_a_pack),
        SHM_TEST(a_receiver_of_a_pack),
        SHM_TEST(a_last_user_that_closes_with_packs_in_the_channel),
    };
    return RUN_WITH_ACTORS(argv, tests);
}
