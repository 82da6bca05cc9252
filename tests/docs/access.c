/* Runs the sample of docs/access.md. */
#include "docs/workplace.h"

enum { n = 8, task_count = 2 * n };

static stow_box patch_of(int64_t task) { return (stow_box){{task % n, 0}, {task % n + 1, n}}; }

static void compute(const stow_view *block) {
    for (int j = 0; j < n; j++) STOW_AT(double, *block, 0, j) *= 3;
}

TEST(tasks_accumulate_patches) {
    stow_team *team = world.team;
    stow_array *density =
                   create_array(team, (stow_spec){STOW_F64, 2, {n, n}, .global_access = true}),
               *fock;
    stow_view block = {(double[n]){0}, STOW_F64, 2, 8, {1, n}, {8 * n, 8}};
    stow_tasks *tasks;
    number_cells(density);
    assert_ok(stow_array_sync(density));
#include "access/global-access-1.inc"
    assert_true(sum_of(fock) == 3 * n * n * (n * n - 1) / 2.0);
    stow_tasks_destroy(tasks);
    stow_array_destroy(fock);
    stow_array_destroy(density);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(tasks_accumulate_patches)};
    return RUN_ON_ALL_RANKS(tests);
}
