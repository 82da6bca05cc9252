/* Looking at the machine must not move the caller's thread, even for a moment. */
#include "support/check.h"

#include <sched.h>
#include <stowage/affinity.h>

static int rebindings;

/* hwloc's calls come here, in place of the C library. */
__attribute__((visibility("default"))) int sched_setaffinity(pid_t pid, size_t size,
                                                             const cpu_set_t *cpuset) {
    (void)pid, (void)size, (void)cpuset;
    rebindings++;
    return 0;
}

TEST(planning_binds_no_thread) {
    stow_affinity *plan = NULL;
    assert_ok(stow_affinity_plan(NULL, &plan));
    assert_int_equal(rebindings, 0);
    stow_affinity_destroy(plan);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(planning_binds_no_thread)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
