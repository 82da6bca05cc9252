/* The limits on one process. Only one rank has each, and all must hear which it is. */
#include "support/arrays.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <stowage/shm.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { ALL_PAGES = 0, DATA_PAGES = 5 }; /* columns of /proc/self/statm */

static struct rlimit usual;
static crew fresh; /* with no window yet */

static int64_t read_number(const char *path, int column) {
    char line[256] = "", *next = line;
    FILE *file = fopen(path, "r");
    assert_that(file && fgets(line, sizeof line, file), "cannot read %s", path);
    fclose(file);
    while (column-- > 0) strtoll(next, &next, 10);
    return strtoll(next, NULL, 10);
}

static int64_t in_use(int column) {
    return read_number("/proc/self/statm", column) * getpagesize();
}

static void impose(int resource, int64_t limit, bool on_this_rank) {
    fresh = form_crew(0, (stow_team_options){0});
    assert_int_equal(getrlimit(resource, &usual), 0);
    if (on_this_rank)
        assert_int_equal(setrlimit(resource, &(struct rlimit){(rlim_t)limit, usual.rlim_max}), 0);
}

static void lift(int resource) {
    assert_int_equal(setrlimit(resource, &usual), 0);
    disband_crew(&fresh);
}

static stow_status try_array(stow_team *team, stow_memory memory, int64_t bytes) {
    stow_spec spec = {.dtype = STOW_U8, .ndim = 1, .shape = {bytes}, .memory = memory};
    stow_array *array = NULL;
    stow_status status = stow_array_create(team, &spec, &array);
    stow_array_destroy(array);
    return status;
}

static stow_status try_segment(int64_t bytes) {
    stow_segment *segment = NULL;
    stow_status status = stow_segment_create(NULL, bytes, NULL, &segment);
    stow_segment_close(segment);
    return status;
}

#define assert_names(call, limit) assert_refused(call, STOW_ERR_MEMORY, limit)

TEST(too_little_address_space_is_named) {
    impose(RLIMIT_AS, in_use(ALL_PAGES) + 20 * MIB, is_last());
    assert_names(try_array(fresh.team, STOW_MEMORY_SHARED, 24 * MIB), "ulimit -v");
    assert_ok(try_array(fresh.team, STOW_MEMORY_PRIVATE, 24 * MIB));
    assert_names(try_array(fresh.team, STOW_MEMORY_PRIVATE, 48 * MIB), "ulimit -v");
    if (is_last()) {
        assert_names(try_array(NULL, STOW_MEMORY_SHARED, 24 * MIB), "ulimit -v");
        assert_names(try_segment(24 * MIB), "ulimit -v");
    }
    assert_ok(try_array(fresh.team, STOW_MEMORY_SHARED, 1000));
    lift(RLIMIT_AS);
}

TEST(a_destroyed_array_gives_scarce_address_space_back) {
    impose(RLIMIT_AS, in_use(ALL_PAGES) + 48 * MIB, is_last());
    for (int round = 0; round < 2; round++) {
        assert_ok(try_array(fresh.team, STOW_MEMORY_SHARED, 28 * MIB));
        assert_ok(try_array(NULL, STOW_MEMORY_SHARED, 28 * MIB));
        assert_ok(try_array(fresh.team, STOW_MEMORY_PRIVATE, 56 * MIB));
    }
    lift(RLIMIT_AS);
}

TEST(the_limit_on_data_holds_for_private_memory_alone) {
    impose(RLIMIT_DATA, in_use(DATA_PAGES) + 8 * MIB, is_last());
    assert_names(try_array(fresh.team, STOW_MEMORY_PRIVATE, 24 * MIB), "ulimit -d");
    assert_ok(try_array(fresh.team, STOW_MEMORY_SHARED, 24 * MIB));
    assert_ok(try_segment(12 * MIB));
    lift(RLIMIT_DATA);
}

TEST(the_limit_on_files_raises_no_signal) {
    impose(RLIMIT_FSIZE, 8 * MIB, true);
    assert_names(try_array(fresh.team, STOW_MEMORY_SHARED, 12 * MIB), "ulimit -f");
    assert_names(try_segment(12 * MIB), "ulimit -f");
    assert_ok(try_array(fresh.team, STOW_MEMORY_SHARED, 4 * MIB));
    lift(RLIMIT_FSIZE);
}

TEST(a_rank_without_descriptors_hangs_nobody) {
    const int next = open("/", O_PATH);
    close(next);
    impose(RLIMIT_NOFILE, next, is_last());
    assert_refused(try_array(fresh.team, STOW_MEMORY_SHARED, 1000), STOW_ERR_IO, "ulimit -n");
    lift(RLIMIT_NOFILE);
}

/* Pages whose protections alternate count as a mapping each. */
TEST(nor_does_one_without_mappings) {
    const size_t page = (size_t)getpagesize();
    const size_t most = (size_t)read_number("/proc/sys/vm/max_map_count", 0);
    if (most > 1 << 21) return; /* they could not be used up in a moment */
    fresh = form_crew(0, (stow_team_options){0});
    char *pages = mmap(NULL, most * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_true(pages != MAP_FAILED);
    for (size_t i = 1; i < most && is_last(); i += 2)
        if (mprotect(pages + i * page, page, PROT_READ) != 0) break;
    assert_names(try_array(fresh.team, STOW_MEMORY_SHARED, 1000), "vm.max_map_count");
    munmap(pages, most * page);
    disband_crew(&fresh);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(too_little_address_space_is_named),
        cmocka_unit_test(a_destroyed_array_gives_scarce_address_space_back),
        cmocka_unit_test(the_limit_on_data_holds_for_private_memory_alone),
        cmocka_unit_test(the_limit_on_files_raises_no_signal),
        cmocka_unit_test(a_rank_without_descriptors_hangs_nobody),
        cmocka_unit_test(nor_does_one_without_mappings),
    };
    return RUN_ON_ALL_RANKS(tests);
}
