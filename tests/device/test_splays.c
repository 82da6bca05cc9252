/* Random multi-device arrays, whose parts must hold what a whole array on the host does. */
#include "device/specimen.h"
#include "support/cells.h"
#include "support/generate.h"
#include "support/property.h"
#include "support/random.h"

#include <stdlib.h>
#include <string.h>

enum { CASES = 300, LARGE_CASES = 3, MOST_CELLS = 400 };

static bool is_large;

/* Large ones get a thread for each device. */
static stow_view next_type(void) {
    if (!is_large) return random_type(MOST_CELLS);
    return (stow_view){.dtype = STOW_OPAQUE, .itemsize = 130, .ndim = 2, .shape = {171, 197}};
}

static stow_device_list shuffled(const stow_device_list *list, int count) {
    int order[STOW_MAX_DEVICES];
    random_permutation(list->count, order);
    stow_device_list some = {.count = count};
    for (int i = 0; i < count; i++) some.devices[i] = list->devices[order[i]];
    return some;
}

static stow_device_list some_devices(void) {
    return shuffled(&devices,
                    is_large || one_in(2) ? devices.count : 1 + random_below(devices.count));
}

typedef struct spread {
    stow_multi_array *array;
    stow_device_list list;
    stow_box boxes[MOST_PARTS];
} spread;

static stow_view cells_of(const stow_view *whole, stow_box box) {
    stow_view part = *whole;
    for (int a = 0; a < whole->ndim; a++) part.shape[a] = box.hi[a] - box.lo[a];
    if (cells_in(whole->ndim, box) > 0) part.data = element_at(whole, box.lo);
    return part;
}

static void assert_spread_holds(const spread *s, const stow_view *whole) {
    for (int i = 0; i < s->list.count; i++) {
        const stow_device_array *part = stow_multi_array_part(s->array, i);
        stow_device_view view = stow_device_array_view(part);
        stow_view expected = cells_of(whole, s->boxes[i]);
        assert_ptr_equal(view.device, s->list.devices[i]);
        assert_true(same_box(whole->ndim, box_of_view(&view.cells), s->boxes[i]));
        assert_holds(part, &expected);
    }
}

static void assemble(spread *s, const stow_form *form, const stow_view *whole,
                     const stow_multi_options *options) {
    stow_device_array *parts[MOST_PARTS];
    for (int i = 0; i < s->list.count; i++) {
        stow_view cells = cells_of(whole, s->boxes[i]);
        parts[i] = random_specimen_or_window(s->list.devices[i], cells).array;
        assert_ok(stow_device_array_set(parts[i], &cells, NULL));
    }
    assert_ok(stow_multi_array_assemble(s->list.count, parts, form, options, &s->array));
    for (int i = 0; i < s->list.count; i++) stow_device_array_destroy(parts[i]);
}

static spread random_spread(stow_device_list list, const stow_view *whole) {
    spread s = {.list = list};
    splay_tables tables;
    stow_splay splay = random_splay(whole->ndim, whole->shape, list.count, &tables);
    stow_form form = stow_form_of(whole);
    form.order = random_order();
    stow_layout *layout = NULL;
    assert_ok(stow_layout_create(&splay, form.ndim, form.shape, form.order, list.count, &layout));
    for (int i = 0; i < list.count; i++) assert_ok(stow_layout_box(layout, i, &s.boxes[i]));
    stow_layout_destroy(layout);
    stow_multi_options options = {.splay = &splay};
    if (!is_large && one_in(3))
        assemble(&s, &form, whole, &options);
    else
        assert_ok(stow_multi_array_create(&list, &form, whole, &options, &s.array));
    return s;
}

static buffer kept_buffer(stow_view type) {
    buffer b = random_buffer(type);
    free_after_case(b.memory);
    return b;
}

typedef struct lanes {
    int count; /* 0 for blocking calls */
    lane each[MOST_PARTS];
    stow_queue *queues[MOST_PARTS];
} lanes;

static lanes random_lanes(const stow_device_list *list) {
    lanes l = {.count = one_in(2) ? list->count : 0};
    for (int i = 0; i < l.count; i++) {
        l.each[i] = random_lane(list->devices[i]);
        l.queues[i] = l.each[i].queue;
    }
    return l;
}

static stow_queue *const *queues_of(const lanes *l) { return l->count > 0 ? l->queues : NULL; }

static void close_lanes(const lanes *l) {
    for (int i = 0; i < l->count; i++) close_lane(&l->each[i]);
}

static void setting_and_getting(void) {
    stow_view type = next_type(), fresh;
    buffer first = kept_buffer(type), second = kept_buffer(type), got = kept_buffer(type);
    buffer expected = duplicate_buffer(&got);
    free_after_case(expected.memory);
    copy_cells(&expected.view, &second.view);
    spread s = random_spread(some_devices(), &first.view);
    assert_spread_holds(&s, &first.view);

    lanes l = random_lanes(&s.list);
    stow_view elsewhere = second.view;
    elsewhere.start[0] = 7;
    assert_ok(stow_multi_array_set(s.array, &elsewhere, queues_of(&l)));
    assert_ok(stow_multi_array_get(s.array, &got.view, queues_of(&l)));
    assert_ok(stow_multi_array_get_new(s.array, queues_of(&l), &fresh));
    free_after_case(fresh.data);
    for (int i = 0; i < l.count; i++) wait_for_lane(&l.each[i]);
    assert_true(memcmp(got.memory, expected.memory, (size_t)got.bytes) == 0);
    assert_cells_equal(&second.view, &fresh);
    assert_spread_holds(&s, &second.view);
    stow_multi_array_destroy(s.array);
    close_lanes(&l);
}

/* The source is set on the same queues just before, and destroyed just after. */
static void copying(void) {
    stow_view type = next_type();
    buffer old = kept_buffer(type), wanted = kept_buffer(type);
    spread to = random_spread(some_devices(), &old.view);
    spread from = random_spread(shuffled(&to.list, to.list.count), &old.view);
    lanes l = random_lanes(&to.list), reordered = l;
    for (int i = 0; i < l.count; i++)
        for (int j = 0; j < l.count; j++)
            if (from.list.devices[i] == to.list.devices[j]) reordered.queues[i] = l.queues[j];
    assert_ok(stow_multi_array_set(from.array, &wanted.view, queues_of(&reordered)));
    assert_ok(stow_multi_array_copy(to.array, from.array, queues_of(&l)));
    stow_multi_array_destroy(from.array);
    for (int i = 0; i < l.count; i++) wait_for_lane(&l.each[i]);
    assert_spread_holds(&to, &wanted.view);
    stow_multi_array_destroy(to.array);
    close_lanes(&l);
}

static void check_at_both_sizes(void (*property)(void)) {
    is_large = false;
    check_property(CASES, property);
    is_large = true;
    check_property(LARGE_CASES, property);
}

TEST(any_splay_is_set_and_got) { check_at_both_sizes(setting_and_getting); }
TEST(any_splay_is_copied_to_any_other) { check_at_both_sizes(copying); }

int test_splays(void) {
    const struct CMUnitTest splays[] = {
        DEVICE_TEST(any_splay_is_set_and_got),
        DEVICE_TEST(any_splay_is_copied_to_any_other),
    };
    return cmocka_run_group_tests(splays, NULL, NULL);
}
