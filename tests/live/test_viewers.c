/* This process is the simulation, and nothing that its viewers do may hold it up. */
#include "live/fixture.h"

#include <sys/mman.h>
#include <unistd.h>

static void assert_is_served(simulation *s, peer *viewer) {
    assert_asked(viewer, "look 0", WAITING);
    advance(s, 2);
    assert_asked(viewer, "look 0", s->step - 1);
}

TEST(eight_viewers_get_their_own_steps_and_a_ninth_must_wait_for_a_place) {
    simulation s = start_simulation(NULL);
    peer viewers[STOW_MAX_VIEWERS];
    for (int i = 0; i < STOW_MAX_VIEWERS; i++) {
        viewers[i] = player_after("attach");
        assert_asked(&viewers[i], "look 0", WAITING);
        advance(&s, i % 2);
    }
    assert_refused(try_viewing("u"), STOW_ERR_CONFLICT, "8 viewers");
    for (int i = 0; i < STOW_MAX_VIEWERS; i++) assert_asked(&viewers[i], "look 0", 1 + i / 2);
    for (int i = 0; i < STOW_MAX_VIEWERS; i++) {
        assert_asked(&viewers[i], "look 0", WAITING);
        (i % 2 ? kill_peer : finish_peer)(&viewers[i]);
        viewers[i] = player_after("attach");
        assert_is_served(&s, &viewers[i]);
    }
    for (int i = 0; i < STOW_MAX_VIEWERS; i++) finish_peer(&viewers[i]);
    end_simulation(&s);
}

/* The array's pages cannot be read meanwhile. */
TEST(nothing_is_copied_unless_a_viewer_asks_and_then_only_once) {
    enum { CELLS = 1 << 20 };
    int64_t page = sysconf(_SC_PAGESIZE);
    stow_spec spec = {.dtype = STOW_U8, .ndim = 1, .shape = {CELLS}, .alignment = page};
    simulation s = {.array = create_array(NULL, spec)};
    assert_ok(stow_publisher_create(s.array, "u", NULL, &s.publisher));
    assert_true(info_of("u").bytes < 16384);
    void *cells = stow_array_local(s.array).data;
    peer idle = player_after("attach"), stopped = player_after("attach");
    assert_asked(&stopped, "look 0", WAITING);
    stop_peer(&stopped);
    assert_ok(stow_publisher_offer(s.publisher, 0));
    assert_system(mprotect(cells, CELLS, PROT_NONE) == 0);
    for (int step = 1; step < 1000; step++) assert_ok(stow_publisher_offer(s.publisher, step));
    assert_system(mprotect(cells, CELLS, PROT_READ | PROT_WRITE) == 0);
    kill_peer(&stopped);
    finish_peer(&idle);
    end_simulation(&s);
}

TEST(a_stopped_viewer_keeps_its_snapshot_but_not_the_name) {
    simulation s = start_simulation(NULL);
    peer viewer = player_after("attach");
    advance(&s, 4);
    assert_asked(&viewer, "look 0", WAITING);
    stop_peer(&viewer);
    advance(&s, 1000);
    end_simulation(&s);
    s = start_simulation(NULL);
    continue_peer(&viewer);
    assert_asked(&viewer, "look 0", 5);
    assert_asked(&viewer, "look 0", -STOW_ERR_CLOSED);
    assert_asked(&viewer, "close", 0);
    assert_asked(&viewer, "attach", STOW_OK);
    assert_is_served(&s, &viewer);
    finish_peer(&viewer);
    end_simulation(&s);
}

TEST(a_killed_viewers_snapshot_goes_with_the_simulation) {
    for (int steps = 0; steps < 2; steps++) {
        simulation s = start_simulation(NULL);
        peer idle = player_after("attach"), asking = player_after("attach");
        assert_asked(&asking, "look 0", WAITING);
        kill_peer(&idle);
        kill_peer(&asking);
        advance(&s, steps);
        assert_int_equal(count_shm_files(), 3 - steps);
        end_simulation(&s);
        assert_int_equal(count_shm_files(), 0);
    }
}

static void remove_snapshot(void *unused, const stow_shm_info *info) {
    (void)unused;
    if (info->kind == STOW_SHM_SNAPSHOT) assert_system(unlink(shm_file(info->name)) == 0);
}

TEST(a_deleted_snapshot_is_an_error_for_its_viewer_only) {
    simulation s = start_simulation(NULL);
    peer viewer = player_after("attach");
    assert_ok(stow_shm_list(NULL, remove_snapshot, NULL));
    assert_asked(&viewer, "look 0", WAITING);
    advance(&s, 1);
    assert_asked(&viewer, "look 0", -STOW_ERR_IO);
    finish_peer(&viewer);
    end_simulation(&s);
}

/* It is held before each of its system calls in turn, and then killed. */
static void hinder_at_every_call(const char *before, const char *order) {
    peer bystander = start_player();
    int call = 0;
    for (bool is_held = true; is_held; call++) {
        simulation s = start_simulation(NULL);
        assert_asked(&bystander, "attach", STOW_OK);
        peer victim = player_after(before);
        if (strcmp(order, "close") == 0) assert_asked(&victim, "look 0", WAITING);
        is_held = tell_and_hold(&victim, order, call);
        assert_is_served(&s, &bystander);
        kill_peer(&victim);
        assert_is_served(&s, &bystander);
        assert_asked(&bystander, "close", 0);
        end_simulation(&s);
        assert_ok(try_creating(NULL, NULL));
        assert_int_equal(count_shm_files(), 0);
    }
    assert_true(call > 1);
    finish_peer(&bystander);
}

TEST(a_viewer_is_stopped_and_killed_as_it_attaches) { hinder_at_every_call("close", "attach"); }
TEST(a_viewer_is_stopped_and_killed_as_it_asks) { hinder_at_every_call("attach", "look 0"); }
TEST(a_viewer_is_stopped_and_killed_as_it_closes) { hinder_at_every_call("attach", "close"); }

int main(int argc __attribute__((unused)), char **argv) {
    play_role_if_peer(argv, &(peer_role)ROLE(player), 1);
    const struct CMUnitTest tests[] = {
        SHM_TEST(eight_viewers_get_their_own_steps_and_a_ninth_must_wait_for_a_place),
        SHM_TEST(nothing_is_copied_unless_a_viewer_asks_and_then_only_once),
        SHM_TEST(a_stopped_viewer_keeps_its_snapshot_but_not_the_name),
        SHM_TEST(a_killed_viewers_snapshot_goes_with_the_simulation),
        SHM_TEST(a_deleted_snapshot_is_an_error_for_its_viewer_only),
        SHM_TEST(a_viewer_is_stopped_and_killed_as_it_attaches),
        SHM_TEST(a_viewer_is_stopped_and_killed_as_it_asks),
        SHM_TEST(a_viewer_is_stopped_and_killed_as_it_closes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
