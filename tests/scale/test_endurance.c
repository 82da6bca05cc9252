/* Memory, descriptors, mappings and communicators over many operations. Each test does its work in
 * ten equal parts, and prints the time of an operation in the second and in the last. */
#include "shelf/fixture.h"
#include "shelf/usage.h"

#include <dirent.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>

enum { PARTS = 10, HELD = 10000, CHURNED = 100000, COMMITS = 1000 };

/* Communicators and windows, each of which has one. */
static int64_t communicators;

#define COUNTED(name, change, parameters, arguments)                                               \
    int MPI_##name parameters {                                                                    \
        communicators += (change);                                                                 \
        return PMPI_##name arguments;                                                              \
    }

/* clang-format off */
/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
COUNTED(Comm_dup, 1, (MPI_Comm comm, MPI_Comm *out), (comm, out))
COUNTED(Comm_split, 1, (MPI_Comm comm, int a, int b, MPI_Comm *out), (comm, a, b, out))
COUNTED(Comm_split_type, 1, (MPI_Comm comm, int a, int b, MPI_Info info, MPI_Comm *out),
        (comm, a, b, info, out))
COUNTED(Win_allocate_shared, 1,
        (MPI_Aint bytes, int unit, MPI_Info info, MPI_Comm comm, void *base, MPI_Win *out),
        (bytes, unit, info, comm, base, out))
COUNTED(Comm_free, -1, (MPI_Comm *comm), (comm))
COUNTED(Win_free, -1, (MPI_Win *window), (window))
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
/* clang-format on */

typedef struct usage {
    int64_t heap, resident, descriptors, mappings, communicators;
    double seconds; /* of an operation, in the part that has just ended */
} usage;

static int64_t count_entries(const char *path) {
    DIR *listing = opendir(path);
    int64_t count = 0;
    assert_that(listing, "cannot list %s", path);
    while (readdir(listing)) count++;
    closedir(listing);
    return count;
}

static int64_t count_lines(const char *path) {
    FILE *file = fopen(path, "r");
    int64_t count = 0;
    assert_that(file, "cannot read %s", path);
    for (int c; (c = getc(file)) != EOF;) count += c == '\n';
    fclose(file);
    return count;
}

static usage use_now(double seconds) {
    struct mallinfo2 heap = mallinfo2();
    return (usage){(int64_t)(heap.uordblks + heap.hblkhd),
                   status_bytes("VmRSS:"),
                   count_entries("/proc/self/fd"),
                   count_lines("/proc/self/maps"),
                   communicators,
                   seconds};
}

/* Gives how the usage grew from the end of the second part to that of the last. */
static usage growth(const char *name, int count, void (*operation)(int number)) {
    usage after[PARTS];
    for (int part = 0; part < PARTS; part++) {
        double start = MPI_Wtime();
        for (int i = 0; i < count / PARTS; i++) operation(part * (count / PARTS) + i);
        after[part] = use_now((MPI_Wtime() - start) * PARTS / count);
    }
    const usage a = after[1], b = after[PARTS - 1];
    usage grown = {
        b.heap - a.heap,         b.resident - a.resident,           b.descriptors - a.descriptors,
        b.mappings - a.mappings, b.communicators - a.communicators, 0};
    if (world.rank == 0)
        printf("%s %d: %.1f us each, then %.1f; grew by %" PRId64 " bytes of heap, %" PRId64
               " resident, %" PRId64 " descriptors, %" PRId64 " communicators\n",
               name, count, 1e6 * a.seconds, 1e6 * b.seconds, grown.heap, grown.resident,
               grown.descriptors, grown.communicators);
    return grown;
}

/* The slack is for MPI, whose pools fill as it pleases. It is less than malloc's smallest block for
 * each operation. */
static void assert_flat(usage grown, int count) {
    assert_int_equal(grown.descriptors, 0);
    assert_int_equal(grown.communicators, 0);
    if (is_sanitized()) return;
    assert_that(grown.heap < 24 * count, "the heap grew by %" PRId64, grown.heap);
    assert_that(grown.resident < 4 * MIB, "memory grew by %" PRId64, grown.resident);
    assert_true(grown.mappings <= 4);
}

static stow_array *create_small(int number) {
    stow_spec spec = plane(8 + number % 7, 16);
    spec.axis[0] = spec.axis[1] = (stow_axis)STOW_PERIODIC(1);
    stow_array *array = NULL;
    assert_ok(stow_array_create(world.team, &spec, &array));
    return array;
}

static stow_array *held[HELD];

static void hold(int number) {
    held[number] = create_small(number);
    assert_ok(stow_fill(held[number], STOW_I64, &(int64_t){number}));
    assert_ok(stow_ghosts_update(held[number]));
}

/* Every other one first, which leaves the arena as many gaps as it can have. */
static void let_go(int turn) {
    const int number = turn < HELD / 2 ? 2 * turn : 2 * (turn - HELD / 2) + 1;
    assert_int_equal(STOW_AT(int64_t, stow_array_local(held[number]), -1, 0), number);
    stow_array_destroy(held[number]);
}

/* The arena doubles, so five times the arrays need at most three more windows. */
TEST(holding_many_arrays) {
    usage grown = growth("hold", HELD, hold);
    assert_int_equal(grown.descriptors, 0);
    assert_in_range(grown.communicators, 0, 3);
    assert_true(is_sanitized() || (grown.mappings <= 16 && grown.heap < 16384L * HELD));
    growth("release", HELD, let_go);
}

static void churn(int number) { stow_array_destroy(create_small(number)); }

TEST(creating_and_destroying) {
    assert_flat(growth("create and destroy", CHURNED, churn), CHURNED);
}

static stow_shelf *series;
static stow_array *field;

static void commit_again(int number) {
    stamp(field, number);
    commit_with(series, (stow_commit_options){.asynchronous = number % 2});
}

SHELF_TEST(committing) {
    series = open_shelf();
    field = declare(series, "u", plane(64, 64));
    stow_array *mesh = declare_steady(series, "mesh", plane(128, 128));
    assert_flat(growth("commit", COMMITS, commit_again), COMMITS);
    finish(series, field, mesh);
    assert_files("00000999.h5 00001000.h5 latest.h5 linked");
    assert_stored("u", COMMITS - 1);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(creating_and_destroying),
        cmocka_unit_test(committing),
        cmocka_unit_test(holding_many_arrays),
    };
    return RUN_SHELF_TESTS(argc, argv, tests);
}
