/* Calls on a shelf, in which only one rank has the wrong pointer. */
#include "device_pointers/fixture.h"
#include "support/crew.h"
#include "support/scratch.h"

static void with_shelf(void (*body)(stow_shelf *shelf, offer *o)) {
    offer o = make_offer();
    const char *path = make_scratch();
    stow_shelf *shelf = NULL;
    assert_ok(stow_shelf_open(world.team, path, NULL, &shelf));
    body(shelf, &o);
    assert_ok(stow_shelf_close(shelf));
    remove_scratch(path);
    end_offer(&o);
}

static void declare(stow_shelf *shelf, offer *o) {
    void *mine = is_last() ? o->far : o->pinned;
    assert_turned_away(stow_shelf_value(shelf, "v", STOW_I64, mine), "the variable");
    assert_turned_away(stow_shelf_rank_state(shelf, "s", mine, 8, STOW_SAME_RANKS), "the state");
    assert_int_equal(stow_shelf_count(shelf), 0);
    assert_ok(stow_shelf_value(shelf, "v", STOW_I64, o->pinned));
    assert_ok(stow_shelf_rank_state(shelf, "s", mine, is_last() ? 0 : 8, STOW_SAME_RANKS));
    assert_ok(stow_shelf_commit(shelf));
}

static void annotate(stow_shelf *shelf, offer *o) {
    const void *mine = is_last() ? o->far : o->pinned;
    stow_shelf_info info;
    assert_ok(stow_shelf_value(shelf, "v", STOW_I64, o->pinned));
    assert_turned_away(stow_shelf_set_attr(shelf, "v", "k", STOW_I64, LENGTH, mine), "the value");
    assert_turned_away(stow_shelf_set_text(shelf, "v", "k", mine), "the text");
    assert_turned_away(stow_shelf_set_kind(shelf, "v", mine), "the text");
    assert_ok(stow_shelf_describe(shelf, "v", &info));
    assert_int_equal(info.attr_count, 0);
    assert_ok(stow_shelf_set_attr(shelf, "v", "k", STOW_I64, LENGTH, o->pinned));
}

static void set_and_read(stow_shelf *shelf, offer *o) {
    int64_t cells[LENGTH] = {0};
    stow_view host = view_of(cells, LENGTH);
    assert_ok(stow_shelf_set_view(shelf, "u", &o->pinned_view));
    assert_turned_away(stow_shelf_set_view(shelf, "u", world.rank ? NULL : &o->far_view), "data");
    assert_ok(stow_shelf_commit(shelf));
    assert_turned_away(stow_shelf_read(shelf, "u", NULL, &o->far_view), "data");
    assert_ok(stow_shelf_read(shelf, "u", NULL, &host));
    assert_steps(host, 1);
    assert_ok(stow_shelf_read(shelf, "u", NULL, &o->pinned_view));
}

TEST(what_a_commit_would_read_is_refused_when_declared) { with_shelf(declare); }
TEST(attributes_come_from_the_host) { with_shelf(annotate); }
TEST(views_come_from_and_go_to_the_host) { with_shelf(set_and_read); }

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_a_commit_would_read_is_refused_when_declared),
        cmocka_unit_test(attributes_come_from_the_host),
        cmocka_unit_test(views_come_from_and_go_to_the_host),
    };
    return RUN_ON_ALL_RANKS(tests);
}
