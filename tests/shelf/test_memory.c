/* Commit, restore and import need little memory beyond the array, however it is cut. */
#include "shelf/fixture.h"
#include "shelf/usage.h"

#include <stdio.h>

enum { ROWS = 256, COLUMNS = 256, DEPTH = 640 }; /* 320 MiB */

/* Every rank reads the whole array. That also maps its neighbours' tiles, which are no extra
 * memory: from then on, whatever adds to the resident set is. */
static void assert_all_cells_are(stow_array *u, double value) {
    assert_ok(stow_array_sync(u));
    for (int rank = 0; rank < world.size; rank++) {
        stow_view tile;
        assert_ok(stow_array_peer(u, rank, &tile));
        const double *cells = tile.data;
        for (int64_t i = 0, count = stow_view_count(&tile); i < count; i++)
            assert_that(cells[i] == value, "cell %" PRId64 " of rank %d is wrong", i, rank);
    }
    assert_ok(stow_array_sync(u));
}

static void assert_modest(const char *call, int64_t baseline) {
    int64_t extra = status_bytes("VmHWM:") - baseline;
    assert_that(extra < 64 * MIB, "%s took %" PRId64 " MiB more", call, extra / MIB);
}

SHELF_TEST(extra_memory_stays_under_64_mib_a_rank) {
    stow_shelf *shelf = open_with((stow_shelf_options){.keep = 1});
    stow_spec spec = {
        .dtype = STOW_F64, .ndim = 3, .shape = {ROWS, COLUMNS, DEPTH}, .splay.grid = {1, 1, 0}};
    stow_array *u = declare(shelf, "u", spec);
    const double zero = 0, value = 1.5;
    assert_ok(stow_fill(u, STOW_F64, &value));
    assert_all_cells_are(u, value);
    int64_t baseline = status_bytes("VmRSS:");

    assert_ok(stow_shelf_commit(shelf));
    assert_modest("commit", baseline);
    stow_shelf_discard(shelf);

    shelf = open_shelf();
    assert_ok(stow_shelf_commit(shelf));
    assert_modest("carrying forward", baseline);

    assert_ok(stow_fill(u, STOW_F64, &zero));
    assert_ok(stow_shelf_add(shelf, "u", u));
    assert_true(restore(shelf));
    assert_modest("restore", baseline);
    assert_all_cells_are(u, value);

    assert_ok(stow_fill(u, STOW_F64, &zero));
    assert_ok(stow_import(u, in_shelf("latest.h5"), "u"));
    assert_modest("import", baseline);
    assert_all_cells_are(u, value);
    finish(shelf, u);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(extra_memory_stays_under_64_mib_a_rank)};
    if (is_sanitized()) {
        puts("skipped: the sanitizers' own memory would be counted");
        return EXIT_SKIPPED;
    }
    return RUN_ON_ALL_RANKS(tests);
}
