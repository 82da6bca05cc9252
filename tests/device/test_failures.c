/* A workout of the whole interface, in which each call to the stand-in fails in its turn. */
#include "device/fresh.h"
#include "device/native.h"
#include "support/cells.h"
#include "support/property.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { OUT_OF_MEMORY = 2, UNKNOWN = 999, SIDE = 24, LARGE = 2 * (1 << 17) /* for threads */ };

/* The pinned blocks that the library keeps after a workout in which nothing fails. */
enum { STAGES = 3 };

static int injected_error;

/* What the workout has made so far. */
static struct workout {
    stow_device_array *array, *mirror, *other, *wrapped;
    stow_multi_array *slabs, *columns, *large;
    stow_queue *queues[2], *borrowed;
    stow_pinned *pinned;
    stow_view got;
} w;

static stow_view square, transposed, line;

#define TRY(call)                                                                                  \
    do {                                                                                           \
        stow_status tried = call;                                                                  \
        if (tried != STOW_OK) return tried;                                                        \
    } while (0)

static stow_status check_got(stow_status status, const stow_view *expected) {
    if (status == STOW_OK) assert_cells_equal(expected, &w.got);
    if (status != STOW_OK) assert_null(w.got.data);
    free(w.got.data);
    return status;
}

static stow_status use_one_device(stow_device *device) {
    const stow_slice backwards[] = {stow_range(-1, STOW_NONE, -1)};
    stow_form form = F64_FORM(SIDE, SIDE);
    TRY(stow_device_array_create(device, NULL, &square, NULL, &w.array));
    TRY(stow_pinned_create(device, 100, &w.pinned));
    TRY(stow_queue_create(device, &w.queues[0]));
    TRY(stow_queue_wrap(device, NULL, &w.borrowed));
    void *memory = stow_device_array_view(w.array).buffer;
    TRY(stow_device_array_wrap(device, memory, 8 * SIDE * SIDE, &form, NULL, &w.wrapped));
    TRY(stow_device_array_slice(w.array, 1, backwards, &w.mirror));
    TRY(stow_device_array_set(w.mirror, &transposed, w.queues[0]));
    TRY(stow_device_array_copy(w.array, w.mirror, w.queues[0]));
    TRY(stow_queue_finish(w.queues[0]));
    TRY(stow_device_array_create(devices.devices[1], &form, NULL, NULL, &w.other));
    TRY(stow_device_array_copy(w.other, w.wrapped, NULL));
    return check_got(stow_device_array_get_new(w.other, NULL, &w.got), &transposed);
}

static stow_status use_both_devices(void) {
    stow_multi_options by_columns = {.splay = &(stow_splay){.grid = {1, 2}}};
    TRY(stow_queue_create(devices.devices[1], &w.queues[1]));
    TRY(stow_multi_array_create(&devices, &F64_FORM(SIDE, SIDE), NULL, NULL, &w.slabs));
    TRY(stow_multi_array_create(&devices, NULL, &square, &by_columns, &w.columns));
    TRY(stow_multi_array_copy(w.slabs, w.columns, w.queues));
    for (int i = 0; i < 2; i++) TRY(stow_queue_finish(w.queues[i]));
    TRY(check_got(stow_multi_array_get_new(w.slabs, NULL, &w.got), &square));
    TRY(stow_multi_array_create(&devices, NULL, &line, NULL, &w.large));
    return stow_multi_array_get(w.large, &line, NULL);
}

static stow_status work_out(void) {
    TRY(stow_devices_find(STOW_CUDA, &devices));
    TRY(use_one_device(devices.devices[0]));
    return use_both_devices();
}

static stand_in_counts counts_of_driver(void) {
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    void *address = dlsym(driver, "stand_in_take_counts");
    __typeof__(stand_in_take_counts) *take = NULL;
    memcpy(&take, &address, sizeof take);
    return take();
}

static void tidy_up(void) {
    stow_device_array_destroy(w.wrapped);
    stow_device_array_destroy(w.array);
    stow_device_array_destroy(w.mirror);
    stow_device_array_destroy(w.other);
    stow_multi_array_destroy(w.slabs);
    stow_multi_array_destroy(w.columns);
    stow_multi_array_destroy(w.large);
    stow_queue_destroy(w.queues[0]);
    stow_queue_destroy(w.queues[1]);
    stow_queue_destroy(w.borrowed);
    stow_pinned_destroy(w.pinned);
    w = (struct workout){0};
    stand_in_counts left = counts_of_driver();
    assert_true(left.buffers == 0 && left.pending == 0 && left.streams <= devices.count);
    assert_in_range(left.pinned_blocks, 0, STAGES);
    if (devices.count > 0) assert_null(current_cuda_context(devices.devices[0]));
}

/* The library can do without the answers to these. */
static bool is_optional(const char *function) {
    return strstr(function, "PCIBusId") || strstr(function, "Uuid") ||
           strstr(function, "AddressRange");
}

static void check_verdict(stow_status status, const char *function) {
    /* A host view is taken to be the host's if the driver cannot say. */
    if (status == STOW_OK && strcmp(function, "cuPointerGetAttribute") == 0) return;
    /* Cells go through the host if there is no peer access or no room, and a wait does for an
     * event. What fails as memory is freed is kept for the team. */
    if (status == STOW_OK && (injected_error == OUT_OF_MEMORY || strstr(function, "Peer") ||
                              strstr(function, "cuEvent") || strstr(function, "Synchronize")))
        return;
    if (is_optional(function))
        assert_ok(status);
    else if (devices.count == 0)
        assert_refused(status, STOW_ERR_DEVICE, "CUDA", function);
    else if (injected_error == OUT_OF_MEMORY)
        assert_refused(status, STOW_ERR_MEMORY, "CUDA device",
                       strstr(stow_error_message(), "no room") ? "bytes" : function);
    else
        assert_refused(status, STOW_ERR_DEVICE, "CUDA device", function, "unknown error");
}

static void survives(void) {
    stow_status status = work_out();
    stand_in_counts c = counts_of_driver();
    if (c.injected_failures == 0) {
        assert_ok(status);
        assert_in_range(c.pinned_blocks, 2, STAGES + 1);
        exit(EXIT_SKIPPED);
    }
    check_verdict(status, c.failed_function);
    assert_true(c.pending == 0 || strcmp(c.failed_function, "cuStreamSynchronize") == 0);
    tidy_up();
    if (devices.count == 0) return;
    assert_ok(work_out());
    tidy_up();
}

static void fail_each_call_with(int error) {
    square = host_of(F64_FORM(SIDE, SIDE));
    line = host_of(F64_FORM(LARGE));
    assert_ok(stow_view_transpose(&square, NULL, &transposed));
    injected_error = error;
    char setting[64];
    int call = 0;
    do snprintf(setting, sizeof setting, "STAND_IN_FAIL=*:%d:%d", ++call, error);
    while (IN_FRESH_PROCESS(survives, setting, "CUDA_VISIBLE_DEVICES=0,1") != EXIT_SKIPPED);
    assert_in_range(call, 60, 1000);
    free_case_memory();
}

TEST(any_call_may_fail) { fail_each_call_with(UNKNOWN); }
TEST(any_call_may_run_out_of_memory) { fail_each_call_with(OUT_OF_MEMORY); }

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(any_call_may_fail),
                                       cmocka_unit_test(any_call_may_run_out_of_memory)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
