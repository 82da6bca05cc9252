#include "device_pointers/fixture.h"

stow_view view_of(void *data, int64_t length) {
    stow_view view;
    assert_ok(stow_view_wrap(data, STOW_I64, 0, 1, &length, STOW_ROW_MAJOR, &view));
    return view;
}

offer make_offer(void) {
    stow_device_list found;
    assert_ok(stow_devices_find(STOW_CUDA, &found));
    offer o = {.device = found.devices[0]};
    stow_form form = {.dtype = STOW_I64, .ndim = 1, .shape = {LENGTH}};
    assert_ok(stow_device_array_create(o.device, &form, NULL, NULL, &o.owner));
    assert_ok(stow_pinned_create(o.device, LENGTH * sizeof(int64_t), &o.pinning));
    o.far = stow_device_array_view(o.owner).buffer;
    o.pinned = stow_pinned_data(o.pinning);
    for (int i = 0; i < LENGTH; i++) o.pinned[i] = i;
    o.far_view = view_of(o.far, LENGTH);
    o.pinned_view = view_of(o.pinned, LENGTH);
    return o;
}

void end_offer(offer *o) {
    stow_pinned_destroy(o->pinning);
    stow_device_array_destroy(o->owner);
}

void assert_steps(stow_view view, int64_t step) {
    for (int64_t i = 0; i < view.shape[0]; i++)
        assert_int_equal(((const int64_t *)view.data)[i], step * (view.start[0] + i));
}
