/* Handing packs over. */
#include "channel/actor.h"
#include "shm/pack_model.h"
#include "support/random.h"

#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { RANDOM_PACKS = 100 };

static stow_pack *receive_pack(stow_channel *channel) {
    stow_pack *pack = NULL;
    assert_ok(stow_channel_receive_pack(channel, STOW_FOREVER, &pack));
    return pack;
}

static void random_sender(char **words) {
    stow_channel *channel = attach_end(words[0], STOW_SENDER);
    for (int n = 0; n < RANDOM_PACKS; n++) {
        random_seed((uint64_t)n);
        pack_model model = random_pack_model(0);
        stow_pack *pack = pack_of(&model, "same-name", NULL);
        assert_ok(stow_channel_send_pack(channel, pack, STOW_FOREVER));
        stow_pack_close(pack);
        free_pack_model(&model);
    }
    stow_channel_close(channel);
}

TEST(packs_come_in_order_and_outlive_their_channel_and_sender) {
    stow_channel *mine = create_end("c", STOW_RECEIVER, PACKS, STOW_WHILE_USED);
    peer sender = start_peer("random_sender c");
    stow_pack *packs[RANDOM_PACKS];
    for (int n = 0; n < RANDOM_PACKS; n++) packs[n] = receive_pack(mine);
    finish_peer(&sender);
    assert_int_equal(move_until(mine, STOW_RECEIVER, 1, STOW_ERR_CLOSED), 0);
    stow_channel_close(mine);
    assert_ok(stow_shm_clean(true, NULL, NULL, NULL));
    assert_int_equal(count_shm_files(), RANDOM_PACKS);
    for (int n = 0; n < RANDOM_PACKS; n++) {
        random_seed((uint64_t)n);
        pack_model model = random_pack_model(0);
        assert_pack_holds(packs[n], &model);
        free_pack_model(&model);
        stow_pack_close(packs[n]);
    }
}

/* Marks a pack with its number, and sends it on. */
static void relay(char **words) {
    stow_channel *in = attach_end(words[0], STOW_RECEIVER),
                 *out = attach_end(words[1], STOW_SENDER);
    stow_pack *pack = NULL;
    for (int n = 1; stow_channel_receive_pack(in, STOW_FOREVER, &pack) == STOW_OK; n++) {
        put_mark(view_in(pack, "row", 0).data, n);
        assert_ok(stow_channel_send_pack(out, pack, STOW_FOREVER));
        stow_pack_close(pack);
    }
    stow_channel_close(in);
    stow_channel_close(out);
}

TEST(a_pack_is_not_copied_and_can_be_sent_again) {
    stow_channel *out = create_end("there", STOW_SENDER, PACKS, STOW_WHILE_USED);
    stow_channel *in = create_end("back", STOW_RECEIVER, PACKS, STOW_WHILE_USED);
    stow_pack *pack = marked_pack(-1, NULL);
    peer p = start_peer("relay there back");
    for (int n = 1; n <= 2 * SLOTS; n++) {
        assert_ok(stow_channel_send_pack(out, pack, STOW_FOREVER));
        assert_ok(receive_message(in, n, STOW_FOREVER));
        assert_int_equal(mark_of(view_in(pack, "row", 0).data), n);
    }
    stow_channel_close(out);
    finish_peer(&p);
    stow_channel_close(in);
    assert_int_equal(count_shm_files(), 1);
    stow_pack_close(pack);
}

TEST(a_killed_senders_pack_can_be_attached_by_its_new_name) {
    stow_channel *mine = create_end("c", STOW_RECEIVER, PACKS, STOW_WHILE_USED);
    peer sender = start_peer("keeping_sender c");
    stow_pack *pack = receive_pack(mine), *again = NULL;
    kill_peer(&sender);
    assert_ok(try_creating(NULL, NULL));
    assert_ok(stow_pack_attach(stow_pack_name(pack), NULL, &again));
    assert_int_equal(mark_of(view_in(again, "row", 0).data), 1);
    stow_pack_close(again);
    stow_pack_close(pack);
    stow_channel_close(mine);
    assert_leftovers_are_reclaimed();
}

static void keeping_sender(char **words) {
    assert_ok(stow_channel_send_pack(attach_end(words[0], STOW_SENDER), marked_pack(1, NULL), 0));
    hear(&parent);
}

TEST(packs_that_nobody_received_go_with_the_channel) {
    for (int closes = 0; closes < 2; closes++) {
        stow_channel *mine = create_end("c", STOW_SENDER, PACKS, STOW_WHILE_USED);
        peer receiver = attached_actor("c", STOW_RECEIVER);
        for (int n = 1; n <= SLOTS; n++) assert_ok(send_message(mine, n, 0));
        order(&receiver, "move 1");
        assert_ok(send_message(mine, SLOTS + 1, 0));
        if (closes) order(&receiver, "close");
        finish_peer(&receiver);
        assert_refused(send_message(mine, 1, 0), closes ? STOW_ERR_CLOSED : STOW_ERR_PEER_DIED,
                       "receiver");
        stow_channel_close(mine);
        assert_int_equal(count_shm_files(), 0);
    }
}

TEST(a_kept_pack_stays_under_its_own_name_only) {
    stow_channel *mine = create_end("c", STOW_SENDER, PACKS, STOW_WHILE_USED);
    stow_pack *pack = marked_pack(1, KEPT);
    stow_shm_info info = info_of(stow_pack_name(pack));
    for (int n = 0; n < 2; n++) assert_ok(stow_channel_send_pack(mine, pack, 0));
    stow_pack_close(pack);
    peer receiver = attached_actor("c", STOW_RECEIVER);
    order(&receiver, "move 1");
    finish_peer(&receiver);
    stow_channel_close(mine);
    assert_int_equal(count_shm_files(), 1);
    assert_state(info.name, STOW_SHM_LIVE);
    assert_ok(stow_shm_remove(info.name, NULL));
}

TEST(a_pack_is_kept_under_one_name_at_a_time) {
    stow_channel *mine = create_end("c", STOW_RECEIVER, PACKS, STOW_WHILE_USED);
    stow_channel *in = attach_end("c", STOW_SENDER);
    stow_pack *sent = marked_pack(1, KEPT);
    assert_ok(stow_channel_send_pack(in, sent, 0));
    stow_pack *received = receive_pack(mine);
    const stow_shm_info second = info_of(stow_pack_name(received));
    assert_refused(stow_shm_set_lifetime(second.name, STOW_UNTIL_REMOVED, NULL), STOW_ERR_CONFLICT,
                   "under another name", second.name);
    assert_refused(stow_shm_hand_over(second.name, NULL), STOW_ERR_CONFLICT, "under another name");
    assert_ok(stow_shm_set_lifetime(stow_pack_name(sent), STOW_WHILE_USED, NULL));
    assert_ok(stow_shm_set_lifetime(second.name, STOW_UNTIL_REMOVED, NULL));
    stow_pack_close(sent);
    stow_pack_close(received);
    stow_channel_close(in);
    stow_channel_close(mine);
    assert_state(second.name, STOW_SHM_LIVE);
    assert_ok(stow_shm_remove(second.name, NULL));
}

TEST(sending_takes_a_pack_that_was_handed_over) {
    stow_channel *mine = create_end("c", STOW_SENDER, PACKS, STOW_WHILE_USED);
    peer receiver = attached_actor("c", STOW_RECEIVER);
    stow_pack *pack = marked_pack(1, HANDED_OVER);
    assert_ok(stow_channel_send_pack(mine, pack, 0));
    stow_pack_close(pack);
    order(&receiver, "move 1");
    assert_int_equal(count_shm_files(), 1);
    finish_peer(&receiver);
    stow_channel_close(mine);
}

/* A system call reports what would otherwise be a SIGSEGV. */
static bool can_be_written(void *data) { return syscall(SYS_getrandom, data, 1, 0) == 1; }

TEST(a_receiver_can_have_its_packs_read_only) {
    for (int read_only = 0; read_only < 2; read_only++) {
        peer sender = creating_actor("c", STOW_SENDER, PACKS, STOW_WHILE_USED);
        stow_channel *mine = NULL;
        assert_ok(stow_channel_attach("c", STOW_RECEIVER, WITH(.read_only = read_only), &mine));
        order(&sender, "move 1");
        stow_pack *pack = receive_pack(mine);
        assert_int_equal(can_be_written(view_in(pack, "row", 0).data), !read_only);
        finish_peer(&sender);
        stow_pack_close(pack);
        stow_channel_close(mine);
    }
}

TEST(a_damaged_pack_is_passed_over) {
    stow_channel *out = create_end("c", STOW_SENDER, PACKS, STOW_WHILE_USED);
    stow_pack *pack = marked_pack(1, NULL);
    assert_ok(stow_channel_send_pack(out, pack, 0));
    assert_ok(send_message(out, 2, 0));
    FILE *file = fopen(shm_file(stow_pack_name(pack)), "r+e");
    stow_pack_close(pack);
    assert_system(file && ftruncate(fileno(file), 1000) == 0 && fclose(file) == 0);
    stow_channel *in = attach_end("c", STOW_RECEIVER);
    assert_refused(receive_message(in, 1, 0), STOW_ERR_DAMAGED, "the pack");
    assert_ok(receive_message(in, 2, 0));
    stow_channel_close(in);
    stow_channel_close(out);
}

TEST(only_ready_packs_with_a_segment_can_be_sent) {
    stow_channel *mine = create_end("c", STOW_SENDER, PACKS, STOW_WHILE_USED);
    stow_pack *pack = NULL, *loaded = NULL;
    assert_refused(stow_channel_send_pack(mine, NULL, 0), STOW_ERR_ARGUMENT, "NULL");
    assert_ok(stow_pack_lay_out(NULL, 0, NULL, NULL, &pack));
    assert_refused(stow_channel_send_pack(mine, pack, 0), STOW_ERR_STATE, "not ready");
    assert_ok(stow_pack_ready(pack));
    assert_ok(stow_pack_load(pack, NULL, &loaded));
    assert_refused(stow_channel_send_pack(mine, loaded, 0), STOW_ERR_ARGUMENT, "loaded");
    stow_channel *in = attach_end("c", STOW_RECEIVER);
    assert_int_equal(receive_message(in, 1, 0), STOW_ERR_TIMEOUT);
    stow_pack_close(loaded);
    stow_pack_close(pack);
    stow_channel_close(in);
    stow_channel_close(mine);
}

int main(int argc __attribute__((unused)), char **argv) {
    static const peer_role roles[] = {ROLE(actor), ROLE(random_sender), ROLE(relay),
                                      ROLE(keeping_sender)};
    PLAY_ROLE_IF_PEER(argv, roles);
    const struct CMUnitTest tests[] = {
        SHM_TEST(a_pack_is_not_copied_and_can_be_sent_again),
        SHM_TEST(a_killed_senders_pack_can_be_attached_by_its_new_name),
        SHM_TEST(packs_that_nobody_received_go_with_the_channel),
        SHM_TEST(a_kept_pack_stays_under_its_own_name_only),
        SHM_TEST(a_pack_is_kept_under_one_name_at_a_time),
        SHM_TEST(sending_takes_a_pack_that_was_handed_over),
        SHM_TEST(a_receiver_can_have_its_packs_read_only),
        SHM_TEST(a_damaged_pack_is_passed_over),
        SHM_TEST(only_ready_packs_with_a_segment_can_be_sent),
        SHM_TEST(packs_come_in_order_and_outlive_their_channel_and_sender),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
