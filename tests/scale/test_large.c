/* Commits and restores 1 GiB and 10 GiB. It judges the extra memory, and prints the times. */
#include "shelf/fixture.h"
#include "shelf/usage.h"

#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 512, ROUNDS = 3 };

typedef struct cost {
    double seconds[ROUNDS];
    int64_t extra_bytes;
} cost;

static stow_status restore_all(stow_shelf *shelf) { return stow_shelf_restore(shelf, NULL); }

/* Mapping a neighbour's tile takes no memory, so shared pages are left out. */
static void measure(stow_status (*call)(stow_shelf *), stow_shelf *shelf, cost *c, int round) {
    FILE *peak = fopen("/proc/self/clear_refs", "w");
    assert_true(peak && fputs("5", peak) >= 0 && fclose(peak) == 0);
    const int64_t before = status_bytes("VmRSS:") - status_bytes("RssShmem:");
    barrier();
    const double start = MPI_Wtime();
    assert_ok(call(shelf));
    c->seconds[round] = MPI_Wtime() - start;
    int64_t extra = status_bytes("VmHWM:") - status_bytes("RssShmem:") - before;
    MPI_Allreduce(MPI_IN_PLACE, &extra, 1, MPI_INT64_T, MPI_MAX, world.comm);
    if (extra > c->extra_bytes) c->extra_bytes = extra;
}

static void judge(const char *call, int gib, int cut, const cost *c) {
    if (world.rank == 0)
        printf("%s %d GiB cut on axis %d: %.3f, %.3f and %.3f s a GiB; %.1f MiB more\n", call, gib,
               cut, c->seconds[0] / gib, c->seconds[1] / gib, c->seconds[2] / gib,
               (double)c->extra_bytes / MIB);
    assert_true(c->extra_bytes < 32 * MIB); /* a writer has five buffers of 4 MiB */
}

static void commit_and_restore(int gib, int cut) {
    stow_spec spec = {STOW_I64, 3, {gib * SIDE, SIDE, SIDE}, .splay.grid = {1, 1, 1}};
    spec.splay.grid[cut] = 0;
    stow_array *u = NULL;
    cost committing = {0}, restoring = {0};
    assert_ok(stow_array_create(world.team, &spec, &u));
    stamp(u, gib);
    for (int round = 0; round < ROUNDS; round++) {
        for (int restores = 0; restores < 2; restores++) {
            stow_shelf *shelf = open_shelf();
            assert_ok(stow_shelf_add(shelf, "u", u));
            if (restores) assert_ok(stow_fill(u, STOW_I64, &(int64_t){0}));
            measure(restores ? restore_all : stow_shelf_commit, shelf,
                    restores ? &restoring : &committing, round);
            assert_ok(stow_shelf_close(shelf));
        }
        if (world.rank == 0) remove_tree(shelf_path);
        barrier();
    }
    assert_true(has_stamp(u, gib));
    stow_array_destroy(u);
    judge("commit", gib, cut, &committing);
    judge("restore", gib, cut, &restoring);
}

SHELF_TEST(extra_memory_does_not_grow_with_the_array) {
    for (int cut = 0; cut < 3; cut += 2) {
        commit_and_restore(1, cut);
        commit_and_restore(10, cut);
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(extra_memory_does_not_grow_with_the_array)};
    if (!getenv("STOW_TEST_HUGE")) {
        puts("skipped: it needs 11 GiB of /dev/shm and of disk, and STOW_TEST_HUGE=1");
        return EXIT_SKIPPED;
    }
    return RUN_SHELF_TESTS(argc, argv, tests);
}
