#include "shelf/survey.h"

#include <glob.h>
#include <hdf5.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define GENERATIONS "[0-9]*[0-9].h5"
#define LINKS "/.stowage/links"

pathname file_of(int64_t generation, const char *name) {
    pathname found;
    snprintf(found.text, sizeof found.text, "%s", generation_path(generation));
    hid_t file = H5Fopen(found.text, H5F_ACC_RDONLY, H5P_DEFAULT);
    H5L_info_t link;
    assert_that(H5Lget_info(file, name, &link, H5P_DEFAULT) >= 0, "cannot find %s", name);
    if (link.type == H5L_TYPE_EXTERNAL) {
        char value[TEXT_BYTES];
        const char *target = NULL;
        assert_true(H5Lget_val(file, name, value, sizeof value, H5P_DEFAULT) >= 0);
        assert_true(H5Lunpack_elink_val(value, link.u.val_size, NULL, &target, NULL) >= 0);
        snprintf(found.text, sizeof found.text, "%s", in_shelf(target));
    }
    H5Fclose(file);
    return found;
}

bool share_file(int64_t one, int64_t another, const char *name) {
    return strcmp(file_of(one, name).text, file_of(another, name).text) == 0;
}

static glob_t find_files(const char *pattern) {
    glob_t found = {0};
    int status = glob(pattern, 0, NULL, &found);
    assert_true(status == 0 || status == GLOB_NOMATCH);
    return found;
}

int count_files(const char *pattern) {
    glob_t found = find_files(pattern);
    int count = (int)found.gl_pathc;
    globfree(&found);
    return count;
}

bool shows_stamp(const stow_shelf *shelf, const char *name, int seed) {
    stow_mapping *mapping = NULL;
    assert_ok(stow_shelf_map(shelf, name, &(stow_map_options){.verify = true}, &mapping));
    stow_view view = stow_mapping_view(mapping);
    stow_spec spec = describe(shelf, name).spec;
    assert_memory_equal(view.shape, spec.shape, sizeof view.shape);
    bool has_it = view_has_stamp(&view, &spec, seed);
    stow_mapping_destroy(mapping);
    return has_it;
}

stow_generation_info record_of(int64_t generation) {
    stow_generation_info info;
    assert_ok(stow_generation_describe(shelf_path, generation, &info));
    return info;
}

void copy_tree(const char *from, const char *to) {
    const char *const words[] = {"cp", "-RP", from, to, NULL};
    pid_t child = 0;
    int status = -1;
    assert_int_equal(posix_spawnp(&child, "cp", NULL, NULL, (char *const *)words, environ), 0);
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

void assert_generations(const char *numbers) {
    char found[TEXT_BYTES] = "";
    barrier();
    glob_t files = find_files(in_shelf(GENERATIONS));
    for (size_t i = 0; i < files.gl_pathc; i++) {
        char *name = strrchr(files.gl_pathv[i], '/') + 1;
        *strchr(name, '.') = '\0';
        append_word(found, name + strspn(name, "0"));
    }
    globfree(&files);
    assert_that(strcmp(found, numbers) == 0, "the generations are \"%s\", not \"%s\"", found,
                numbers);
    barrier();
}

void assert_linked_files(int count) {
    barrier();
    int found = count_files(in_shelf("linked/*"));
    assert_that(found == count, "there are %d linked files, not %d", found, count);
    barrier();
}

void assert_holds(int64_t generation, const char *name, int seed) {
    barrier();
    if (world.rank == 0) {
        stow_shelf *shelf = NULL;
        stow_shelf_options options = {.generation = generation, .read_only = true};
        assert_ok(stow_shelf_open(NULL, shelf_path, &options, &shelf));
        assert_that(shows_stamp(shelf, name, seed),
                    "\"%s\" of generation %" PRId64 " does not have stamp %d", name, generation,
                    seed);
        stow_shelf_discard(shelf);
    }
    barrier();
}

static void mark_needed(const uint64_t *copy, const glob_t *linked, bool *is_needed) {
    char name[64];
    snprintf(name, sizeof name, "linked/%08" PRIu64 "-%016" PRIx64 ".h5", copy[0], copy[1]);
    size_t i = 0;
    while (i < linked->gl_pathc && !strstr(linked->gl_pathv[i], name)) i++;
    assert_that(i < linked->gl_pathc, "%s is needed, but gone", name);
    is_needed[i] = true;
}

/* The table has pairs of a generation and an identity. */
static void mark_needs_of(const char *generation, const glob_t *linked, bool *is_needed) {
    hid_t file = H5Fopen(generation, H5F_ACC_RDONLY, H5P_DEFAULT);
    if (H5Lexists(file, LINKS, H5P_DEFAULT) > 0) {
        hid_t table = H5Dopen2(file, LINKS, H5P_DEFAULT);
        int64_t bytes = (int64_t)H5Dget_storage_size(table);
        uint64_t(*copies)[2] = allocate(bytes);
        assert_true(H5Dread(table, H5T_NATIVE_UINT64, H5S_ALL, H5S_ALL, H5P_DEFAULT, copies) >= 0);
        for (size_t i = 0; i < (size_t)bytes / sizeof *copies; i++)
            if (copies[i][0] > 0) mark_needed(copies[i], linked, is_needed);
        free(copies);
        H5Dclose(table);
    }
    H5Fclose(file);
}

void assert_no_orphans(void) {
    barrier();
    if (world.rank == 0) {
        glob_t linked = find_files(in_shelf("linked/*"));
        glob_t generations = find_files(in_shelf(GENERATIONS));
        bool is_needed[256] = {false};
        assert_true(linked.gl_pathc <= COUNT_OF(is_needed));
        for (size_t i = 0; i < generations.gl_pathc; i++)
            mark_needs_of(generations.gl_pathv[i], &linked, is_needed);
        for (size_t i = 0; i < linked.gl_pathc; i++)
            assert_that(is_needed[i], "nothing needs %s", linked.gl_pathv[i]);
        globfree(&linked);
        globfree(&generations);
    }
    barrier();
}
