/* Runs the C samples of docs/local.md. */
#include "docs/workplace.h"

TEST(the_last_local_commit_is_the_newest_state) {
    stow_team *team = world.team;
    stow_shelf *shelf;
    stow_local_info info;
    const char *directory = "local";
    int64_t step = 0;
    enter_workplace();
#include "local/local-commits-1.inc"
    assert_ok(stow_shelf_value(shelf, "step", STOW_I64, &step));
    for (step = 901; step <= 1120; step++) {
#include "local/local-commits-2.inc"
    }
    assert_ok(stow_shelf_close(shelf));
    assert_ok(stow_local_describe("run.shelf", &info));
    assert_true(info.step == 1100 && info.generation == 1);
    leave_workplace();
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_last_local_commit_is_the_newest_state)};
    return RUN_ON_ALL_RANKS(tests);
}
