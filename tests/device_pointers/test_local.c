/* Calls that need no team. */
#include "device_pointers/fixture.h"
#include "support/peer.h"

static stow_view reversed(const stow_view *view) {
    stow_view turned;
    stow_slice backwards = stow_range(STOW_NONE, STOW_NONE, -1);
    assert_ok(stow_view_slice(view, 1, &backwards, &turned));
    return turned;
}

TEST(a_devices_memory_can_be_described) {
    offer o = make_offer();
    stow_view turned = reversed(&o.far_view);
    assert_ptr_equal(turned.data, o.far + LENGTH - 1);
    assert_ok(stow_view_transpose(&o.far_view, NULL, &turned));
    assert_int_equal(stow_form_of(&turned).shape[0], LENGTH);
    assert_int_equal(stow_view_count(&turned), LENGTH);
    end_offer(&o);
}

TEST(views_are_copied_and_filled_on_the_host_only) {
    offer o = make_offer();
    int64_t cells[LENGTH] = {0};
    stow_view host = view_of(cells, LENGTH), empty = view_of(o.far, 0);
    assert_turned_away(stow_view_copy(&host, &o.far_view), "the view's data");
    assert_turned_away(stow_view_copy(&o.far_view, &host), "the view's data");
    assert_turned_away(stow_view_fill(&o.far_view, STOW_I64, cells), "the view's data");
    assert_turned_away(stow_view_fill(&host, STOW_I64, o.far), "the value");
    assert_steps(host, 0);
    assert_ok(stow_view_copy(&empty, &empty));
    assert_ok(stow_view_copy(&host, &o.pinned_view));
    assert_steps(host, 1);
    assert_ok(stow_view_fill(&o.pinned_view, STOW_I64, o.pinned));
    assert_steps(o.pinned_view, 0);
    end_offer(&o);
}

TEST(the_host_side_of_a_transfer_is_the_hosts) {
    offer o = make_offer();
    stow_device_array *array = NULL;
    assert_turned_away(stow_device_array_create(o.device, NULL, &o.far_view, NULL, &array), "data");
    assert_ok(stow_device_array_create(o.device, NULL, &o.pinned_view, NULL, &array));
    assert_turned_away(stow_device_array_set(array, &o.far_view, NULL), "data");
    assert_turned_away(stow_device_array_get(array, &o.far_view, NULL), "data");
    assert_ok(stow_device_array_get(array, &o.pinned_view, NULL));
    assert_steps(o.pinned_view, 1);
    stow_device_array_destroy(array);

    stow_device_list devices;
    stow_multi_array *multi = NULL;
    assert_ok(stow_devices_find(STOW_CUDA, &devices));
    assert_turned_away(stow_multi_array_create(&devices, NULL, &o.far_view, NULL, &multi), "data");
    assert_ok(stow_multi_array_create(&devices, NULL, &o.pinned_view, NULL, &multi));
    assert_turned_away(stow_multi_array_set(multi, &o.far_view, NULL), "data");
    assert_turned_away(stow_multi_array_get(multi, &o.far_view, NULL), "data");
    stow_multi_array_destroy(multi);
    end_offer(&o);
}

TEST(no_segment_is_made_from_a_devices_memory) {
    offer o = make_offer();
    stow_named *named = NULL;
    stow_pack *pack = NULL;
    stow_view views[] = {o.pinned_view, o.far_view};
    stow_pack_entry entry = {"k", 2, .views = views};
    assert_turned_away(stow_named_create("n", NULL, &o.far_view, NULL, &named), "data");
    assert_turned_away(stow_named_open("n", NULL, &o.far_view, NULL, &named, NULL), "data");
    assert_turned_away(stow_pack_create("p", 1, &entry, NULL, &pack), "data");
    assert_turned_away(stow_pack_lay_out("p", 1, &entry, NULL, &pack), "data");
    assert_int_equal(count_shm_files(), 0);
    entry.count = 1;
    assert_ok(stow_pack_create("p", 1, &entry, NULL, &pack));
    assert_ok(stow_pack_view(pack, "k", 0, &views[0]));
    assert_steps(views[0], 1);
    stow_pack_close(pack);
    end_offer(&o);
}

TEST(a_named_array_stays_as_it_was) {
    offer o = make_offer();
    stow_named *n = NULL;
    assert_ok(stow_named_create("n", NULL, &o.pinned_view, NULL, &n));
    assert_turned_away(stow_named_get(n, 0, NULL, &o.far_view), "data");
    assert_turned_away(stow_named_set(n, 0, NULL, &o.far_view), "data");
    assert_turned_away(stow_named_get_rows(n, LENGTH, o.pinned, &o.far_view), "data");
    assert_turned_away(stow_named_set_rows(n, LENGTH, o.pinned, &o.far_view), "data");
    assert_turned_away(stow_named_get_rows(n, LENGTH, o.far, &o.pinned_view), "list of rows");
    assert_turned_away(stow_named_set_rows(n, LENGTH, o.far, &o.pinned_view), "list of rows");
    assert_turned_away(stow_named_get_at(n, o.pinned, STOW_I64, o.far), "data");
    assert_turned_away(stow_named_set_at(n, o.pinned, STOW_I64, o.far), "data");
    assert_steps(stow_named_view(n), 1);
    assert_ok(stow_named_get_rows(n, LENGTH, o.pinned, &o.pinned_view));
    assert_steps(o.pinned_view, 1);
    stow_named_close(n);
    end_offer(&o);
}

TEST(a_channel_refuses_before_it_waits_and_keeps_its_message) {
    offer o = make_offer();
    stow_channel *sender = NULL, *receiver = NULL;
    stow_channel_spec spec = {.largest = stow_form_of(&o.far_view), .slots = 1};
    assert_ok(stow_channel_create("c", STOW_SENDER, &spec, NULL, &sender));
    assert_ok(stow_channel_attach("c", STOW_RECEIVER, NULL, &receiver));
    stow_view views[] = {o.far_view, reversed(&o.far_view), view_of(o.far, 2 * LENGTH)}, got;
    for (int messages = 0; messages < 2; messages++) {
        for (int i = 0; i < 2; i++)
            assert_turned_away(stow_channel_send(sender, &views[i], STOW_FOREVER), "data");
        for (int i = 0; i < COUNT_OF(views); i++)
            assert_turned_away(stow_channel_receive(receiver, &views[i], STOW_FOREVER, &got),
                               "data");
        if (messages == 0) assert_ok(stow_channel_send(sender, &o.pinned_view, 0));
    }
    assert_ok(stow_view_fill(&o.pinned_view, STOW_I64, o.pinned));
    assert_ok(stow_channel_receive(receiver, &o.pinned_view, 0, NULL));
    assert_steps(o.pinned_view, 1);
    assert_int_equal(stow_channel_receive(receiver, &o.pinned_view, 0, NULL), STOW_ERR_TIMEOUT);
    stow_channel_close(sender);
    stow_channel_close(receiver);
    end_offer(&o);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_devices_memory_can_be_described),
        cmocka_unit_test(views_are_copied_and_filled_on_the_host_only),
        cmocka_unit_test(the_host_side_of_a_transfer_is_the_hosts),
        SHM_TEST(no_segment_is_made_from_a_devices_memory),
        SHM_TEST(a_named_array_stays_as_it_was),
        SHM_TEST(a_channel_refuses_before_it_waits_and_keeps_its_message),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
