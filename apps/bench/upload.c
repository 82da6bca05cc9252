/* Each rank sends its slab from pinned memory to its devices: through a multi-device array, and
 * with the driver's own calls into the same buffers. */
#include "contender.h"
#include "pattern.h"

#include <stdlib.h>

/* As the drivers declare them, with handles as plain pointers. */
typedef int opencl_write(void *queue, void *buffer, unsigned blocking, size_t offset, size_t bytes,
                         const void *data, unsigned events, const void *after, void *event);
typedef int cuda_write(unsigned long long to, const void *from, size_t bytes, void *stream);
typedef int handle_call(void *handle);

typedef struct lane {
    stow_device_view part;
    void *queue, *context;
} lane;

typedef struct upload {
    const work *work;
    stow_pinned *memory;
    stow_view slab;
    stow_multi_array *array;
    int count;
    lane lanes[STOW_MAX_DEVICES];
    stow_driver_function *write, *flush, *finish, *make_current;
} upload;

static stow_device *first_device;

const char *upload_obstacle(const work *w) {
    bool has_devices =
        stow_team_devices(w->team)->count > 0 || stow_team_choose_devices(w->team, NULL) == STOW_OK;
    return has_devices ? NULL : stow_error_message();
}

static const char *device_name(void) { return stow_device_info_of(first_device)->name; }

static const library driver = {.version = device_name};

static bool is_cuda(void) { return stow_device_info_of(first_device)->backend == STOW_CUDA; }

static void find_driver(upload *s) {
    s->write = stow_device_function(first_device,
                                    is_cuda() ? "cuMemcpyHtoDAsync_v2" : "clEnqueueWriteBuffer");
    s->finish = stow_device_function(first_device, is_cuda() ? "cuStreamSynchronize" : "clFinish");
    s->flush = stow_device_function(first_device, "clFlush");
    s->make_current = stow_device_function(first_device, "cuCtxSetCurrent");
    REQUIRE(s->write && s->finish && (s->flush || s->make_current));
}

static void *setup(const work *w) {
    const stow_device_list *devices = stow_team_devices(w->team);
    upload *s = allocate(sizeof *s);
    *s = (upload){.work = w, .slab = slab_view(w, 0), .count = devices->count};
    first_device = devices->devices[0];
    STOW_CHECK(
        stow_pinned_create(first_device, stow_view_count(&s->slab) * s->slab.itemsize, &s->memory));
    s->slab.data = stow_pinned_data(s->memory);
    STOW_CHECK(stow_multi_array_create(devices, NULL, &s->slab, NULL, &s->array));
    for (int i = 0; i < s->count; i++) {
        stow_queue *queue = NULL;
        STOW_CHECK(stow_device_queue(devices->devices[i], &queue));
        STOW_CHECK(stow_device_context(devices->devices[i], &s->lanes[i].context));
        s->lanes[i].queue = stow_queue_native(queue);
        s->lanes[i].part = stow_device_array_view(stow_multi_array_part(s->array, i));
    }
    return s;
}

static void *setup_rival(const work *w) {
    upload *s = setup(w);
    find_driver(s);
    return s;
}

static void prepare(void *state) {
    upload *s = state;
    pattern_spoil(s->slab);
    STOW_CHECK(stow_multi_array_set(s->array, &s->slab, NULL));
    pattern_fill(s->work, s->slab);
}

static void run_stowage(void *state, int variant) {
    (void)variant;
    upload *s = state;
    STOW_CHECK(stow_multi_array_set(s->array, &s->slab, NULL));
}

static void start_writing(const upload *s, const lane *l) {
    const char *from = (char *)s->slab.data + l->part.cells.start[0] * s->slab.strides[0];
    size_t bytes = (size_t)(stow_view_count(&l->part.cells) * s->slab.itemsize);
    if (bytes == 0) return;
    if (is_cuda()) {
        REQUIRE(((handle_call *)s->make_current)(l->context) == 0);
        REQUIRE(((cuda_write *)s->write)((uintptr_t)l->part.buffer, from, bytes, l->queue) == 0);
    } else {
        REQUIRE(((opencl_write *)s->write)(l->queue, l->part.buffer, 0, 0, bytes, from, 0, NULL,
                                           NULL) == 0);
        REQUIRE(((handle_call *)s->flush)(l->queue) == 0);
    }
}

static void run_driver(void *state, int variant) {
    (void)variant;
    upload *s = state;
    for (int i = 0; i < s->count; i++) start_writing(s, &s->lanes[i]);
    for (int i = 0; i < s->count; i++) {
        if (is_cuda()) REQUIRE(((handle_call *)s->make_current)(s->lanes[i].context) == 0);
        REQUIRE(((handle_call *)s->finish)(s->lanes[i].queue) == 0);
    }
}

static bool check(void *state) {
    upload *s = state;
    pattern_spoil(s->slab);
    STOW_CHECK(stow_multi_array_get(s->array, &s->slab, NULL));
    return pattern_matches(s->work, s->slab);
}

static void teardown(void *state) {
    upload *s = state;
    stow_multi_array_destroy(s->array);
    stow_pinned_destroy(s->memory);
    free(s);
}

const contender stowage_upload = {
    .library = &stowage_library,
    .setup = setup,
    .prepare = prepare,
    .run = run_stowage,
    .check = check,
    .teardown = teardown,
};

const contender driver_upload = {
    .library = &driver,
    .setup = setup_rival,
    .prepare = prepare,
    .run = run_driver,
    .check = check,
    .teardown = teardown,
};
