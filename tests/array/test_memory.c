/* Wrapped, private and untouched memory. The tests of each operation also draw such arrays. */
#include "support/random.h"
#include "support/wrapped.h"

#include <stdio.h>
#include <stdlib.h>
#include <stowage/copy.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void assert_views_agree(const stow_view *view, const stow_view *expected) {
    assert_true(same_box(view->ndim, box_of_view(view), box_of_view(expected)));
    assert_ptr_equal(view->data, expected->data);
    assert_memory_equal(view->strides, expected->strides, (size_t)view->ndim * sizeof(int64_t));
}

static void assert_spec_has_widest_ghosts(const crew *c, const stow_array *array, const buffer *b) {
    stow_box owned = box_of_rank(array, c->rank), whole = box_of_view(&b->view);
    int widths[STOW_MAX_DIMS][2] = {{0}}, ndim = b->view.ndim;
    for (int a = 0; a < ndim && cells_in(ndim, owned) > 0; a++) {
        widths[a][0] = (int)(owned.lo[a] - whole.lo[a]);
        widths[a][1] = (int)(whole.hi[a] - owned.hi[a]);
    }
    MPI_Allreduce(MPI_IN_PLACE, widths, 2 * STOW_MAX_DIMS, MPI_INT, MPI_MAX, c->comm);
    for (int a = 0; a < ndim; a++)
        assert_memory_equal(stow_array_spec(array)->axis[a].width, widths[a], sizeof widths[a]);
}

static void write_through_wrapper(const crew *c) {
    stow_view type = random_type(600);
    while (stow_view_count(&type) == 0) type = random_type(600);
    stow_view model = random_model(type);
    buffer mine;
    stow_array *array = wrap_random_buffer(c, &type, random_order(), &mine), *like = NULL;
    buffer expected = duplicate_buffer(&mine);
    stow_view whole = stow_array_with_ghosts(array);
    assert_int_equal(whole.data == NULL, cells_in(type.ndim, box_of_rank(array, c->rank)) == 0);
    if (whole.data) assert_views_agree(&whole, &mine.view);
    assert_spec_has_widest_ghosts(c, array, &mine);
    assert_ok(stow_array_like(array, &like));
    assert_true(same_box(type.ndim, box_of_rank(like, c->rank), box_of_rank(array, c->rank)));
    load_array(like, &model);
    assert_ok(stow_copy(array, like, NULL));
    assert_ok(stow_ghosts_update(array));
    stow_view local = stow_array_local(array);
    assert_cells_equal(&local, &model);
    stow_array_destroy(array);
    stow_array_destroy(like);
    if (whole.data) copy_cells(&expected.view, &mine.view);
    assert_that(!memcmp(mine.memory, expected.memory, (size_t)mine.bytes), "padding was written");
    free(expected.memory);
    free(model.data);
}

TEST(a_wrapper_uses_the_buffer_and_nothing_around_it) {
    check_crew_property(48, write_through_wrapper);
}

static stow_array *create_slabs(stow_memory memory, int64_t rows_each) {
    return create_array(world.team, (stow_spec){.dtype = STOW_F64,
                                                .ndim = 2,
                                                .shape = {rows_each * world.size, 1024},
                                                .memory = memory,
                                                .splay = {.kind = STOW_SPLAY_EQUAL},
                                                .axis = {STOW_PERIODIC(1)}});
}

static int64_t resident_pages(const stow_array *array) {
    stow_view whole = stow_array_with_ghosts(array);
    size_t page = (size_t)sysconf(_SC_PAGESIZE), skipped = (uintptr_t)whole.data % page;
    size_t pages = (skipped + (size_t)(stow_view_count(&whole) * whole.itemsize) + page - 1) / page;
    unsigned char *flags = allocate((int64_t)pages);
    assert_int_equal(mincore((char *)whole.data - skipped, pages * page, flags), 0);
    int64_t resident = 0;
    for (size_t i = 0; i < pages; i++) resident += flags[i] & 1;
    free(flags);
    return resident;
}

TEST(untouched_memory_gets_its_pages_from_the_caller_one_by_one) {
    for (int64_t rows = 2; rows <= 1024; rows *= 512) {
        stow_array *array = create_slabs(STOW_MEMORY_UNTOUCHED, rows);
        assert_int_equal(resident_pages(array), 0);
        *(double *)stow_array_local(array).data = 1;
        assert_int_equal(resident_pages(array), 1);
        stow_array_destroy(array);
    }
}

/* Also counts the bytes of all shared mappings, which is what fills /dev/shm. */
static bool is_in_shared_mapping(const void *address, int64_t *shared_bytes) {
    FILE *maps = fopen("/proc/self/maps", "r");
    assert_that(maps, "cannot read the mappings");
    char line[4352];
    bool found = false;
    for (*shared_bytes = 0; fgets(line, sizeof line, maps);) {
        char *rest = NULL;
        uintptr_t begin = strtoull(line, &rest, 16), end = strtoull(rest + 1, &rest, 16);
        if (rest[4] != 's') continue;
        *shared_bytes += (int64_t)(end - begin);
        found |= (uintptr_t)address >= begin && (uintptr_t)address < end;
    }
    fclose(maps);
    return found;
}

TEST(private_cells_take_no_shared_memory) {
    int64_t before = 0, after = 0;
    stow_array *shared = create_slabs(STOW_MEMORY_SHARED, 1);
    bool is_shared = is_in_shared_mapping(stow_array_local(shared).data, &before);
    if (stow_team_node_count(world.team) == 1) assert_true(is_shared);
    for (int memory = STOW_MEMORY_PRIVATE; memory <= STOW_MEMORY_UNTOUCHED; memory++) {
        stow_array *array = create_slabs((stow_memory)memory, 4096); /* 32 MiB a rank */
        assert_ok(stow_ghosts_update(array));
        assert_false(is_in_shared_mapping(stow_array_local(array).data, &after));
        assert_true(after - before < 16 * MIB);
        stow_array_destroy(array);
    }
    stow_array_destroy(shared);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(private_cells_take_no_shared_memory),
        cmocka_unit_test(untouched_memory_gets_its_pages_from_the_caller_one_by_one),
        cmocka_unit_test(a_wrapper_uses_the_buffer_and_nothing_around_it),
    };
    return RUN_ON_ALL_RANKS(tests);
}
