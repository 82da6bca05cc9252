#include "shelf/fixture.h"

#include <dirent.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

char shelf_path[SHELF_PATH_BYTES];
static char scratch[32];

void barrier(void) {
    if (world.size > 1) MPI_Barrier(world.comm);
}

static void assert_nothing_is_open(void) {
    DIR *descriptors = opendir("/proc/self/fd");
    assert_that(descriptors, "cannot list the descriptors");
    for (const struct dirent *entry; (entry = readdir(descriptors));) {
        char target[TEXT_BYTES] = "";
        if (readlinkat(dirfd(descriptors), entry->d_name, target, sizeof target - 1) > 0)
            assert_that(!strstr(target, scratch), "%s was left open", target);
    }
    closedir(descriptors);
}

static int remove_member(const char *path, const struct stat *info, int kind, struct FTW *place) {
    (void)info, (void)kind, (void)place;
    return remove(path);
}

void remove_tree(const char *path) {
    assert_int_equal(nftw(path, remove_member, 4, FTW_DEPTH | FTW_PHYS), 0);
}

void run_case(void (*body)(void)) {
    snprintf(scratch, sizeof scratch, "scratch.XXXXXX");
    if (world.rank == 0) assert_non_null(mkdtemp(scratch));
    if (world.size > 1) MPI_Bcast(scratch, sizeof scratch, MPI_CHAR, 0, world.comm);
    snprintf(shelf_path, sizeof shelf_path, "%s/run.shelf", scratch);
    body();
    assert_nothing_is_open();
    barrier();
    if (world.rank == 0) remove_tree(scratch);
}

int run_shelf_tests(int argc, char **argv, const struct CMUnitTest *tests, int count) {
    if (argc < 2 || strcmp(argv[1], "--alone") != 0) return run_on_all_ranks(tests, count);
    world = (crew){.size = 1};
    int failures = _cmocka_run_group_tests("alone", tests, (size_t)count, NULL, NULL);
    int is_initialised = 0;
    MPI_Initialized(&is_initialised);
    return failures + is_initialised;
}

const char *in_shelf(const char *member) {
    static char path[TEXT_BYTES];
    snprintf(path, sizeof path, "%s/%s", shelf_path, member);
    return path;
}

const char *beside_shelf(const char *name) {
    static char path[TEXT_BYTES];
    snprintf(path, sizeof path, "%s/%s", scratch, name);
    return path;
}

const char *generation_path(int64_t generation) {
    char member[32];
    snprintf(member, sizeof member, "%08" PRId64 ".h5", generation);
    return in_shelf(member);
}

void on_ranks(int ranks, void (*part)(void)) {
    assert_true(ranks <= world.size);
    crew all = world, few = form_crew(world.rank < ranks ? 0 : MPI_UNDEFINED, world.options);
    world = few;
    if (few.size > 0) part();
    world = all;
    disband_crew(&few);
    barrier();
}

stow_shelf *open_shelf(void) {
    stow_shelf *shelf = NULL;
    assert_ok(stow_shelf_open(world.team, shelf_path, NULL, &shelf));
    return shelf;
}

stow_shelf *open_with(stow_shelf_options options) {
    stow_shelf *shelf = NULL;
    assert_ok(stow_shelf_open(world.team, shelf_path, &options, &shelf));
    return shelf;
}

stow_shelf *open_reader(int64_t generation) {
    return open_with((stow_shelf_options){.generation = generation, .read_only = true});
}

stow_spec plane(int64_t rows, int64_t columns) {
    return (stow_spec){.dtype = STOW_I64, .ndim = 2, .shape = {rows, columns}};
}

stow_spec ragged(int64_t rows, int64_t columns) {
    stow_spec spec = plane(0, columns);
    spec.splay = (stow_splay){.kind = STOW_SPLAY_RAGGED, .rows = rows};
    return spec;
}

stow_array *declare(stow_shelf *shelf, const char *name, stow_spec spec) {
    stow_array *array = NULL;
    assert_ok(stow_shelf_array(shelf, name, &spec, &array));
    return array;
}

stow_shelf_info describe(const stow_shelf *shelf, const char *name) {
    stow_shelf_info info;
    assert_ok(stow_shelf_describe(shelf, name, &info));
    return info;
}

bool restore(stow_shelf *shelf) {
    bool resumed = true;
    assert_ok(stow_shelf_restore(shelf, &resumed));
    return resumed;
}

stow_array *declare_steady(stow_shelf *shelf, const char *name, stow_spec spec) {
    stow_array *array = declare(shelf, name, spec);
    assert_ok(stow_shelf_set_steady(shelf, name));
    return array;
}

void start_commit(stow_shelf *shelf) {
    assert_ok(stow_shelf_commit_with(shelf, &(stow_commit_options){.asynchronous = true}));
}

stow_commit_info report_of(const stow_shelf *shelf) {
    stow_commit_info report;
    assert_ok(stow_shelf_describe_commit(shelf, &report));
    return report;
}

stow_commit_info commit_with(stow_shelf *shelf, stow_commit_options options) {
    assert_ok(stow_shelf_commit_with(shelf, &options));
    assert_ok(stow_shelf_wait(shelf));
    return report_of(shelf);
}

stow_commit_info commit(stow_shelf *shelf) { return commit_with(shelf, (stow_commit_options){0}); }

void finish_run(stow_shelf *shelf, stow_array **arrays) {
    stow_shelf_discard(shelf);
    for (; *arrays; arrays++) stow_array_destroy(*arrays);
}

void save(const char *name, stow_spec spec, int seed) {
    stow_shelf *shelf = open_shelf();
    stow_array *array = NULL;
    assert_ok(stow_shelf_attach(shelf, name, &spec, &array, NULL));
    stamp(array, seed);
    assert_ok(stow_shelf_commit(shelf));
    finish(shelf, array);
}

void assert_stored(const char *name, int seed) {
    stow_shelf *shelf = open_reader(0);
    stow_array *array = NULL;
    assert_ok(stow_shelf_attach(shelf, name, NULL, &array, NULL));
    assert_that(has_stamp(array, seed), "\"%s\" does not have stamp %d", name, seed);
    finish(shelf, array);
}

static void note_newest(void *newest, int64_t generation) { *(int64_t *)newest = generation; }

void run_series(stow_shelf_options options, int count) {
    stow_shelf *shelf = open_with(options);
    stow_array *u = declare(shelf, "u", plane(6, 5));
    stow_array *mesh = declare_steady(shelf, "mesh", plane(4, 7));
    int64_t newest = 0;
    assert_ok(stow_generations_list(shelf_path, note_newest, &newest));
    if (!restore(shelf)) stamp(mesh, STEADY_STAMP);
    for (int i = 0; i < count; i++) {
        stamp(u, (int)++newest);
        assert_int_equal(commit(shelf).generation, newest);
    }
    finish(shelf, u, mesh);
}

void assert_same_axis(const stow_axis *got, const stow_axis *wanted) {
    assert_int_equal(got->centring, wanted->centring);
    for (int side = 0; side < 2; side++) {
        assert_int_equal(got->width[side], wanted->width[side]);
        assert_int_equal(got->boundary[side], wanted->boundary[side]);
        assert_true(got->value[side] == wanted->value[side]);
    }
}

void append_word(char *text, const char *word) {
    size_t used = strlen(text);
    snprintf(text + used, TEXT_BYTES - used, "%s%s", used ? " " : "", word);
}

void assert_names(const stow_shelf *shelf, const char *names) {
    char found[TEXT_BYTES] = "";
    for (int64_t i = 0; i < stow_shelf_count(shelf); i++)
        append_word(found, stow_shelf_name(shelf, i));
    assert_that(strcmp(found, names) == 0, "the shelf has \"%s\", not \"%s\"", found, names);
}

void assert_files(const char *files) {
    char found[TEXT_BYTES] = "";
    struct dirent **members = NULL;
    barrier();
    int count = scandir(shelf_path, &members, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        const char *name = members[i]->d_name;
        if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0 && strcmp(name, ".lock") != 0)
            append_word(found, name);
        free(members[i]);
    }
    free(members);
    assert_that(count >= 0 && strcmp(found, files) == 0, "the files are \"%s\", not \"%s\"", found,
                files);
    barrier();
}
