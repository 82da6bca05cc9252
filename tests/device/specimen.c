#include "device/specimen.h"

#include "device/native.h"
#include "support/cells.h"
#include "support/generate.h"
#include "support/property.h"
#include "support/random.h"

#include <stdlib.h>
#include <string.h>

static bool is_empty(const stow_view *type) { return cells_in(type->ndim, box_of_view(type)) == 0; }

static stow_form form_with(const stow_view *type, stow_order order) {
    stow_form form = {.dtype = type->dtype, .ndim = type->ndim, .order = order};
    if (type->dtype == STOW_OPAQUE) form.itemsize = type->itemsize;
    memcpy(form.shape, type->shape, sizeof form.shape);
    return form;
}

static void pack_strides(stow_view *type, stow_order order) {
    int64_t step = type->itemsize;
    for (int i = 0; i < type->ndim; i++) {
        int a = order == STOW_COLUMN_MAJOR ? i : type->ndim - 1 - i;
        type->strides[a] = step;
        step *= type->shape[a];
    }
}

/* The bytes that the elements reach below element (0, ..., 0), or from it upwards. */
static int64_t reach(const stow_view *view, int sign) {
    int64_t bytes = sign > 0 ? view->itemsize : 0;
    for (int a = 0; a < view->ndim; a++)
        if (view->strides[a] * sign > 0) bytes += (view->shape[a] - 1) * llabs(view->strides[a]);
    return is_empty(view) ? 0 : bytes;
}

/* A kernel would find the elements where the model has them. */
static void assert_described(const specimen *s) {
    stow_device_view view = stow_device_array_view(s->array);
    assert_null(view.cells.data);
    assert_int_equal(view.cells.dtype, s->model.dtype);
    assert_int_equal(view.cells.itemsize, s->model.itemsize);
    assert_int_equal(view.cells.ndim, s->model.ndim);
    assert_memory_equal(view.cells.shape, s->model.shape, s->model.ndim * sizeof(int64_t));
    if (is_empty(&s->model)) return;
    assert_int_equal(view.offset, (char *)s->model.data - s->shadow);
    for (int a = 0; a < s->model.ndim; a++)
        if (s->model.shape[a] > 1) assert_int_equal(view.cells.strides[a], s->model.strides[a]);
}

void assert_matches_shadow(const specimen *s) {
    stow_device_view view = stow_device_array_view(s->array);
    char *got = allocate(s->bytes);
    read_buffer(view.device, view.buffer, got, s->bytes);
    int64_t at = memcmp(got, s->shadow, (size_t)s->bytes) == 0 ? s->bytes : 0;
    while (at < s->bytes && got[at] == s->shadow[at]) at++;
    free(got);
    assert_that(at == s->bytes, "byte %" PRId64 " of %" PRId64 " differs from the model", at,
                s->bytes);
}

static void create(specimen *s, stow_device *device, const stow_form *form,
                   stow_device_options options) {
    static ledger accounts;
    int way = random_below(4);
    if (way >= 2) options.allocator = allocator_of(&accounts);
    if (way == 3) {
        void *memory = s->bytes > 0 ? native->allocate(device, s->bytes) : NULL;
        assert_ok(stow_device_array_wrap(device, memory, one_in(2) ? s->bytes : 0, form, &options,
                                         &s->array));
    } else if (way == 1) {
        buffer from = random_buffer(s->model);
        assert_ok(stow_device_array_create(device, form, &from.view, &options, &s->array));
        copy_cells(&s->model, &from.view);
        free(from.memory);
    } else {
        assert_ok(stow_device_array_create(device, form, NULL, &options, &s->array));
    }
    if (way < 2) assert_matches_shadow(s); /* zero, but for what was copied */
}

specimen random_specimen(stow_device *device, stow_view type) {
    stow_form form = form_with(&type, random_order());
    stow_device_options options = {0};
    pack_strides(&type, form.order);
    if (one_in(2)) {
        random_strides(&type, options.strides);
        memcpy(type.strides, options.strides, sizeof type.strides);
    }
    options.offset = reach(&type, -1) + (one_in(2) ? random_below(300) : 0);
    specimen s = {.model = type, .bytes = is_empty(&type) ? 0 : options.offset + reach(&type, 1)};
    s.shadow = memset(allocate(s.bytes), 0, (size_t)s.bytes);
    free_after_case(s.shadow);
    s.model.data = s.shadow + (s.bytes > 0 ? options.offset : 0);
    create(&s, device, &form, options);
    assert_ptr_equal(stow_device_array_view(s.array).device, device);
    assert_described(&s);
    random_bytes(s.shadow, s.bytes);
    write_buffer(device, stow_device_array_view(s.array).buffer, s.shadow, s.bytes);
    return s;
}

stow_view roomier_type(stow_view type) {
    for (int growths = 0; growths < 3 && type.ndim > 0; growths++) {
        int64_t *extent = &type.shape[random_below(type.ndim)];
        *extent += growths == 0 && one_in(2) ? *extent * random_between(1, 2) : random_below(3);
    }
    if (type.ndim < STOW_MAX_DIMS && one_in(4)) type.shape[type.ndim++] = 2;
    return type;
}

specimen random_window(const specimen *whole, stow_view type) {
    stow_slice slices[STOW_MAX_DIMS];
    int64_t first[STOW_MAX_DIMS] = {0};
    specimen s = *whole;
    s.model = type;
    for (int a = 0; a < whole->model.ndim; a++) {
        int64_t room = whole->model.shape[a], count = a < type.ndim ? type.shape[a] : 1;
        int64_t step = random_between(1, 3);
        while ((count - 1) * step >= room && step > 1) step--;
        int64_t span = count > 0 ? (count - 1) * step + 1 : 0, low = random_between(0, room - span);
        bool is_reversed = count > 0 && one_in(4);
        first[a] = is_reversed ? low + span - 1 : low;
        slices[a] = a >= type.ndim ? stow_index(low)
                    : is_reversed  ? stow_range(first[a], low > 0 ? low - 1 : STOW_NONE, -step)
                                   : stow_range(low, low + span, step);
        s.model.strides[a] = whole->model.strides[a] * (is_reversed ? -step : step);
    }
    s.model.data = is_empty(&type) ? s.shadow : element_at(&whole->model, first);
    assert_ok(stow_device_array_slice(whole->array, whole->model.ndim, slices, &s.array));
    assert_described(&s);
    return s;
}

specimen random_specimen_or_window(stow_device *device, stow_view type) {
    if (one_in(3)) return random_specimen(device, type);
    specimen whole = random_specimen(device, roomier_type(type)), s = random_window(&whole, type);
    stow_device_array_destroy(whole.array);
    return s;
}

specimen random_alias(const specimen *whole, stow_view type) {
    stow_device_view view = stow_device_array_view(whole->array);
    stow_form form = form_with(&type, random_order());
    specimen s = *whole;
    s.model = type;
    pack_strides(&s.model, form.order);
    stow_device_options options = {.offset = random_between(0, s.bytes - reach(&s.model, 1))};
    s.model.data = s.shadow + options.offset;
    assert_ok(stow_device_array_wrap(view.device, view.buffer, 0, &form, &options, &s.array));
    return s;
}
