/* Running out of /dev/shm. Only for the throw-away hosts of testbed/cluster, which each have a
 * small one of their own. */
#include "support/arrays.h"
#include "support/scratch.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <stowage/reduce.h>
#include <stowage/shelf.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define LARGEST_SHM (128 * MIB)

enum { MOST_ARRAYS = 8192, BURST = 64 };

static struct statvfs shm(void) {
    struct statvfs info;
    assert_int_equal(statvfs("/dev/shm", &info), 0);
    return info;
}

static int64_t shm_size(void) { return (int64_t)(shm().f_blocks * shm().f_frsize); }

/* Collective. */
static int64_t shm_free(void) {
    MPI_Barrier(world.comm);
    int64_t bytes = (int64_t)(shm().f_bavail * shm().f_frsize);
    MPI_Barrier(world.comm);
    return bytes;
}

static stow_spec bytes_per_host(int64_t bytes) {
    return (stow_spec){.dtype = STOW_U8,
                       .ndim = 1,
                       .shape = {bytes * stow_team_node_count(world.team)},
                       .axis = {STOW_PERIODIC(1)}};
}

static int64_t number_before(const char *words) {
    const char *at = strstr(stow_error_message(), words);
    assert_that(at, "no \"%s\" in \"%s\"", words, stow_error_message());
    while (at[-1] != ' ') at--;
    return strtoll(at, NULL, 10);
}

static void assert_full(stow_status status) {
    assert_refused(status, STOW_ERR_MEMORY, "/dev/shm", " bytes needed", " bytes free");
    assert_true(number_before(" bytes needed") > number_before(" bytes free"));
    assert_true(number_before(" bytes free") <= shm_size());
}

static void assert_usable(stow_array *array) {
    double sum = 0;
    assert_ok(stow_fill(array, STOW_U8, &(uint8_t){1}));
    assert_ok(stow_ghosts_update(array));
    assert_ok(stow_sum(array, &sum));
    assert_true(sum == (double)stow_array_spec(array)->shape[0]);
}

static void assert_room_for(stow_team *team, int64_t bytes) {
    stow_array *array = create_array(team, bytes_per_host(bytes));
    assert_usable(array);
    stow_array_destroy(array);
}

TEST(a_cloned_table_at_node_grain_is_held_once_per_node) {
    const int64_t bytes = 12 * MIB, before = shm_free();
    stow_array *table = create_array(world.team, (stow_spec){.dtype = STOW_U8,
                                                             .ndim = 1,
                                                             .shape = {bytes},
                                                             .grain = STOW_GRAIN_NODE,
                                                             .splay = {.kind = STOW_SPLAY_CLONE}});
    assert_usable(table);
    assert_in_range(before - shm_free(), bytes - MIB, bytes + MIB);
    stow_array_destroy(table);
    assert_true(shm_free() > before - MIB);
}

TEST(one_oversized_array_is_refused) {
    stow_spec spec = bytes_per_host(2 * shm_size());
    stow_array *array = NULL;
    assert_full(stow_array_create(world.team, &spec, &array));
    assert_true(number_before(" bytes needed") >= 2 * shm_size());
    assert_room_for(world.team, shm_size() / 2);
}

TEST(one_full_host_fails_the_others_too) {
    stow_box boxes[MOST_PARTS] = {{{0}, {0}}};
    stow_spec spec = bytes_per_host(shm_size());
    boxes[world.size - 1].hi[0] = spec.shape[0];
    spec.splay = splay_of_boxes(boxes);
    stow_array *array = NULL;
    assert_full(stow_array_create(world.team, &spec, &array));
    assert_room_for(world.team, shm_size() / 2);
}

/* MPI alone grants a window that almost fits, or fails on one rank and hangs the rest. */
TEST(arrays_that_almost_fit_work_or_are_refused) {
    for (int percent = 101; percent > 85; percent -= 2) {
        int64_t room = shm_free();
        MPI_Bcast(&room, 1, MPI_INT64_T, 0, world.comm);
        stow_spec spec = bytes_per_host(room / 100 * percent);
        stow_array *array = NULL;
        stow_status status = stow_array_create(world.team, &spec, &array);
        if (status == STOW_OK)
            assert_usable(array);
        else
            assert_full(status);
        stow_array_destroy(array);
    }
}

/* MPI passes messages through /dev/shm too, and dies of SIGBUS if it finds no page there. */
static void send_a_burst_of_messages(void) {
    static char messages[BURST][2000];
    MPI_Request requests[BURST];
    int peer = (world.rank + world.size / 2) % world.size; /* on this host */
    for (int i = 0; i < BURST; i++)
        MPI_Isend(messages[i], sizeof *messages, MPI_BYTE, peer, 0, world.comm, &requests[i]);
    char inbox[sizeof *messages];
    for (int i = 0; i < BURST; i++)
        MPI_Recv(inbox, sizeof inbox, MPI_BYTE, peer, 0, world.comm, MPI_STATUS_IGNORE);
    MPI_Waitall(BURST, requests, MPI_STATUSES_IGNORE);
}

/* The teams take turns. */
static void fill_up(int team_count, int64_t bytes) {
    static stow_array *arrays[MOST_ARRAYS];
    crew crews[2] = {form_crew(0, (stow_team_options){0}), form_crew(0, (stow_team_options){0})};
    stow_spec spec = bytes_per_host(bytes);
    stow_status status = STOW_OK;
    int count = 0;
    for (; status == STOW_OK && count < MOST_ARRAYS; count++)
        status = stow_array_create(crews[count % team_count].team, &spec, &arrays[count]);
    assert_full(status);
    assert_in_range((count - 1) * bytes, shm_size() / 2, shm_size());
    send_a_burst_of_messages();
    for (int i = 0; i < count; i++) {
        if (arrays[i]) assert_usable(arrays[i]);
        stow_array_destroy(arrays[i]);
    }
    if (team_count > 1) disband_crew(&crews[1]);
    assert_room_for(crews[0].team, shm_size() / 2);
    disband_crew(&crews[0]);
    disband_crew(&crews[1]);
}

static void shelve(const char *path, stow_array *array, bool commits) {
    stow_shelf *shelf = NULL;
    assert_ok(stow_shelf_open(world.team, path, NULL, &shelf));
    assert_ok(stow_shelf_add(shelf, "u", array));
    assert_ok(commits ? stow_shelf_commit(shelf) : stow_shelf_restore(shelf, NULL));
    stow_shelf_discard(shelf);
}

TEST(work_can_be_saved_after_another_program_fills_it) {
    stow_spec spec = {.dtype = STOW_F64, .ndim = 2, .shape = {900, 800}, .splay.grid = {1, 0}};
    stow_array *array = create_array(world.team, spec), *refused = NULL;
    assert_ok(stow_fill(array, STOW_F64, &(double){3}));
    const char *path = make_scratch();
    int64_t room = shm_free();
    int filler = leads_node(&world) ? creat("/dev/shm/filler", 0600) : -1;
    if (filler >= 0) assert_int_equal(posix_fallocate(filler, 0, room - MIB / 4), 0);
    MPI_Barrier(world.comm);
    spec.shape[0] = 1;
    assert_full(stow_array_create(world.team, &spec, &refused));
    shelve(path, array, true);
    assert_ok(stow_fill(array, STOW_F64, &(double){0}));
    shelve(path, array, false);
    double sum = 0;
    assert_ok(stow_sum(array, &sum));
    assert_true(sum == 3.0 * 900 * 800);
    if (filler >= 0) assert_int_equal(close(filler) + unlink("/dev/shm/filler"), 0);
    remove_scratch(path);
    stow_array_destroy(array);
}

TEST(large_arrays_fill_it_up) { fill_up(1, 5 * MIB); }
TEST(small_arrays_fill_it_up) { fill_up(1, MIB / 4); }
TEST(large_arrays_of_two_teams_fill_it_up) { fill_up(2, 3 * MIB); }
TEST(small_arrays_of_two_teams_fill_it_up) { fill_up(2, MIB / 4); }

int main(void) {
    if (!getenv("CLUSTER_HOSTS") || shm_size() > LARGEST_SHM) {
        puts("skipped: this test would fill a /dev/shm that is not its own");
        return EXIT_SKIPPED;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cloned_table_at_node_grain_is_held_once_per_node),
        cmocka_unit_test(small_arrays_of_two_teams_fill_it_up),
        cmocka_unit_test(large_arrays_of_two_teams_fill_it_up),
        cmocka_unit_test(small_arrays_fill_it_up),
        cmocka_unit_test(large_arrays_fill_it_up),
        cmocka_unit_test(work_can_be_saved_after_another_program_fills_it),
        cmocka_unit_test(one_oversized_array_is_refused),
        cmocka_unit_test(one_full_host_fails_the_others_too),
        cmocka_unit_test(arrays_that_almost_fit_work_or_are_refused),
    };
    return RUN_ON_ALL_RANKS(tests);
}
