/* Arrays under the limit of a control group, whose files are mocked. */
#include "support/arrays.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stowage/ragged.h>
#include <string.h>
#include <unistd.h>

static int64_t limit; /* 0: the machine's own files */

static FILE *file_of(const char *text) {
    FILE *file = fmemopen(NULL, 64, "w+");
    fputs(text, file);
    rewind(file);
    return file;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
__attribute__((visibility("default"))) FILE *fopen(const char *path, const char *mode) {
    char number[32];
    snprintf(number, sizeof number, "%" PRId64 "\n", limit);
    if (limit > 0 && strcmp(path, "/proc/self/cgroup") == 0) return file_of("0::/job/step\n");
    if (limit > 0 && strstr(path, "/sys/fs/cgroup") == path)
        return strstr(path, "/job/memory.max") ? file_of(number) : NULL;
    FILE *(*real)(const char *, const char *) = NULL;
    *(void **)&real = dlsym(RTLD_NEXT, "fopen");
    return real(path, mode);
}

/* The library may go by its last look for a moment. */
static void set_limit(int64_t bytes) {
    limit = bytes;
    usleep(50000);
}

static stow_spec bytes_in(stow_memory memory, int64_t bytes) {
    return (stow_spec){.dtype = STOW_U8, .ndim = 1, .shape = {bytes}, .memory = memory};
}

#define assert_over_limit(call) assert_refused(call, STOW_ERR_MEMORY, "control group", "--mem")

/* Each rank's own part of the larger array would fit. */
static void assert_limit_holds(stow_team *team) {
    for (int memory = STOW_MEMORY_SHARED; memory <= STOW_MEMORY_UNTOUCHED; memory++) {
        stow_spec spec = bytes_in((stow_memory)memory, 24 * MIB);
        stow_array *array = NULL;
        assert_over_limit(stow_array_create(team, &spec, &array));
        stow_array_destroy(create_array(team, bytes_in((stow_memory)memory, 12 * MIB)));
    }
}

TEST(the_ranks_of_a_host_count_together) {
    set_limit(16 * MIB);
    assert_limit_holds(NULL);
    for (int ranks_per_node = 0; ranks_per_node <= 2; ranks_per_node++) {
        crew c = form_crew(0, (stow_team_options){.ranks_per_node = ranks_per_node});
        assert_limit_holds(c.team);
        disband_crew(&c);
    }
    set_limit(0);
}

TEST(small_arrays_are_refused_too) {
    stow_array_destroy(create_array(world.team, bytes_in(STOW_MEMORY_SHARED, 65536)));
    set_limit(4096);
    assert_over_limit(create_refused(bytes_in(STOW_MEMORY_SHARED, 65536)));
    assert_over_limit(create_refused(bytes_in(STOW_MEMORY_PRIVATE, 65536)));
    set_limit(0);
}

TEST(a_ragged_array_does_not_grow_past_it) {
    set_limit(16 * MIB);
    for (int memory = STOW_MEMORY_SHARED; memory <= STOW_MEMORY_PRIVATE; memory++) {
        stow_spec spec = bytes_in((stow_memory)memory, 0);
        spec.splay = (stow_splay){.kind = STOW_SPLAY_RAGGED, .rows = 10};
        stow_array *array = create_array(world.team, spec);
        assert_over_limit(stow_ragged_resize(array, 6 * MIB));
        assert_int_equal(stow_array_local(array).shape[0], 10);
        stow_array_destroy(array);
    }
    set_limit(0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_ranks_of_a_host_count_together),
        cmocka_unit_test(small_arrays_are_refused_too),
        cmocka_unit_test(a_ragged_array_does_not_grow_past_it),
    };
    return RUN_ON_ALL_RANKS(tests);
}
