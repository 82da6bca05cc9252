/* Situations in which carrying on quietly would lose work, or give the wrong data. */
#include "shelf/fixture.h"
#include "shelf/harm.h"
#include "shelf/stamp.h"

#include <hdf5.h>
#include <stdio.h>
#include <unistd.h>

#define SMALL plane(6, 5)

SHELF_TEST(attaching_does_not_recreate_what_a_damaged_generation_may_hold) {
    save("mesh", SMALL, 1);
    stow_spec spec = SMALL;
    stow_array *u = NULL;
    stow_shelf *shelf = open_shelf();
    assert_ok(stow_shelf_attach(shelf, "u", &spec, &u, NULL));
    assert_ok(stow_shelf_commit(shelf));
    finish(shelf, u);
    damage_metadata(2);
    shelf = open_shelf();
    assert_refused(stow_shelf_attach(shelf, "u", &spec, &u, NULL), STOW_ERR_NOT_FOUND, "damaged");
    stow_shelf_discard(shelf);
}

SHELF_TEST(falling_back_does_not_revive_an_abandoned_run) {
    save("u", SMALL, 1);
    stow_shelf *shelf = open_with((stow_shelf_options){.afresh = true});
    stow_array *u = declare(shelf, "u", SMALL);
    assert_ok(stow_shelf_commit(shelf));
    finish(shelf, u);
    damage_data(2, "u", 0);
    shelf = open_shelf();
    u = declare(shelf, "u", SMALL);
    assert_refused(stow_shelf_restore(shelf, NULL), STOW_ERR_DAMAGED, "00000002.h5");
    finish(shelf, u);
}

SHELF_TEST(a_purged_shelf_is_not_an_empty_one) {
    save("u", SMALL, 1);
    if (world.rank == 0) assert_int_equal(unlink(generation_path(1)), 0);
    stow_shelf *shelf = NULL;
    assert_refused(stow_shelf_open(world.team, shelf_path, NULL, &shelf), STOW_ERR_DAMAGED, "gone");
    stow_shelf_discard(open_with((stow_shelf_options){.afresh = true}));
}

SHELF_TEST(a_restore_after_a_commit_does_not_pretend_to_roll_back) {
    stow_shelf *shelf = open_shelf();
    stow_array *u = declare(shelf, "u", SMALL);
    assert_ok(stow_shelf_commit(shelf));
    assert_refused(stow_shelf_restore(shelf, NULL), STOW_ERR_STATE, "open it again");
    assert_refused(stow_shelf_add(shelf, "v", u), STOW_ERR_STATE, "as \"u\"");
    finish(shelf, u);
}

/* A string of variable length, as h5py writes one. */
static void add_by_hand(int64_t generation, bool a_dataset) {
    if (world.rank == 0) {
        hid_t file = H5Fopen(generation_path(generation), H5F_ACC_RDWR, H5P_DEFAULT);
        hid_t type = H5Tcopy(H5T_C_S1), space = H5Screate(H5S_SCALAR), usual = H5P_DEFAULT;
        H5Tset_size(type, H5T_VARIABLE);
        hid_t added = a_dataset
                          ? H5Dcreate2(file, "note", H5T_NATIVE_INT, space, usual, usual, usual)
                          : H5Acreate_by_name(file, "u", "note", type, space, usual, usual, usual);
        assert_true(added >= 0);
        const hid_t handles[] = {added, space, type, file};
        for (int i = 0; i < COUNT_OF(handles); i++) H5Idec_ref(handles[i]);
    }
    barrier();
}

SHELF_TEST(another_programs_edits_are_not_damage) {
    save("u", SMALL, 1);
    save("u", SMALL, 2);
    add_by_hand(2, false);
    assert_stored("u", 2);
    add_by_hand(2, true);
    stow_shelf *shelf = NULL;
    assert_refused(stow_shelf_open(world.team, shelf_path, NULL, &shelf), STOW_ERR_UNSUPPORTED,
                   "note");
}

SHELF_TEST(a_spec_with_no_dtype_is_honoured_or_refused) {
    stow_spec spec = SMALL;
    spec.grain = STOW_GRAIN_NODE;
    save("u", spec, 1);
    stow_shelf *shelf = open_shelf();
    stow_array *u = NULL;
    assert_refused(stow_shelf_array(shelf, "u", &(stow_spec){.ndim = 1}, &u), STOW_ERR_ARGUMENT,
                   "shape");
    assert_refused(stow_shelf_array(shelf, "u", &(stow_spec){.reserved = {1}}, &u),
                   STOW_ERR_ARGUMENT, "reserved");
    assert_ok(stow_shelf_attach(shelf, "u", &(stow_spec){.axis = {STOW_MIRROR(2)}}, &u, NULL));
    assert_true(has_stamp(u, 1));
    assert_int_equal(stow_array_spec(u)->grain, STOW_GRAIN_NODE);
    assert_ptr_equal(stow_array_team(u), world.team);
    stow_view cells = stow_array_local(u), padded = stow_array_with_ghosts(u);
    assert_int_equal(padded.shape[0], cells.shape[0] + 4);
    assert_int_equal(padded.start[0], cells.start[0] - 2);
    assert_ptr_equal(padded.data, &STOW_AT(int64_t, cells, -2, 0));
    finish(shelf, u);
}

/* Rank 0 has all the cells, and the others have no buffer at all. */
SHELF_TEST(a_buffer_is_read_where_its_pointer_points_at_the_time) {
    int first[4] = {-1, 1, 2, -1}, second[4] = {-2, 3, 4, -2}, *cells = world.rank ? NULL : first;
    stow_buffer buffer = {(void **)&cells, STOW_I32, .ndim = 1, .ghosts = {1}};
    buffer.box.hi[0] = cells ? 2 : 0;
    stow_shelf *shelf = open_shelf();
    assert_refused(stow_shelf_buffer(shelf, "u", NULL), STOW_ERR_ARGUMENT, "NULL");
    assert_ok(stow_shelf_buffer(shelf, "u", &buffer));
    assert_refused(stow_shelf_buffer(shelf, "u", &buffer), STOW_ERR_STATE, "declared already");
    cells = NULL;
    assert_refused(stow_shelf_commit(shelf), STOW_ERR_STATE, "\"u\"", "NULL");
    cells = second;
    assert_ok(stow_shelf_commit(shelf));
    stow_shelf_discard(shelf);
    shelf = open_shelf();
    assert_ok(stow_shelf_buffer(shelf, "u", &buffer));
    cells = first;
    assert_true(restore(shelf));
    if (world.rank == 0) assert_memory_equal(first, ((int[]){-1, 3, 4, -1}), sizeof first);
    stow_shelf_discard(shelf);
}

SHELF_TEST(boxes_without_their_offsets_are_refused) {
    int cells[2] = {world.rank, 7};
    stow_buffer buffer = {.data = cells, .dtype = STOW_I32, .ndim = 1, .box.hi = {2}};
    stow_shelf *shelf = open_shelf();
    if (world.size > 1)
        assert_refused(stow_shelf_buffer(shelf, "u", &buffer), STOW_ERR_ARGUMENT, "ranks 0 and 1",
                       "global indices");
    buffer.box = (stow_box){{2L * world.rank}, {2L * world.rank + 2}};
    assert_ok(stow_shelf_buffer(shelf, "u", &buffer));
    assert_ok(stow_shelf_commit(shelf));
    stow_shelf_discard(shelf);
    cells[0] = cells[1] = -1;
    shelf = open_shelf();
    assert_ok(stow_shelf_buffer(shelf, "u", &buffer));
    assert_true(restore(shelf));
    assert_memory_equal(cells, ((int[]){world.rank, 7}), sizeof cells);
    stow_shelf_discard(shelf);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(attaching_does_not_recreate_what_a_damaged_generation_may_hold),
        cmocka_unit_test(falling_back_does_not_revive_an_abandoned_run),
        cmocka_unit_test(a_buffer_is_read_where_its_pointer_points_at_the_time),
        cmocka_unit_test(boxes_without_their_offsets_are_refused),
        cmocka_unit_test(a_purged_shelf_is_not_an_empty_one),
        cmocka_unit_test(a_restore_after_a_commit_does_not_pretend_to_roll_back),
        cmocka_unit_test(another_programs_edits_are_not_damage),
        cmocka_unit_test(a_spec_with_no_dtype_is_honoured_or_refused),
    };
    return RUN_SHELF_TESTS(argc, argv, tests);
}
