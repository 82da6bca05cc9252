/* Kernels that cannot populate memory, or have no pages to give, by a mock of madvise(). */
#include "support/arrays.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#define HOOK __attribute__((visibility("default")))
#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

static int refusal; /* the errno of populating, or 0 */
static bool takes_the_room, is_full;

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
HOOK int madvise(void *start, size_t bytes, int advice) {
    if (advice != MADV_POPULATE_WRITE || !refusal)
        return (int)syscall(SYS_madvise, start, bytes, advice);
    is_full = takes_the_room;
    errno = refusal;
    return -1;
}

HOOK int statvfs(const char *path, struct statvfs *info) {
    (void)path;
    *info = (struct statvfs){.f_frsize = MIB, .f_blocks = 1024, .f_bavail = is_full ? 0 : 1024};
    return 0;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

static stow_spec large_array_in(stow_memory memory) {
    return (stow_spec){
        .dtype = STOW_U8, .ndim = 1, .shape = {4 * MIB * world.size}, .memory = memory};
}

static void assert_has_its_pages(const stow_array *array) {
    const stow_view cells = stow_array_local(array);
    for (int64_t at = 0; at < cells.shape[0]; at += getpagesize()) {
        char *byte = (char *)cells.data + at;
        unsigned char exists = 0;
        assert_int_equal(mincore(byte - (uintptr_t)byte % (uintptr_t)getpagesize(), 1, &exists), 0);
        assert_that(exists & 1, "byte %" PRId64 " has no page", at);
    }
}

/* Linux before 5.14. A page that came only at first use could kill the job with SIGBUS. */
TEST(an_old_kernel_gives_the_pages_at_once_too) {
    refusal = EINVAL;
    for (int memory = STOW_MEMORY_SHARED; memory <= STOW_MEMORY_PRIVATE; memory++) {
        stow_array *array = create_array(world.team, large_array_in((stow_memory)memory));
        assert_has_its_pages(array);
        stow_array_destroy(array);
    }
    refusal = 0;
}

TEST(a_rank_that_gets_no_pages_tells_all) {
    refusal = is_last() ? ENOMEM : 0;
    for (int memory = STOW_MEMORY_SHARED; memory <= STOW_MEMORY_PRIVATE; memory++)
        assert_refused(create_refused(large_array_in((stow_memory)memory)), STOW_ERR_MEMORY,
                       "gives no pages", "cpuset");
    refusal = 0;
}

TEST(others_may_fill_dev_shm_after_it_was_measured) {
    refusal = is_last() ? EFAULT : 0;
    takes_the_room = true;
    assert_refused(create_refused(large_array_in(STOW_MEMORY_SHARED)), STOW_ERR_MEMORY,
                   "is too full", " 0 bytes free");
    refusal = 0;
    takes_the_room = is_full = false;
    stow_array_destroy(create_array(world.team, large_array_in(STOW_MEMORY_SHARED)));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_old_kernel_gives_the_pages_at_once_too),
        cmocka_unit_test(a_rank_that_gets_no_pages_tells_all),
        cmocka_unit_test(others_may_fill_dev_shm_after_it_was_measured),
    };
    return RUN_ON_ALL_RANKS(tests);
}
