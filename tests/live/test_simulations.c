/* This process is the viewer, of simulations that stop, withdraw and die. */
#include "live/fixture.h"

#include <limits.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static stow_viewer *asking_viewer(void) {
    stow_viewer *viewer = attach_viewer("u");
    assert_refused(look(viewer, 0, NULL), STOW_ERR_TIMEOUT, "\"u\"", "no step");
    return viewer;
}

TEST(a_stopped_simulation_is_waited_for) {
    peer simulator = player_after("publish");
    stop_peer(&simulator);
    stow_viewer *viewer = asking_viewer();
    tell(&simulator, "advance 5");
    assert_refused(look(viewer, 0.02, NULL), STOW_ERR_TIMEOUT, "0.02 seconds");
    continue_peer(&simulator);
    int64_t step = 0;
    assert_ok(look(viewer, STOW_FOREVER, &step));
    assert_int_equal(step, 1);
    assert_int_equal(hear_number(&simulator), 0);
    finish_peer(&simulator);
    stow_viewer_close(viewer);
}

TEST(withdrawing_closes_it_but_what_was_copied_is_still_given) {
    peer simulator = player_after("publish");
    stow_viewer *served = asking_viewer();
    assert_asked(&simulator, "advance 1", 0);
    stow_viewer *late = asking_viewer();
    tell(&simulator, "withdraw");
    assert_refused(look(late, STOW_FOREVER, NULL), STOW_ERR_CLOSED, "stopped publishing");
    assert_int_equal(hear_number(&simulator), 0);
    assert_refused(try_viewing("u"), STOW_ERR_NOT_FOUND, "\"u\"");
    assert_ok(look(served, 0, NULL));
    assert_refused(look(served, STOW_FOREVER, NULL), STOW_ERR_CLOSED, "stopped publishing");
    stow_viewer_close(served);
    stow_viewer_close(late);
    assert_int_equal(count_shm_files(), 0);
    finish_peer(&simulator);
}

TEST(a_simulation_is_killed_or_exits_without_withdrawing) {
    for (int is_killed = 0; is_killed < 2; is_killed++) {
        peer simulator = player_after("publish");
        stow_viewer *idle = attach_viewer("u"), *asking = asking_viewer();
        (is_killed ? kill_peer : finish_peer)(&simulator);
        assert_refused(try_viewing("u"), is_killed ? STOW_ERR_PEER_DIED : STOW_ERR_NOT_FOUND,
                       "\"u\"");
        simulator = player_after("publish"); /* which the old viewers do not see */
        assert_asked(&simulator, "advance 3", 0);
        assert_refused(look(idle, STOW_FOREVER, NULL), STOW_ERR_PEER_DIED, "rank 0 has died");
        assert_refused(look(asking, STOW_FOREVER, NULL), STOW_ERR_PEER_DIED, "rank 0 has died");
        stow_viewer_close(idle);
        stow_viewer_close(asking);
        assert_ok(try_viewing("u"));
        finish_peer(&simulator);
    }
}

TEST(a_simulation_is_killed_before_each_system_call_of_an_offer) {
    int snapshots = 0, deaths = 0;
    for (bool is_held = true; is_held;) {
        peer simulator = player_after("publish");
        stow_viewer *viewer = asking_viewer();
        is_held = tell_and_hold(&simulator, "advance 1", snapshots + deaths);
        kill_peer(&simulator);
        stow_status status = look(viewer, STOW_FOREVER, NULL);
        if (status != STOW_OK) assert_refused(status, STOW_ERR_PEER_DIED, "has died");
        ++*(status == STOW_OK ? &snapshots : &deaths);
        stow_viewer_close(viewer);
        assert_int_equal(count_shm_files(), 0);
    }
    assert_true(snapshots > 0 && deaths > 0);
}

/* The simulation is held within an offer that is past the first viewer's turn. */
TEST(a_request_that_comes_too_late_is_made_again) {
    peer simulator = player_after("publish");
    stow_viewer *late = attach_viewer("u"), *served = asking_viewer();
    assert_true(tell_and_hold(&simulator, "advance 1", 0));
    assert_int_equal(look(late, 0, NULL), STOW_ERR_TIMEOUT);
    release_peer(&simulator);
    assert_int_equal(hear_number(&simulator), 0);
    assert_int_equal(look(late, 0, NULL), STOW_ERR_TIMEOUT);
    assert_asked(&simulator, "advance 10", 0);
    assert_ok(look(late, 0, NULL));
    stow_viewer_close(late);
    stow_viewer_close(served);
    finish_peer(&simulator);
}

static void job(char **words) {
    (void)words;
    char self[PATH_MAX] = "", *launch = getenv("STOW_TEST_LAUNCH");
    assert_system(launch && readlink("/proc/self/exe", self, sizeof self - 1) > 0);
    setenv("OMPI_MCA_orte_execute_quiet", "1", 1);
    execl(launch, launch, "2", "1", self, "--peer", "rank", NULL);
    fail_msg("cannot run %s", launch);
}

/* The ranks never wait for each other, so one goes on when the other has died. */
static void rank(char **words) {
    (void)words;
    alarm(240); /* should the test fail before it has killed this */
    MPI_Init(NULL, NULL);
    world = form_crew(0, (stow_team_options){0});
    simulation s = start_simulation(world.team);
    if (is_last()) tell(&parent, "%d\n%d", getpid(), getppid());
    for (;; usleep(1000)) advance(&s, 1);
}

/* The ranks' parent is stopped, or it would end the other rank too. With MPICH it is a proxy of the
 * launcher. */
TEST(one_rank_of_a_job_is_killed) {
    if (!getenv("STOW_TEST_LAUNCH")) skip();
    peer launcher = start_peer("job");
    const pid_t last_rank = (pid_t)hear_number(&launcher);
    const pid_t its_parent = (pid_t)hear_number(&launcher);
    stow_viewer *viewer = attach_viewer("u");
    assert_ok(look(viewer, STOW_FOREVER, NULL));
    assert_system(its_parent > 1 && kill(its_parent, SIGSTOP) == 0);
    assert_system(last_rank > 1 && kill(last_rank, SIGKILL) == 0);
    stow_status status;
    while ((status = look(viewer, STOW_FOREVER, NULL)) == STOW_OK) continue;
    assert_system(kill(its_parent, SIGCONT) == 0);
    assert_refused(status, STOW_ERR_PEER_DIED, "rank 1 has died");
    assert_int_not_equal(wait_for_peer(&launcher), 0);
    while (info_of("u").is_in_use) usleep(1000);
    stow_viewer_close(viewer);
}

TEST(wrong_calls_are_refused) {
    assert_refused(try_viewing("u"), STOW_ERR_NOT_FOUND, "\"u\"");
    simulation s = start_simulation(NULL);
    stow_segment *plain = create_marked("plain", 1, NULL);
    assert_refused(try_viewing("plain"), STOW_ERR_MISMATCH, "another kind");
    stow_segment_close(plain);
    stow_viewer *viewer = asking_viewer();
    stow_view one = {&(int64_t){0}, STOW_I64, 1, 8, .shape = {1}, .strides = {8}}, tile;
    stow_box first = {.hi = {1}}, beyond = {{MARKED_WORDS}, {MARKED_WORDS + 1}};
    assert_refused(stow_viewer_read(viewer, &first, &one), STOW_ERR_STATE, "no snapshot");
    advance(&s, 1);
    assert_refused(look(viewer, NAN, NULL), STOW_ERR_ARGUMENT, "NaN");
    assert_ok(stow_viewer_snapshot(viewer, 0, NULL));
    assert_refused(stow_viewer_read(viewer, NULL, &one), STOW_ERR_MISMATCH, "1500");
    assert_refused(stow_viewer_read(viewer, &beyond, &one), STOW_ERR_ARGUMENT, "1501");
    assert_refused(stow_viewer_tile(viewer, 1, &tile), STOW_ERR_ARGUMENT, "no tile 1");
    assert_refused(stow_viewer_tile(viewer, -1, &tile), STOW_ERR_ARGUMENT, "no tile -1");
    assert_refused(stow_viewer_snapshot(NULL, 0, NULL), STOW_ERR_ARGUMENT, "NULL");
    assert_refused(stow_publisher_offer(NULL, 0), STOW_ERR_ARGUMENT, "NULL");
    assert_int_equal(look(viewer, 0, NULL), STOW_ERR_TIMEOUT);
    assert_refused(stow_viewer_read(viewer, &first, &one), STOW_ERR_STATE, "no snapshot");
    stow_array_destroy(s.array);
    assert_refused(stow_publisher_offer(s.publisher, 2), STOW_ERR_STATE, "destroyed");
    stow_publisher_destroy(s.publisher);
    stow_viewer_close(viewer);
}

int main(int argc __attribute__((unused)), char **argv) {
    static const peer_role roles[] = {ROLE(player), ROLE(job), ROLE(rank)};
    PLAY_ROLE_IF_PEER(argv, roles);
    const struct CMUnitTest tests[] = {
        SHM_TEST(a_stopped_simulation_is_waited_for),
        SHM_TEST(withdrawing_closes_it_but_what_was_copied_is_still_given),
        SHM_TEST(a_simulation_is_killed_or_exits_without_withdrawing),
        SHM_TEST(a_simulation_is_killed_before_each_system_call_of_an_offer),
        SHM_TEST(a_request_that_comes_too_late_is_made_again),
        SHM_TEST(one_rank_of_a_job_is_killed),
        SHM_TEST(wrong_calls_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
