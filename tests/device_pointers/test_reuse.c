/* When the driver is asked, and addresses whose kind changes. */
#include "device_pointers/fixture.h"
#include "device_pointers/told_driver.h"

#include <errno.h>

enum { MANY = 8192 };

static int64_t cells[MANY];

static stow_status fill(int64_t length) {
    stow_view view = view_of(cells, length);
    return stow_view_fill(&view, STOW_I64, &cells[1]);
}

TEST(managed_memory_is_the_hosts) {
    tell_driver(cells, true);
    cells[1] = 7;
    errno = 0;
    assert_ok(fill(MANY));
    assert_int_equal(errno, 0);
    assert_int_equal(cells[MANY - 1], 7);
}

TEST(small_accesses_do_not_ask_again) {
    tell_driver(NULL, false);
    assert_ok(fill(1));
    count_questions();
    assert_ok(fill(1));
    assert_int_equal(count_questions(), 0);
}

TEST(a_large_access_notices_that_an_address_has_changed_hands) {
    tell_driver(NULL, false);
    assert_ok(fill(MANY));
    tell_driver(cells, false);
    assert_turned_away(fill(MANY), "data");
    assert_turned_away(fill(1), "data");
    tell_driver(NULL, false);
    assert_ok(fill(1));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(managed_memory_is_the_hosts),
        cmocka_unit_test(small_accesses_do_not_ask_again),
        cmocka_unit_test(a_large_access_notices_that_an_address_has_changed_hands),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
