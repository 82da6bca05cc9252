/* The histories of lineage.c through the public calls. Before each call the directory is made to
 * match the model's picture, and afterwards the picture is read from it. */
#include "faults/calls.h"
#include "shelf/harm.h"
#include "shelf/lineage.h"
#include "shelf/survey.h"
#include "support/property.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LARGE_NAMES = 65 };

/* The stored state has these bits around it, so that it can be found in the file. */
#define TAG INT64_C(0x5a17c3e9b1d70000)

static disk shown;
static stow_shelf *shelf;
static int64_t value, ballast[LARGE_NAMES];
static bool is_large;

static const char *original_of(int state) {
    char name[32];
    snprintf(name, sizeof name, "originals/%d", state);
    return beside_shelf(name);
}

/* Even root cannot read a link to itself. */
static void show_file(int number, member file) {
    const char *path = generation_path(number);
    if (file.harm == UNHARMED || file.harm == UNREADABLE) {
        assert_int_equal(file.harm ? symlink(strrchr(path, '/') + 1, path)
                                   : link(original_of(file.state), path),
                         0);
        return;
    }
    const int from = open(original_of(file.state), O_RDONLY), to = creat(path, 0666);
    assert_true(from >= 0 && to >= 0 && sendfile(to, from, NULL, MIB) > 0);
    close(from), close(to);
    const int64_t tagged[] = {TAG + file.state, 0};
    if (file.harm == BAD_DATA)
        flip_bit(number, offset_of_text(number, (const char *)tagged + 2), 0);
    else
        damage_metadata(number);
}

static void set_member(const char *name, bool exists) {
    assert_int_equal(exists ? close(creat(in_shelf(name), 0666)) : unlink(in_shelf(name)), 0);
}

static void show_marks(int number, const char *kind, uint64_t had, uint64_t has) {
    for (int parent = 0; (had ^ has) >> parent; parent++) {
        char name[64];
        snprintf(name, sizeof name, "%08d.%s-%08d", number, kind, parent);
        if ((had ^ has) & bit(parent)) set_member(name, has & bit(parent));
    }
}

static void show(const disk *d) {
    char name[32];
    for (int n = 1; n < NUMBERS; n++) {
        if (memcmp(&d->files[n], &shown.files[n], sizeof(member)) != 0) {
            if (shown.files[n].state) delete_file(generation_path(n));
            if (d->files[n].state) show_file(n, d->files[n]);
        }
        snprintf(name, sizeof name, "%08d.pin", n);
        if (d->pins[n] != shown.pins[n]) set_member(name, d->pins[n]);
        show_marks(n, "after", shown.marks[n], d->marks[n]);
        show_marks(n, "deleted", shown.deletions[n], d->deletions[n]);
    }
    snprintf(name, sizeof name, "%08d.h5", d->latest);
    if (d->latest != shown.latest && shown.latest) delete_file(in_shelf("latest.h5"));
    if (d->latest != shown.latest && d->latest)
        assert_int_equal(symlink(name, in_shelf("latest.h5")), 0);
    shown = *d;
}

static void look(disk *d) {
    disk found = {0};
    DIR *members = opendir(shelf_path);
    assert_that(members, "cannot list the shelf");
    for (const struct dirent *entry; (entry = readdir(members));) {
        char *rest = NULL;
        const long n = strtol(entry->d_name, &rest, 10);
        const char *dash = strchr(rest, '-');
        if (n == 0) continue;
        if (strcmp(rest, ".h5") == 0)
            found.files[n] = d->files[n];
        else if (!dash)
            found.pins[n] = true;
        else
            (strstr(rest, "deleted") ? found.deletions : found.marks)[n] |=
                bit(strtol(dash + 1, NULL, 10));
    }
    closedir(members);
    char target[32] = "";
    if (readlink(in_shelf("latest.h5"), target, sizeof target - 1) > 0)
        found.latest = (int)strtol(target, NULL, 10);
    *d = shown = found;
}

void begin_history(void) {
    if (access(shelf_path, F_OK) == 0)
        remove_tree(shelf_path), remove_tree(beside_shelf("originals"));
    assert_true(mkdir(shelf_path, 0777) == 0 && mkdir(beside_shelf("originals"), 0777) == 0);
    shown = (disk){0};
}

/* No run finds the shelf under the name that the last one used. */
static void rename_shelf(void) {
    char was[SHELF_PATH_BYTES];
    memcpy(was, shelf_path, sizeof was);
    shelf_path[strlen(shelf_path) - 1] ^= 1;
    assert_int_equal(rename(was, shelf_path), 0);
}

static void set_size(void) {
    for (int i = 0; i < LARGE_NAMES; i++) {
        char name[32];
        snprintf(name, sizeof name, "ballast%d", i);
        if (stow_shelf_has(shelf, name)) assert_ok(stow_shelf_remove(shelf, name));
        if (is_large) assert_ok(stow_shelf_value(shelf, name, STOW_I64, &ballast[i]));
    }
}

int begin_run(disk *d, run_options given) {
    rename_shelf();
    show(d);
    bool resumed = false;
    start_listening();
    stow_status status = stow_shelf_open(NULL, shelf_path,
                                         &(stow_shelf_options){.keep = given.keep,
                                                               .generation = given.generation,
                                                               .afresh = given.afresh},
                                         &shelf);
    if (status == STOW_OK) status = stow_shelf_value(shelf, "state", STOW_I64, &value);
    if (status == STOW_OK) status = stow_shelf_restore(shelf, &resumed);
    stop_listening();
    look(d);
    if (status != STOW_OK) {
        assert_that(status == STOW_ERR_DAMAGED || status == STOW_ERR_IO ||
                        status == STOW_ERR_CONFLICT,
                    "%s", stow_error_message());
        end_run();
        return REFUSED;
    }
    const int state = d->files[stow_shelf_generation(shelf)].state;
    assert_true(resumed == (state && !given.afresh) && (!resumed || value == TAG + state));
    is_large = given.is_large;
    set_size();
    return state;
}

void end_run(void) {
    assert_ok(stow_shelf_discard(shelf));
    shelf = NULL;
}

int commit_state(disk *d, int state, bool pinned) {
    show(d);
    value = TAG + state;
    start_listening();
    const stow_status status =
        stow_shelf_commit_with(shelf, &(stow_commit_options){.pinned = pinned});
    const int number = (int)stow_shelf_generation(shelf);
    if (is_large) end_run(); /* which waits for the pruning */
    stop_listening();
    assert_ok(status);
    assert_int_equal(link(generation_path(number), original_of(state)), 0);
    d->files[number] = (member){state, UNHARMED};
    look(d);
    return number;
}

bool delete_generation(disk *d, int number) {
    show(d);
    const stow_status status = stow_generation_delete(shelf_path, number);
    look(d);
    return status == STOW_OK;
}

bool prune_generations(disk *d, int keep) {
    show(d);
    const stow_status status =
        stow_generations_prune(shelf_path, &(stow_prune_options){.keep = keep});
    look(d);
    return status == STOW_OK;
}

SHELF_TEST(histories_keep_the_invariants) {
    skip_syncs();
    check_property(60, live_one_history);
    assert_histories_were_varied();
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(histories_keep_the_invariants)};
    return RUN_SHELF_TESTS(argc, argv, tests);
}
