/* A process is killed before each of its system calls in turn, and after the last. */
#include "shm/puppet.h"

typedef struct scene {
    const char *order;
    void (*before)(peer *victim); /* may be NULL */
    void (*after)(int64_t victims_mark);
} scene;

static void kill_at_every_call(scene s) {
    int call = 0;
    for (bool is_held = true; is_held; call++) {
        peer victim = start_puppet();
        int64_t mark = victim.pid;
        if (s.before) s.before(&victim);
        is_held = tell_and_hold(&victim, s.order, call);
        if (!is_held) assert_int_equal(hear_answer(&victim).status, STOW_OK);
        stow_shm_info info = info_of("a");
        assert_false(info.state == STOW_SHM_OWNER_DEAD && info.creator == mark);
        assert_int_not_equal(info.state, STOW_SHM_UNREADABLE);
        kill_peer(&victim);
        s.after(mark);
        assert_ok(try_creating(call % 2 ? "a" : "b", NULL));
        assert_that(count_shm_files() == 0, "a kill before call %d leaves a file for good", call);
    }
    assert_true(call > 5);
}

static void cannot_be_attached(int64_t mark) {
    (void)mark;
    stow_status status = try_attaching("a", NULL);
    assert_true(status == STOW_ERR_NOT_FOUND || status == STOW_ERR_PEER_DIED);
}

static void is_whole_or_gone(int64_t mark) {
    if (info_of("a").state != STOW_SHM_LIVE) {
        cannot_be_attached(mark);
        return;
    }
    stow_segment *segment = NULL;
    assert_ok(stow_segment_attach("a", NULL, &segment));
    assert_int_equal(mark_of(stow_segment_data(segment)), info_of("a").creator);
    assert_ok(stow_shm_remove("a", NULL));
    stow_segment_close(segment);
}

static void leave_leftover(peer *victim) {
    (void)victim;
    image leftover = image_of_leftover("a");
    write_image("a", &leftover);
}

TEST(a_creator_that_first_reclaims_a_leftover) {
    kill_at_every_call((scene){"create a", leave_leftover, cannot_be_attached});
}

TEST(a_creator_of_one_to_be_kept) {
    kill_at_every_call((scene){"create a 2", NULL, is_whole_or_gone});
}

static stow_segment *mine;

static void create_mine(peer *victim) {
    (void)victim;
    mine = create_marked("a", 1, NULL);
}

static void mine_is_unharmed(int64_t mark) {
    (void)mark;
    assert_int_equal(read_mark("a", NULL), 1);
    stow_segment_close(mine);
    assert_int_equal(count_shm_files(), 0);
}

TEST(an_attacher) { kill_at_every_call((scene){"attach a", create_mine, mine_is_unharmed}); }

static void hand_over(peer *victim) {
    stow_segment_close(create_marked("a", 1, HANDED_OVER));
    (void)victim;
}

static void is_taken_or_still_waits(int64_t mark) {
    if (info_of("a").lifetime == STOW_UNTIL_TAKEN) assert_int_equal(read_mark("a", NULL), 1);
    cannot_be_attached(mark);
}

TEST(a_taker) { kill_at_every_call((scene){"attach a", hand_over, is_taken_or_still_waits}); }

static void let_it_create(peer *victim) { command(victim, "create a"); }

static void leave_it_the_last_user(peer *victim) {
    hand_over(victim);
    command(victim, "attach a");
}

TEST(a_creator_that_closes) {
    kill_at_every_call((scene){"close", let_it_create, cannot_be_attached});
}

TEST(a_last_user_that_closes) {
    kill_at_every_call((scene){"close", leave_it_the_last_user, cannot_be_attached});
}

int main(int argc, char **argv) {
    (void)argc;
    const struct CMUnitTest tests[] = {
        SHM_TEST(a_creator_that_first_reclaims_a_leftover),
        SHM_TEST(a_creator_of_one_to_be_kept),
        SHM_TEST(an_attacher),
        SHM_TEST(a_taker),
        SHM_TEST(a_creator_that_closes),
        SHM_TEST(a_last_user_that_closes),
    };
    return RUN_WITH_PUPPETS(argv, tests);
}
