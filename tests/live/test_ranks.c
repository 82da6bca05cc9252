/* What needs several ranks. The last of them starts the viewers. */
#include "live/fixture.h"

static peer viewer;

static simulation start_watched_simulation(void) {
    make_host_directories();
    simulation s = start_simulation(world.team);
    if (is_last()) viewer = player_after("attach");
    return s;
}

static void end_watched_simulation(simulation *s) {
    end_simulation(s);
    if (is_last()) finish_peer(&viewer);
    end_host_directories();
}

/* No rank does anything meanwhile. */
static void assert_viewer_gets(int64_t answer) {
    MPI_Barrier(world.comm);
    if (is_last()) assert_asked(&viewer, "look 0", answer);
    MPI_Barrier(world.comm);
}

TEST(a_snapshot_waits_for_the_slowest_rank_but_no_rank_does) {
    simulation s = start_watched_simulation();
    advance(&s, world.rank == 1 ? 10 : 2);
    assert_viewer_gets(WAITING);
    if (world.rank > 0) advance(&s, 100 - s.step);
    assert_viewer_gets(WAITING);
    advance(&s, 100 - s.step);
    assert_viewer_gets(11);
    end_watched_simulation(&s);
}

TEST(ranks_that_disagree_on_the_step_give_no_snapshot) {
    simulation s = start_watched_simulation();
    assert_viewer_gets(WAITING);
    assert_ok(stow_publisher_offer(s.publisher, is_last()));
    assert_viewer_gets(-STOW_ERR_MISMATCH);
    assert_viewer_gets(WAITING);
    advance(&s, 1);
    assert_viewer_gets(1);
    end_watched_simulation(&s);
}

TEST(one_rank_that_withdraws_ends_the_wait) {
    simulation s = start_watched_simulation();
    assert_viewer_gets(WAITING);
    if (world.rank == 1) {
        stow_publisher_destroy(s.publisher);
        s.publisher = NULL;
    } else {
        advance(&s, 1);
    }
    assert_viewer_gets(-STOW_ERR_CLOSED);
    end_watched_simulation(&s);
}

TEST(the_name_follows_the_handle_through_a_swap) {
    simulation s = start_watched_simulation();
    stow_array *next = NULL;
    assert_ok(stow_array_like(s.array, &next));
    for (int64_t step = 1; step <= 3; step++) {
        assert_viewer_gets(WAITING);
        assert_ok(stow_fill(next, stow_array_spec(next)->dtype, &step));
        assert_ok(stow_array_swap(s.array, next));
        assert_ok(stow_publisher_offer(s.publisher, step));
        assert_viewer_gets(step);
    }
    stow_array_destroy(next);
    end_watched_simulation(&s);
}

TEST(a_name_can_be_published_again_at_once) {
    simulation s = start_watched_simulation();
    for (int run = 0; run < 30; run++) {
        stow_publisher_destroy(s.publisher);
        assert_ok(stow_publisher_create(s.array, "u", NULL, &s.publisher));
    }
    assert_viewer_gets(-STOW_ERR_CLOSED);
    end_watched_simulation(&s);
}

static stow_status publishing_refused(stow_array *array, const char *name,
                                      const stow_shm_options *options) {
    stow_publisher *publisher = (stow_publisher *)&publisher;
    stow_status status = stow_publisher_create(array, name, options, &publisher);
    assert_null(publisher);
    return status;
}

TEST(a_refusal_reaches_every_rank) {
    simulation s = start_watched_simulation();
    stow_array *a = s.array,
               *ragged =
                   create_array(world.team, (stow_spec){.dtype = STOW_I64,
                                                        .ndim = 1,
                                                        .splay = {STOW_SPLAY_RAGGED, .rows = 2}});
    assert_refused(publishing_refused(ragged, "v", NULL), STOW_ERR_UNSUPPORTED, "ragged");
    assert_refused(publishing_refused(a, "u", NULL), STOW_ERR_CONFLICT, "\"u\"");
    assert_refused(publishing_refused(a, is_last() ? "v" : "w", NULL), STOW_ERR_MISMATCH, "name");
    assert_refused(publishing_refused(a, is_last() ? "a/b" : "v", NULL), STOW_ERR_ARGUMENT, "/");
    assert_refused(publishing_refused(a, "v", WITH(.space = is_last() ? "other" : "")),
                   STOW_ERR_NOT_FOUND, "\"v\"");
    stow_array_destroy(ragged);
    assert_viewer_gets(WAITING);
    advance(&s, 1);
    assert_viewer_gets(1);
    end_watched_simulation(&s);
}

int main(int argc __attribute__((unused)), char **argv) {
    play_role_if_peer(argv, &(peer_role)ROLE(player), 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_snapshot_waits_for_the_slowest_rank_but_no_rank_does),
        cmocka_unit_test(ranks_that_disagree_on_the_step_give_no_snapshot),
        cmocka_unit_test(one_rank_that_withdraws_ends_the_wait),
        cmocka_unit_test(the_name_follows_the_handle_through_a_swap),
        cmocka_unit_test(a_name_can_be_published_again_at_once),
        cmocka_unit_test(a_refusal_reaches_every_rank),
    };
    return RUN_ON_ALL_RANKS(tests);
}
