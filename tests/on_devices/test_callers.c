/* What is particular to the caller's own device memory. The property tests wrap it too. */
#include "device/native.h"
#include "on_devices/tiles.h"
#include "support/scratch.h"

#include <stowage/stowage.h>
#include <string.h>

enum { ROWS = 4, COLUMNS = 6, BYTES = (ROWS + 2) * (COLUMNS + 2) };

typedef unsigned char block[ROWS + 2][COLUMNS + 2];

static stow_box own_box(void) {
    return (stow_box){{(int64_t)ROWS * world.rank}, {(int64_t)ROWS * (world.rank + 1), COLUMNS}};
}

static stow_status wrap(void *data, stow_device_memory where, stow_array **out) {
    stow_view memory;
    const stow_box box = own_box();
    const stow_wrap_options options = {.axis = {STOW_PERIODIC(1), STOW_PERIODIC(1)},
                                       .device = where};
    assert_ok(stow_view_wrap(data, STOW_U8, 0, 2, (int64_t[]){ROWS + 2, COLUMNS + 2},
                             STOW_ROW_MAJOR, &memory));
    return stow_array_wrap(world.team, &memory, &box, &options, out);
}

static stow_array *wrapped(const own_buffer *b) {
    stow_array *array = NULL;
    assert_ok(wrap(b->native, b->where, &array));
    return array;
}

/* These go straight through the driver, on the buffer's own stream. The first does not wait. */
static void paint(const own_buffer *b, int value) {
    native->fill(b->device, b->where.stream, b->native, 0, BYTES, (unsigned char)value);
}

static void look(const own_buffer *b, block cells) {
    native->read(b->device, b->where.stream, b->native, cells, BYTES);
    native->finish(b->device, b->where.stream);
}

static double sum_of(const stow_array *array) {
    double sum = 0;
    assert_ok(stow_sum(array, &sum));
    return sum;
}

TEST(the_librarys_work_falls_between_the_callers_on_its_stream) {
    own_buffer a = create_own_buffer(world.rank, BYTES), b = create_own_buffer(world.rank, BYTES);
    stow_array *u = wrapped(&a), *v = wrapped(&b);
    assert_ptr_equal(stow_queue_native(stow_array_queue(u, 0)), a.where.stream);
    stow_queue_destroy(stow_array_queue(u, 0)); /* does nothing */
    for (int step = 1; step < 4; step++) {
        paint(&a, step + world.rank);
        assert_ok(stow_axpby_enqueue(v, 2, u, 0));
        paint(&a, 99);
        assert_ok(stow_ghosts_update_enqueue(v));
        block cells;
        look(&b, cells);
        assert_int_equal(cells[1][0], 2 * (step + world.rank));
        assert_int_equal(cells[ROWS + 1][1], 2 * (step + (world.rank + 1) % world.size));
        assert_ok(stow_array_swap(u, v));
        const own_buffer first = a;
        a = b, b = first;
    }
    stow_array_destroy(u);
    stow_array_destroy(v);
    release_own_buffers();
}

TEST(a_like_array_is_on_the_same_device_and_stream) {
    const own_buffer b = create_own_buffer(world.rank + 1, BYTES);
    stow_array *u = wrapped(&b), *like = NULL;
    assert_ok(stow_array_like(u, &like));
    assert_int_equal(stow_array_device_tile_count(like), 1);
    assert_ptr_equal(stow_device_array_view(stow_array_device_tile(like, 0)).device, b.device);
    assert_ptr_equal(stow_queue_native(stow_array_queue(like, 0)), b.where.stream);
    assert_null(stow_array_local(u).data);
    assert_null(stow_array_queue(u, 1));
    assert_refused(stow_array_set_stream(u, 1, NULL), STOW_ERR_ARGUMENT, "no tile 1");
    stow_array_destroy(like);
    stow_array_destroy(u);
    release_own_buffers();
}

static stow_shelf *open_with(const char *path, void *const *pointer, stow_device_memory where) {
    stow_shelf *shelf = NULL;
    const stow_buffer declared = {.pointer = pointer,
                                  .dtype = STOW_U8,
                                  .ndim = 2,
                                  .box = own_box(),
                                  .ghosts = {1, 1},
                                  .device = where};
    assert_ok(stow_shelf_open(world.team, path, NULL, &shelf));
    assert_ok(stow_shelf_buffer(shelf, "u", &declared));
    assert_ok(stow_shelf_restore(shelf, NULL));
    return shelf;
}

TEST(a_shelf_follows_the_pointer_and_restores_on_either_side) {
    const char *path = make_scratch();
    own_buffer a = create_own_buffer(0, BYTES), b = create_own_buffer(0, BYTES);
    const own_buffer small = create_own_buffer(0, BYTES - 1);
    b.where = a.where;
    void *current = a.native;
    stow_shelf *shelf = open_with(path, &current, a.where);
    current = is_last() ? small.native : a.native;
    assert_refused(stow_shelf_commit(shelf), STOW_ERR_ARGUMENT, "new buffer", "needs 48");
    current = b.native;
    paint(&b, 5 + world.rank);
    assert_ok(stow_shelf_commit_with(shelf, &(stow_commit_options){.asynchronous = true}));
    paint(&b, 0);
    assert_ok(stow_shelf_close(shelf));

    block cells = {{0}};
    current = cells;
    assert_ok(stow_shelf_close(open_with(path, &current, (stow_device_memory){0})));
    assert_true(cells[ROWS][COLUMNS] == 5 + world.rank);
    assert_int_equal(cells[0][1], world.rank == 0 ? 0 : 4 + world.rank); /* a ghost */
    current = a.native;
    paint(&a, 77);
    assert_ok(stow_shelf_close(open_with(path, &current, a.where)));
    look(&a, cells);
    assert_true(cells[1][1] == 5 + world.rank && cells[1][0] == 77);
    remove_scratch(path);
    release_own_buffers();
}

TEST(what_cannot_be_right_is_refused_on_every_rank) {
    const own_buffer b = create_own_buffer(0, BYTES), small = create_own_buffer(0, BYTES - 1);
    stow_array *u = NULL;
    block on_host;
    assert_refused(wrap(is_last() ? small.native : b.native, b.where, &u), STOW_ERR_ARGUMENT,
                   "47 bytes");
    assert_refused(is_last() ? wrap(on_host, (stow_device_memory){0}, &u)
                             : wrap(b.native, b.where, &u),
                   STOW_ERR_MISMATCH, "host's", "device's");
    assert_refused(wrap(on_host, (stow_device_memory){.stream = b.where.stream}, &u),
                   STOW_ERR_ARGUMENT, "STOW_OPENCL");
    assert_refused(wrap(b.native, (stow_device_memory){.backend = STOW_OPENCL}, &u),
                   STOW_ERR_ARGUMENT, "command queue");
    assert_refused(wrap(b.native, (stow_device_memory){.backend = 7}, &u), STOW_ERR_ARGUMENT,
                   "back end");
    if (count_devices() > 1)
        assert_int_equal(wrap(b.native, create_own_buffer(1, 1).where, &u), STOW_ERR_ARGUMENT);
    assert_null(u);
    release_own_buffers();
}

int cuMemAllocManaged(void **memory, size_t bytes, unsigned flags);

static void check_cuda_kinds(stow_device *device) {
    stow_pinned *pinned = NULL;
    void *managed = NULL;
    assert_ok(stow_pinned_create(device, BYTES, &pinned));
    set_cuda_context(device, context_of(device));
    assert_int_equal(DRIVER(device, cuMemAllocManaged)(&managed, BYTES, 1), 0);
    set_cuda_context(device, NULL);
    memset(managed, 1, BYTES);
    memset(stow_pinned_data(pinned), 1, BYTES);
    void *const memories[] = {stow_pinned_data(pinned), managed, managed};
    const stow_device_memory as_cuda = {.backend = STOW_CUDA};
    stow_array *u = NULL;
    for (int i = 0; i < COUNT_OF(memories); i++) {
        assert_ok(wrap(memories[i], i == 2 ? as_cuda : (stow_device_memory){0}, &u));
        assert_int_equal(stow_array_device_tile_count(u), i == 2);
        assert_true(sum_of(u) == ROWS * COLUMNS * world.size);
        stow_array_destroy(u);
    }
    assert_refused(wrap(memories[0], as_cuda, &u), STOW_ERR_ARGUMENT, "CUDA does not know");
    native->release(device, managed);
    stow_pinned_destroy(pinned);
}

/* As in a program that made its context before it heard of the library. */
static void check_foreign_context(stow_device *found) {
    stow_device *device = NULL;
    void *context = create_opencl_context(found);
    assert_ok(stow_device_adopt_opencl(context, stow_device_info_of(found)->native, &device));
    const own_buffer b = {device,
                          NULL,
                          native->allocate(device, BYTES),
                          {native->create_queue(device), STOW_OPENCL, 0}};
    paint(&b, 1);
    stow_array *u = wrapped(&b);
    assert_true(sum_of(u) == ROWS * COLUMNS * world.size);
    stow_array_destroy(u);
    native->destroy_queue(device, b.where.stream);
    native->release(device, b.native);
    release_opencl_context(found, context);
}

TEST(each_back_ends_other_kinds_of_memory_work) {
    const own_buffer b = create_own_buffer(0, 1);
    (b.where.backend == STOW_OPENCL ? check_foreign_context : check_cuda_kinds)(b.device);
    release_own_buffers();
}

int main(void) {
    stow_device_list found;
    assert_ok(stow_devices_find(STOW_ANY_BACKEND, &found));
    start_native(&found);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_librarys_work_falls_between_the_callers_on_its_stream),
        cmocka_unit_test(a_like_array_is_on_the_same_device_and_stream),
        cmocka_unit_test(a_shelf_follows_the_pointer_and_restores_on_either_side),
        cmocka_unit_test(what_cannot_be_right_is_refused_on_every_rank),
        cmocka_unit_test(each_back_ends_other_kinds_of_memory_work),
    };
    return RUN_ON_ALL_RANKS(tests);
}
