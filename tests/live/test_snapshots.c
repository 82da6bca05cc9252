/* A viewer outside the job watches ranks that drift apart. Each has one cell. */
#include "live/fixture.h"

#include <poll.h>

enum { RANKS = 3, SNAPSHOTS = 20, STEPS_PER_ROUND = 2000 };

static void viewer(char **words) {
    stow_viewer *v = NULL;
    int64_t cells[RANKS], step = 0, earlier = -1;
    stow_view all;
    assert_ok(stow_view_wrap(cells, STOW_I64, 0, 1, (int64_t[]){RANKS}, STOW_ROW_MAJOR, &all));
    assert_ok(stow_viewer_attach(words[0], NULL, &v));
    assert_int_equal(stow_viewer_tile_count(v), RANKS);
    for (int n = 0; n < SNAPSHOTS; n++, earlier = step) {
        assert_ok(stow_viewer_snapshot(v, STOW_FOREVER, &step));
        assert_ok(stow_viewer_read(v, NULL, &all));
        assert_true(step > earlier);
        for (int i = 0; i < RANKS; i++) assert_int_equal(cells[i], step * RANKS + i);
    }
    stow_viewer_close(v);
    tell(&parent, "done");
}

TEST(snapshots_hold_the_cells_of_their_step) {
    stow_array *array =
        create_array(world.team, (stow_spec){.dtype = STOW_I64, .ndim = 1, .shape = {RANKS}});
    stow_view mine = stow_array_local(array);
    stow_publisher *publisher = NULL;
    make_host_directories();
    assert_ok(stow_publisher_create(array, "u", NULL, &publisher));
    peer p = world.rank == 0 ? start_peer("viewer u") : (peer){0};
    int is_over = 0;
    for (int64_t step = 1; !is_over; step++) {
        STOW_AT(int64_t, mine, 0) = step * RANKS + mine.start[0];
        assert_ok(stow_publisher_offer(publisher, step));
        if (step % STEPS_PER_ROUND) continue;
        if (world.rank == 0)
            is_over = poll(&(struct pollfd){.fd = p.from, .events = POLLIN}, 1, 0) > 0;
        /* Not a broadcast, whose root could run ahead without bound, and the viewer with it. */
        MPI_Allreduce(MPI_IN_PLACE, &is_over, 1, MPI_INT, MPI_MAX, world.comm);
    }
    stow_publisher_destroy(publisher);
    stow_array_destroy(array);
    if (world.rank == 0) {
        assert_heard(&p, "done");
        finish_peer(&p);
    }
    end_host_directories();
}

int main(int argc __attribute__((unused)), char **argv) {
    static const peer_role roles[] = {ROLE(viewer)};
    PLAY_ROLE_IF_PEER(argv, roles);
    const struct CMUnitTest tests[] = {cmocka_unit_test(snapshots_hold_the_cells_of_their_step)};
    return RUN_ON_ALL_RANKS(tests);
}
