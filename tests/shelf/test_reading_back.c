/* A large run reads a generation back, on threads, before it deletes the ones behind it. */
#include "shelf/harm.h"
#include "shelf/mocks.h"
#include "shelf/survey.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

/* So many names make a run large, and a rank reads only if there is a MiB for it. */
enum { BALLAST = 64, COLUMNS = 1024, ROWS_OF_A_RANK = 136, ROWS_ALONE = 40 };

typedef enum rot { IN_FIRST_BLOCK, IN_LAST_BLOCK, IN_METADATA, IN_LINKED_COPY, ROTS } rot;

static stow_shelf *shelf;
static stow_array *u, *mesh;
static int64_t step, ballast[BALLAST];

static stow_spec field(void) {
    return plane(world.size > 1 ? ROWS_OF_A_RANK * world.size : ROWS_ALONE, COLUMNS);
}

static int64_t field_bytes(void) { return 8 * field().shape[0] * COLUMNS; }

static void begin(int64_t keep) {
    shelf = open_with((stow_shelf_options){.keep = keep});
    u = declare(shelf, "u", field());
    mesh = declare_steady(shelf, "mesh", plane(9, 7));
    step = 0;
    assert_ok(stow_shelf_value(shelf, "step", STOW_I64, &step));
    for (int i = 0; i < BALLAST; i++) {
        char name[32];
        snprintf(name, sizeof name, "ballast%d", i);
        assert_ok(stow_shelf_value(shelf, name, STOW_I64, &ballast[i]));
    }
    if (!restore(shelf)) stamp(mesh, STEADY_STAMP), stamp(u, 0);
}

/* Stamps take longer than commits, so a step changes one cell of each rank. */
static void advance(int count, bool asynchronous) {
    for (int i = 0; i < count; i++) {
        STOW_AT(int64_t, stow_array_local(u), 0, 0) = ++step;
        assert_ok(
            stow_shelf_commit_with(shelf, &(stow_commit_options){.asynchronous = asynchronous}));
    }
}

static void end(void) {
    assert_ok(stow_shelf_close(shelf));
    stow_array_destroy(u), stow_array_destroy(mesh);
}

static void assert_resumes_at(int64_t wanted) {
    start_listening();
    begin(0);
    stop_listening();
    assert_int_equal(step, wanted);
    assert_true(STOW_AT(int64_t, stow_array_local(u), 0, 0) == step &&
                has_stamp(mesh, STEADY_STAMP));
    end();
}

static void clear_shelf(void) {
    barrier();
    if (world.rank == 0) remove_tree(shelf_path);
    barrier();
}

SHELF_TEST(commits_back_to_back_leave_what_is_kept_once_closed) {
    static const char *const left[] = {"00000006.h5 latest.h5 linked",
                                       "00000005.h5 00000006.h5 latest.h5 linked",
                                       "00000004.h5 00000005.h5 00000006.h5 latest.h5 linked"};
    for (int keep = 1; keep <= 3; keep++) {
        begin(keep);
        for (int i = 0; i < 6; i++) {
            advance(1, (i + keep) % 3 == 0);
            assert_in_range(count_files(in_shelf("0*.h5")), 0, keep + 3);
        }
        end();
        assert_files(left[keep - 1]);
        assert_no_orphans();
        assert_resumes_at(6);
        clear_shelf();
    }
}

static int64_t byte_of(rot where) { return where == IN_LAST_BLOCK ? field_bytes() - 8 : 0; }

SHELF_TEST(rot_in_the_oldest_that_would_stay_spares_the_one_before) {
    for (int keep = 2; keep <= 3; keep++) {
        for (rot where = 0; where < ROTS; where++) {
            begin(keep);
            advance(keep, false);
            if (where == IN_METADATA)
                flip_bit(2, offset_of_text(2, "ballast63"), 0);
            else
                damage_data(2, where == IN_LINKED_COPY ? "mesh" : "u", byte_of(where));
            start_listening();
            advance(1, (keep + where) % 2);
            end();
            const char *heard = stop_listening();
            if (where != IN_LINKED_COPY) assert_one_rank_warned(heard, "00000002.h5");
            for (int newer = 3; newer <= keep + 1; newer++) truncate_generation(newer, 100);
            /* The second has a spare of the mesh, so it is as good as the first. */
            assert_resumes_at(where == IN_LINKED_COPY ? 2 : 1);
            clear_shelf();
        }
    }
}

SHELF_TEST(a_run_that_keeps_one_keeps_the_old_one_if_the_new_one_reads_back_wrong) {
    for (rot where = 0; where < IN_LINKED_COPY; where++) {
        begin(1);
        advance(2, false);
        end();
        begin(1);
        spoilt_offset =
            where == IN_METADATA ? INSIDE_SUPERBLOCK : dataset_offset(2, "u") + byte_of(where);
        start_listening();
        advance(1, false);
        spoilt_offset = 0;
        end();
        assert_one_rank_warned(stop_listening(), "00000003.h5");
        assert_resumes_at(2);
        clear_shelf();
    }
}

SHELF_TEST(pruning_goes_on_past_a_damaged_generation) {
    begin(2);
    advance(2, false);
    damage_data(2, "u", 0);
    start_listening();
    advance(1, false);
    end();
    assert_generations("1 2 3");
    begin(0);
    advance(2, false);
    end();
    stop_listening();
    assert_true(access(generation_path(1), F_OK) != 0 && access(generation_path(3), F_OK) != 0);
    truncate_generation(5, 100);
    assert_resumes_at(4);
}

SHELF_TEST(a_run_outlives_rot_in_both_copies_of_a_steady_array) {
    begin(2);
    advance(2, false);
    damage_data(1, "mesh", 0), damage_data(2, "mesh", 0);
    start_listening();
    advance(4, false);
    end();
    stop_listening();
    assert_holds(5, "mesh", STEADY_STAMP), assert_holds(6, "mesh", STEADY_STAMP);
}

SHELF_TEST(the_calling_thread_does_none_of_the_reading) {
    begin(2);
    advance(2, false);
    bytes_read[0] = bytes_read[1] = 0;
    advance(1, false);
    end();
    int64_t by_caller = bytes_read[0], by_others = bytes_read[1];
    assert_generations("2 3");
    assert_in_range(by_caller, 0, field_bytes() / 8);
    assert_true(by_others > 0);
    if (world.size > 1)
        MPI_Allreduce(MPI_IN_PLACE, &by_others, 1, MPI_INT64_T, MPI_SUM, world.comm);
    assert_in_range(by_others, field_bytes(), 2 * field_bytes());
}

SHELF_TEST(old_generations_go_with_no_further_call_even_past_a_stale_cache) {
    const int probe = open(beside_shelf("probe"), O_RDWR | O_CREAT | O_DIRECT, 0666);
    has_stale_cache = probe >= 0 && close(probe) == 0 && stow_team_node_count(world.team) > 1;
    begin(1);
    advance(1, false);
    end();
    begin(1);
    advance(1, true);
    for (int naps = 0; access(generation_path(1), F_OK) == 0; naps++, usleep(1000))
        assert_that(naps < 60000, "generation 1 is never pruned");
    end();
    assert_true(uncached_reads > 0 || !has_stale_cache || world.rank != 0);
    has_stale_cache = false;
    assert_resumes_at(2);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(commits_back_to_back_leave_what_is_kept_once_closed),
        cmocka_unit_test(rot_in_the_oldest_that_would_stay_spares_the_one_before),
        cmocka_unit_test(a_run_that_keeps_one_keeps_the_old_one_if_the_new_one_reads_back_wrong),
        cmocka_unit_test(pruning_goes_on_past_a_damaged_generation),
        cmocka_unit_test(a_run_outlives_rot_in_both_copies_of_a_steady_array),
        cmocka_unit_test(the_calling_thread_does_none_of_the_reading),
        cmocka_unit_test(old_generations_go_with_no_further_call_even_past_a_stale_cache),
    };
    return RUN_SHELF_TESTS(argc, argv, tests);
}
