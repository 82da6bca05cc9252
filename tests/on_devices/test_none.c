/* The last rank can see no device. */
#include "on_devices/tiles.h"
#include "support/scratch.h"

#include <stdlib.h>
#include <stowage/shelf.h>

static const stow_spec usual = {
    .dtype = STOW_F64, .ndim = 1, .shape = {8}, .memory = STOW_MEMORY_DEVICE};

static void assert_all_hear_of_it(stow_status status) {
    assert_refused(status, STOW_ERR_NOT_FOUND, "no device", "(on rank 1)");
    assert_same_message_everywhere(&world);
    assert_int_equal(stow_team_devices(world.team)->count, 0);
}

TEST(every_rank_gets_the_same_error) {
    const char *path = make_scratch();
    if (is_last()) {
        setenv("CUDA_VISIBLE_DEVICES", "", 1);
        setenv("OCL_ICD_VENDORS", path, 1);
    }
    assert_all_hear_of_it(create_refused(usual));
    assert_all_hear_of_it(stow_team_choose_devices(world.team, NULL));

    stow_shelf *shelf = NULL;
    stow_array *u = NULL;
    assert_ok(stow_shelf_open(world.team, path, NULL, &shelf));
    assert_all_hear_of_it(stow_shelf_array(shelf, "u", &usual, &u));
    assert_false(stow_shelf_has(shelf, "u"));
    assert_ok(stow_shelf_close(shelf));
    remove_scratch(path);
}

TEST(the_team_can_go_on_without_devices) {
    stow_spec spec = usual;
    spec.memory = STOW_MEMORY_SHARED;
    stow_array_destroy(create_array(world.team, spec));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_rank_gets_the_same_error),
        cmocka_unit_test(the_team_can_go_on_without_devices),
    };
    return RUN_ON_ALL_RANKS(tests);
}
