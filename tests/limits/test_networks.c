/* What RDMA libraries and other MPIs need of the arena, with mocks of the calls that they hook. */
#include "support/arrays.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define HOOK __attribute__((visibility("default")))

/* A page that this process's network card has pinned. As in a real registration cache, the entry
 * goes only when this process gives the address up. */
static char *pinned;
static int odd_windows, even_windows;

static void unpin(const char *start, size_t bytes) {
    if ((uintptr_t)pinned - (uintptr_t)start < bytes) pinned = NULL;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
HOOK int madvise(void *start, size_t bytes, int advice) {
    if (advice == MADV_DONTNEED || advice == MADV_REMOVE) unpin(start, bytes);
    return (int)syscall(SYS_madvise, start, bytes, advice);
}

/* UCX's hook loses the place to map at. */
HOOK void *mremap(void *start, size_t bytes, size_t new_bytes, int flags, ...) {
    (void)start, (void)bytes, (void)new_bytes;
    assert_that(!(flags & MREMAP_FIXED), "mremap() was given a fifth argument");
    errno = ENOMEM;
    return MAP_FAILED;
}

HOOK int MPI_Win_allocate_shared(MPI_Aint size, int unit, MPI_Info info, MPI_Comm comm, void *base,
                                 MPI_Win *window) {
    if (size > 0) ++*(size % getpagesize() ? &odd_windows : &even_windows);
    return PMPI_Win_allocate_shared(size, unit, info, comm, base, window);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

static stow_spec bytes_each(int64_t bytes) {
    return (stow_spec){.dtype = STOW_U8, .ndim = 1, .shape = {bytes * world.size}};
}

/* A rank also sends straight from the cells of the others on its node. */
static void pin_and_destroy(stow_array *array, int owner) {
    stow_view cells;
    assert_ok(stow_array_peer(array, owner, &cells));
    pinned = (char *)cells.data + cells.shape[0] / 2;
    pinned -= (uintptr_t)pinned % (uintptr_t)getpagesize();
    stow_array_destroy(array);
}

static void assert_nothing_stale(void) {
    unsigned char exists = 1;
    MPI_Barrier(world.comm);
    if (pinned) assert_int_equal(mincore(pinned, 1, &exists), 0);
    assert_that(exists & 1, "rank %d has a page pinned that was given back", world.rank);
    MPI_Barrier(world.comm);
}

TEST(no_rank_keeps_the_pages_of_a_large_array) {
    for (int step = 0; step < 2; step++) {
        pin_and_destroy(create_array(world.team, bytes_each(MIB)),
                        (world.rank + step) % world.size);
        assert_nothing_stale();
    }
}

TEST(nor_those_of_small_ones_once_room_is_short) {
    pin_and_destroy(create_array(world.team, bytes_each(65536)), world.rank);
    assert_refused(create_refused(bytes_each(MIB << 24)), STOW_ERR_MEMORY, "bytes needed");
    assert_nothing_stale();
}

/* MPICH takes seconds over a window of whole pages. */
TEST(no_window_is_a_multiple_of_the_page) {
    stow_array_destroy(create_array(world.team, bytes_each(64)));
    assert_int_equal(even_windows, 0);
    assert_true(world.rank > 0 || odd_windows > 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_rank_keeps_the_pages_of_a_large_array),
        cmocka_unit_test(nor_those_of_small_ones_once_room_is_short),
        cmocka_unit_test(no_window_is_a_multiple_of_the_page),
    };
    return RUN_ON_ALL_RANKS(tests);
}
