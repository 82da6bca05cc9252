/* Runs the C samples of docs/import.md. */
#include "docs/workplace.h"

static void write_input(const char *path, const char *name, const stow_buffer *cells) {
    stow_shelf *shelf;
    assert_ok(stow_shelf_open(NULL, name, NULL, &shelf));
    assert_ok(stow_shelf_buffer(shelf, name, cells));
    assert_ok(stow_shelf_commit(shelf));
    assert_ok(stow_shelf_export(shelf, path));
    assert_ok(stow_shelf_close(shelf));
}

TEST(a_dataset_and_a_record) {
    double numbers[] = {1, 2, 4, 8};
    int64_t step = 1;
    stow_team *team = world.team;
    stow_array *rho, *wind = create_array(team, (stow_spec){STOW_F32, 1, {2}});
    enter_workplace();
    if (world.rank == 0) {
        write_input("input.h5", "density",
                    &(stow_buffer){NULL, STOW_F64, 1, {.hi = {4}}, .data = numbers});
        write_input("forcing.nc", "u10",
                    &(stow_buffer){NULL, STOW_F64, 2, {.hi = {2, 2}}, .data = numbers});
    }
    MPI_Barrier(world.comm);
#include "import/into-an-array-1.inc"
    assert_true(sum_of(rho) == 15);
#include "import/into-an-array-2.inc"
    assert_true(sum_of(wind) == 12);
    stow_array_destroy(wind);
    stow_array_destroy(rho);
    leave_workplace();
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_dataset_and_a_record)};
    return RUN_ON_ALL_RANKS(tests);
}
