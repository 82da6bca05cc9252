/* Who opens a generation's file, and which bytes each writes, and who sends, seen at the calls. */
#include "shelf/fixture.h"

#include <fcntl.h>
#include <hdf5.h>
#include <string.h>
#include <unistd.h>

enum { MOST_WRITES = 4096, MOST_RANKS = 64 };

static struct {
    bool is_watching;
    int opened, created, write_count, sent;
    struct {
        int64_t first, end;
    } writes[MOST_WRITES];
} seen;

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
int openat(int directory, const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    int mode = flags & (O_CREAT | O_TMPFILE) ? va_arg(rest, int) : 0;
    va_end(rest);
    if (seen.is_watching && (directory != AT_FDCWD || strstr(path, shelf_path))) {
        seen.opened = 1;
        seen.created += (flags & O_CREAT) != 0;
    }
    return openat64(directory, path, flags, mode);
}

/* Metadata, checksums and receipts go out a page or less at a time. */
ssize_t pwrite(int file, const void *data, size_t bytes, off_t offset) {
    if (seen.is_watching && bytes > 4096 && seen.write_count < MOST_WRITES) {
        seen.writes[seen.write_count].first = offset;
        seen.writes[seen.write_count++].end = offset + (int64_t)bytes;
    }
    return pwrite64(file, data, bytes, offset);
}

int MPI_Isend(const void *data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
              MPI_Request *request) {
    seen.sent += seen.is_watching;
    return PMPI_Isend(data, count, type, to, tag, comm, request);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

static void watch(void) {
    memset(&seen, 0, sizeof seen);
    seen.is_watching = true;
}

/* Stops watching. Gives how many ranks opened a file, after checking how many did on each node. */
static int count_openers(int most_of_a_node) {
    int on_node[MOST_RANKS] = {0}, total = 0;
    seen.is_watching = false;
    on_node[stow_team_node_of(world.team, world.rank)] = seen.opened;
    MPI_Allreduce(MPI_IN_PLACE, on_node, MOST_RANKS, MPI_INT, MPI_SUM, world.comm);
    for (int node = 0; node < MOST_RANKS; total += on_node[node++])
        assert_in_range(on_node[node], 0, most_of_a_node);
    return total;
}

/* 25 MiB and a bit, cut so that every rank has a share of every block. */
static stow_spec field(void) {
    stow_spec spec = plane(3300, 1000);
    spec.splay.grid[0] = 1;
    return spec;
}

static void check_writers(stow_shelf_options options, int most_of_a_node, int expected) {
    stow_shelf *shelf = open_with(options);
    stow_array *u = declare(shelf, "u", field());
    stamp(u, 5);
    watch();
    commit(shelf);
    assert_int_equal(count_openers(most_of_a_node), expected);
    assert_in_range(seen.created, 0, world.rank == 0 ? 2 : 0); /* the draft and the receipts */
    finish(shelf, u);
    assert_files("00000001.h5 latest.h5");

    shelf = open_with(options);
    u = declare(shelf, "u", field());
    watch();
    assert_true(restore(shelf));
    assert_in_range(count_openers(most_of_a_node), 1, expected);
    assert_true(has_stamp(u, 5));
    finish(shelf, u);
}

static int nodes(void) { return stow_team_node_count(world.team); }

SHELF_TEST(by_default_eight_ranks_of_a_node_write) {
    check_writers((stow_shelf_options){0}, 8, nodes() == 1 && world.size > 8 ? 8 : world.size);
}

SHELF_TEST(a_node_can_have_fewer) {
    check_writers((stow_shelf_options){.writers_per_node = 1}, 1, nodes());
}

SHELF_TEST(or_more) {
    check_writers((stow_shelf_options){.writers_per_node = 100}, 100, world.size);
}

SHELF_TEST(the_job_can_have_fewer_than_it_has_nodes) {
    check_writers((stow_shelf_options){.writers = 2}, nodes() == 1 ? 2 : 1, 2);
}

SHELF_TEST(the_nodes_need_not_divide_the_writers) {
    check_writers((stow_shelf_options){.writers = 5}, nodes() == 1 ? 5 : 2, 5);
}

/* Gives how many messages the ranks sent to restore them. */
static int restore_some(stow_splay_kind even, stow_splay_kind odd, stow_grain grain) {
    const char *names[] = {"u", "middling", "a", "b", "c"};
    stow_spec specs[] = {plane(1500, 1000), plane(10, 1000), plane(3, 3), plane(9, 5), plane(2, 7)};
    stow_array *arrays[COUNT_OF(names) + 1] = {0};
    for (int i = 0; i < COUNT_OF(names); i++) save(names[i], specs[i], i + 1);
    stow_shelf *shelf = open_with((stow_shelf_options){.writers = 2});
    for (int i = 0; i < COUNT_OF(names); i++) {
        specs[i].splay.kind = i % 2 ? odd : even;
        specs[i].grain = grain;
        arrays[i] = declare(shelf, names[i], specs[i]);
    }
    watch();
    assert_true(restore(shelf));
    seen.is_watching = false;
    for (int i = 0; i < COUNT_OF(names); i++) assert_true(has_stamp(arrays[i], i + 1));
    finish_run(shelf, arrays);
    MPI_Allreduce(MPI_IN_PLACE, &seen.sent, 1, MPI_INT, MPI_SUM, world.comm);
    return seen.sent;
}

SHELF_TEST(no_reader_sends_a_clone_to_each_rank) {
    assert_int_equal(restore_some(STOW_SPLAY_CLONE, STOW_SPLAY_EQUAL, STOW_GRAIN_RANK) > 0,
                     nodes() > 1);
    assert_int_equal(restore_some(STOW_SPLAY_CLONE, STOW_SPLAY_CLONE, STOW_GRAIN_RANK), 0);
    assert_int_equal(restore_some(STOW_SPLAY_CLONE, STOW_SPLAY_CLONE, STOW_GRAIN_NODE), 0);
}

static int64_t offset_of(const char *name) {
    hid_t file = H5Fopen(in_shelf("latest.h5"), H5F_ACC_RDONLY, H5P_DEFAULT);
    hid_t dataset = H5Dopen2(file, name, H5P_DEFAULT);
    int64_t offset = (int64_t)H5Dget_offset(dataset);
    assert_true(H5Dclose(dataset) >= 0 && H5Fclose(file) >= 0);
    return offset;
}

/* Gives how many ranks wrote. */
static int assert_stripes_have_one_writer(const char *name, int64_t bytes, int64_t stripe) {
    const int64_t start = offset_of(name);
    int has_written = 0;
    assert_int_equal(start % stripe, 0);
    for (int64_t first = start; first < start + bytes; first += stripe) {
        int64_t end = first + stripe < start + bytes ? first + stripe : start + bytes;
        int writers = 0;
        for (int i = 0; i < seen.write_count; i++)
            writers |= seen.writes[i].first < end && seen.writes[i].end > first;
        has_written |= writers;
        MPI_Allreduce(MPI_IN_PLACE, &writers, 1, MPI_INT, MPI_SUM, world.comm);
        assert_int_equal(writers, 1);
    }
    MPI_Allreduce(MPI_IN_PLACE, &has_written, 1, MPI_INT, MPI_SUM, world.comm);
    return has_written;
}

SHELF_TEST(no_two_writers_share_a_stripe) {
    const int64_t stripes[] = {192 * 1024, MIB, 4 * MIB, 5 * MIB};
    const char *names[] = {"u", "v", "middling", "tiny"};
    const stow_spec specs[] = {field(), plane(700, 1000), plane(10, 1000), plane(3, 3)};
    for (int i = 0; i < COUNT_OF(stripes); i++) {
        stow_shelf *shelf = open_with(
            (stow_shelf_options){.stripe_bytes = stripes[i], .afresh = true, .trusting = true});
        stow_array *arrays[COUNT_OF(names) + 1] = {0};
        for (int j = 0; j < COUNT_OF(names); j++)
            stamp(arrays[j] = declare(shelf, names[j], specs[j]), i + j);
        watch();
        commit_with(shelf, (stow_commit_options){.asynchronous = i % 2});
        finish_run(shelf, arrays);
        seen.is_watching = false;
        assert_true(assert_stripes_have_one_writer("u", 8 * 3300 * 1000, stripes[i]) >= 3);
        assert_stripes_have_one_writer("v", 8 * 700 * 1000, stripes[i]);
        for (int j = 0; j < COUNT_OF(names); j++) assert_stored(names[j], i + j);
    }
}

SHELF_TEST(long_lanes_begin_on_different_servers) {
    enum { STRIPE = 256 * 1024, SERVERS = 4 };
    stow_shelf *shelf = open_with((stow_shelf_options){.stripe_bytes = STRIPE, .writers = SERVERS});
    stow_array *u = declare(shelf, "u", plane(64, STRIPE / 8));
    watch();
    commit(shelf);
    seen.is_watching = false;
    finish(shelf, u);
    int servers = 0;
    for (int i = 0; i < seen.write_count && !servers; i++)
        if (seen.writes[i].end - seen.writes[i].first >= STRIPE)
            servers = 1 << seen.writes[i].first / STRIPE % SERVERS;
    MPI_Allreduce(MPI_IN_PLACE, &servers, 1, MPI_INT, MPI_BOR, world.comm);
    assert_int_equal(servers, (1 << SERVERS) - 1);
}

static stow_status open_refused(stow_shelf_options options) {
    return stow_shelf_open(world.team, shelf_path, &options, &(stow_shelf *){0});
}

SHELF_TEST(bad_settings_are_refused) {
    assert_refused(open_refused((stow_shelf_options){.writers = 1025}), STOW_ERR_ARGUMENT,
                   "writers is 1025", "1024");
    assert_refused(open_refused((stow_shelf_options){.writers = -1}), STOW_ERR_ARGUMENT,
                   "writers is -1");
    assert_refused(open_refused((stow_shelf_options){.writers_per_node = -1}), STOW_ERR_ARGUMENT,
                   "writers_per_node");
    const int64_t stripes[] = {-MIB, 4096, 1000000, 8192 * MIB};
    for (int i = 0; i < COUNT_OF(stripes); i++)
        assert_refused(open_refused((stow_shelf_options){.stripe_bytes = stripes[i]}),
                       STOW_ERR_ARGUMENT, "stripe_bytes", "64 KiB");
    assert_refused(open_refused((stow_shelf_options){.writers = is_last()}), STOW_ERR_MISMATCH,
                   "disagree on the options");
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(by_default_eight_ranks_of_a_node_write),
        cmocka_unit_test(a_node_can_have_fewer),
        cmocka_unit_test(or_more),
        cmocka_unit_test(the_job_can_have_fewer_than_it_has_nodes),
        cmocka_unit_test(the_nodes_need_not_divide_the_writers),
        cmocka_unit_test(no_reader_sends_a_clone_to_each_rank),
        cmocka_unit_test(no_two_writers_share_a_stripe),
        cmocka_unit_test(long_lanes_begin_on_different_servers),
        cmocka_unit_test(bad_settings_are_refused),
    };
    return RUN_SHELF_TESTS(argc, argv, tests);
}
