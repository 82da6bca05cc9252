/* The states that an attach tells apart, and when a segment goes. */
#include "shm/puppet.h"

#include <stdio.h>

static void assert_attach_gives(stow_status status, const char *why) {
    assert_refused(try_attaching("a", NULL), status, why, "\"a\"");
    assert_refused(try_attaching("a", WITH(.timeout = 0.002)), status, why, "0.002 seconds");
}

TEST(absent_starting_live_and_owner_dead_are_told_apart) {
    assert_state("a", STOW_SHM_ABSENT);
    assert_attach_gives(STOW_ERR_NOT_FOUND, "no such");
    peer creator = puppet_after("begin a");
    assert_state("a", STOW_SHM_STARTING);
    assert_attach_gives(STOW_ERR_NOT_READY, "ready");
    int64_t mark = command(&creator, "ready").mark;
    stop_peer(&creator);
    assert_state("a", STOW_SHM_LIVE);
    assert_refused(try_creating("a", NULL), STOW_ERR_CONFLICT, "in use");
    assert_int_equal(read_mark("a", NULL), mark);
    kill_peer(&creator);
    assert_state("a", STOW_SHM_OWNER_DEAD);
    assert_attach_gives(STOW_ERR_PEER_DIED, "has died");
    assert_int_equal(read_mark("a", WITH(.salvage = true)), mark);
}

TEST(what_was_never_ready_is_not_salvaged_kept_or_handed_over) {
    for (int lifetime = STOW_WHILE_USED; lifetime <= STOW_UNTIL_REMOVED; lifetime++) {
        peer creator = start_puppet();
        tell(&creator, "begin a %d", lifetime);
        assert_int_equal(hear_answer(&creator).status, STOW_OK);
        kill_peer(&creator);
        assert_refused(try_attaching("a", WITH(.salvage = true)), STOW_ERR_PEER_DIED, "before");
        assert_ok(try_creating("a", WITH(.lifetime = (stow_lifetime)lifetime)));
        assert_int_equal(count_shm_files(), 0);
    }
}

/* The attacher is stepped past several of its attempts in each state. */
enum { CALLS_OF_SEVERAL_LOOKS = 40 };

TEST(a_waiting_attach_outlasts_a_leftover_and_a_slow_creator) {
    peer waiter = start_puppet(), first = puppet_after("begin a");
    kill_peer(&first);
    assert_true(tell_and_hold(&waiter, "attach a 1e30", CALLS_OF_SEVERAL_LOOKS));
    peer second = puppet_after("begin a");
    assert_true(advance_peer(&waiter, CALLS_OF_SEVERAL_LOOKS));
    command(&second, "ready");
    release_peer(&waiter);
    assert_int_equal(hear_answer(&waiter).mark, second.pid);
    finish_peer(&second);
    finish_peer(&waiter);
}

TEST(a_waiting_attach_ends_when_the_creator_that_it_saw_dies_or_gives_up) {
    for (int dies = 0; dies < 2; dies++) {
        peer waiter = start_puppet();
        assert_true(tell_and_hold(&waiter, "attach a 1e30", CALLS_OF_SEVERAL_LOOKS));
        peer creator = puppet_after("begin a");
        assert_true(advance_peer(&waiter, CALLS_OF_SEVERAL_LOOKS));
        (dies ? kill_peer : finish_peer)(&creator);
        release_peer(&waiter);
        assert_int_equal(hear_answer(&waiter).status,
                         dies ? STOW_ERR_PEER_DIED : STOW_ERR_NOT_FOUND);
        finish_peer(&waiter);
    }
    assert_ok(stow_shm_clean(false, NULL, NULL, NULL));
}

TEST(a_timeout_that_has_run_out_already_only_tries) {
    stow_segment *segment = NULL;
    assert_refused(stow_segment_attach("a", WITH(.timeout = -1), &segment), STOW_ERR_NOT_FOUND,
                   "no such");
}

TEST(it_goes_with_its_last_user_whether_that_closes_or_exits) {
    peer creator = puppet_after("create a"), user = puppet_after("attach a");
    int64_t mark = creator.pid;
    finish_peer(&creator);
    assert_int_equal(read_mark("a", NULL), mark);
    assert_refused(try_creating("a", NULL), STOW_ERR_CONFLICT, "in use");
    command(&user, "close");
    assert_int_equal(count_shm_files(), 0);
    command(&user, "begin a 2");
    finish_peer(&user);
}

TEST(writes_are_seen_both_ways) {
    peer creator = puppet_after("create a");
    stow_segment *segment = NULL;
    assert_ok(stow_segment_attach("a", NULL, &segment));
    assert_int_equal(mark_of(stow_segment_data(segment)), creator.pid);
    put_mark(stow_segment_data(segment), -7);
    assert_int_equal(command(&creator, "ready").mark, -7);
    stow_segment_close(segment);
    finish_peer(&creator);
}

TEST(users_outlive_a_killed_creator_and_keep_the_name_until_they_leave) {
    peer creator = puppet_after("create a"), user = puppet_after("attach a");
    int64_t mark = creator.pid;
    kill_peer(&creator);
    assert_state("a", STOW_SHM_OWNER_DEAD);
    assert_refused(try_creating("a", NULL), STOW_ERR_CONFLICT, "in use");
    assert_int_equal(command(&user, "clean").mark, mark);
    assert_int_equal(count_shm_files(), 1);
    finish_peer(&user);
}

TEST(one_whose_last_user_was_killed_is_absent_and_any_creator_reclaims_it) {
    stow_segment *segment = create_marked("a", 1, NULL), *live = create_marked("live", 2, NULL);
    peer user = puppet_after("attach a");
    stow_segment_close(segment);
    kill_peer(&user);
    assert_state("a", STOW_SHM_ABANDONED);
    assert_refused(try_attaching("a", WITH(.salvage = true)), STOW_ERR_NOT_FOUND, "leftover");
    assert_ok(try_creating(NULL, WITH(.space = "another job")));
    assert_state("a", STOW_SHM_ABSENT);
    assert_int_equal(read_mark("live", NULL), 2);
    stow_segment_close(live);
}

TEST(only_its_own_namespace_reclaims_what_can_be_salvaged) {
    peer creator = puppet_after("create a");
    int64_t mark = creator.pid;
    kill_peer(&creator);
    stow_segment *huge = NULL;
    assert_ok(try_creating("b", WITH(.space = "another job")));
    assert_refused(stow_segment_create("b", (int64_t)1 << 57, WITH(.space = "another job"), &huge),
                   STOW_ERR_MEMORY, "\"b\"");
    assert_state("a", STOW_SHM_OWNER_DEAD);
    assert_int_equal(read_mark("a", WITH(.salvage = true)), mark);
    creator = puppet_after("create a");
    kill_peer(&creator);
    assert_ok(try_creating("b", NULL));
    assert_state("a", STOW_SHM_ABSENT);
}

TEST(one_that_is_handed_over_waits_for_one_attach_however_its_creator_ends) {
    void (*const endings[])(peer *) = {finish_peer, kill_peer};
    for (int i = 0; i < COUNT_OF(endings); i++) {
        peer worker = puppet_after("create a 1");
        int64_t mark = worker.pid;
        endings[i](&worker);
        stow_pack *pack = NULL;
        assert_refused(try_creating("a", NULL), STOW_ERR_CONFLICT, "waiting to be taken");
        assert_refused(stow_pack_attach("a", NULL, &pack), STOW_ERR_MISMATCH, "another kind");
        assert_int_equal(info_of("a").lifetime, STOW_UNTIL_TAKEN);
        peer taker = puppet_after("attach a");
        assert_int_equal(info_of("a").lifetime, STOW_WHILE_USED);
        assert_int_equal(read_mark("a", NULL), mark);
        finish_peer(&taker);
        assert_int_equal(count_shm_files(), 0);
    }
}

TEST(one_that_is_kept_outlasts_all_users_until_it_is_removed) {
    peer creator = puppet_after("create a 2");
    int64_t mark = creator.pid;
    kill_peer(&creator);
    for (int i = 0; i < 2; i++) {
        assert_refused(try_creating("a", NULL), STOW_ERR_CONFLICT, "is kept");
        assert_int_equal(read_mark("a", NULL), mark);
    }
    assert_ok(stow_shm_remove("a", NULL));
    assert_refused(stow_shm_remove("a", NULL), STOW_ERR_NOT_FOUND, "\"a\"");
}

TEST(a_user_whose_file_was_deleted_spares_its_successor) {
    peer first = puppet_after("create a");
    assert_system(remove(shm_file("a")) == 0);
    stow_segment *second = create_marked("a", 2, NULL);
    finish_peer(&first);
    assert_int_equal(read_mark("a", NULL), 2);
    stow_segment_close(second);
}

TEST(a_lease_keeps_the_memory_but_not_the_name) {
    int mappings = count_shm_mappings();
    stow_segment *segment = create_marked("a", 5, NULL), *other = create_marked("b", 6, NULL);
    char *data = stow_segment_data(segment);
    stow_lease *first = NULL, *last = NULL, *none = NULL;
    assert_ok(stow_lease_create(data, &first));
    assert_ok(stow_lease_create(data + MARKED_BYTES - 1, &last));
    assert_refused(stow_lease_create(data + MARKED_BYTES, &none), STOW_ERR_ARGUMENT, "no open");
    stow_segment_close(segment);
    stow_segment_close(other);
    assert_int_equal(count_shm_files(), 0);
    assert_refused(stow_lease_create(data, &none), STOW_ERR_ARGUMENT, "no open");
    stow_lease_destroy(none);
    stow_lease_destroy(first);
    assert_ok(try_creating("a", NULL));
    assert_int_equal(mark_of(data), 5);
    stow_lease_destroy(last);
    assert_int_equal(count_shm_mappings(), mappings);
}

TEST(each_handing_over_waits_for_one_more_attach) {
    assert_refused(stow_shm_hand_over("a", NULL), STOW_ERR_NOT_FOUND, "hand over");
    for (int born_handed_over = 0; born_handed_over < 2; born_handed_over++) {
        stow_segment *segment = create_marked("a", 7, born_handed_over ? HANDED_OVER : NULL);
        for (int i = 0; i < 3; i++) assert_ok(stow_shm_hand_over("a", NULL));
        stow_segment_close(segment);
        for (int i = 0; i < 3 + born_handed_over; i++) assert_int_equal(read_mark("a", NULL), 7);
        assert_int_equal(count_shm_files(), 0);
    }
    stow_segment_close(create_marked("a", 8, KEPT));
    assert_ok(stow_shm_hand_over("a", NULL));
    assert_int_equal(read_mark("a", NULL), 8);
    assert_int_equal(info_of("a").lifetime, STOW_UNTIL_REMOVED);
    assert_ok(stow_shm_set_lifetime("a", STOW_UNTIL_TAKEN, NULL));
    assert_ok(stow_shm_hand_over("a", NULL));
    assert_ok(stow_shm_set_lifetime("a", STOW_WHILE_USED, NULL));
    assert_int_equal(count_shm_files(), 0);
}

int main(int argc, char **argv) {
    (void)argc;
    const struct CMUnitTest tests[] = {
        SHM_TEST(absent_starting_live_and_owner_dead_are_told_apart),
        SHM_TEST(what_was_never_ready_is_not_salvaged_kept_or_handed_over),
        SHM_TEST(a_waiting_attach_outlasts_a_leftover_and_a_slow_creator),
        SHM_TEST(a_waiting_attach_ends_when_the_creator_that_it_saw_dies_or_gives_up),
        SHM_TEST(a_timeout_that_has_run_out_already_only_tries),
        SHM_TEST(it_goes_with_its_last_user_whether_that_closes_or_exits),
        SHM_TEST(writes_are_seen_both_ways),
        SHM_TEST(users_outlive_a_killed_creator_and_keep_the_name_until_they_leave),
        SHM_TEST(one_whose_last_user_was_killed_is_absent_and_any_creator_reclaims_it),
        SHM_TEST(only_its_own_namespace_reclaims_what_can_be_salvaged),
        SHM_TEST(one_that_is_handed_over_waits_for_one_attach_however_its_creator_ends),
        SHM_TEST(one_that_is_kept_outlasts_all_users_until_it_is_removed),
        SHM_TEST(a_user_whose_file_was_deleted_spares_its_successor),
        SHM_TEST(a_lease_keeps_the_memory_but_not_the_name),
        SHM_TEST(each_handing_over_waits_for_one_more_attach),
    };
    return RUN_WITH_PUPPETS(argv, tests);
}
