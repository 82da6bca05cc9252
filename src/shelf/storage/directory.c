#include "shelf/storage/directory.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define NUMBER "%08" PRId64
#define NUMBER_AND_IDENTITY NUMBER "-%016" PRIx64
#define DRAFT_PREFIX ".draft-"

enum { LONGEST_MEMBER = 64, MOST_DIGITS = 18 };

stow_path stow_member_path(const stow_path *directory, const char *name) {
    stow_path path;
    snprintf(path.text, sizeof path.text, "%.*s/%.*s", PATH_MAX - LONGEST_MEMBER - 2,
             directory->text, LONGEST_MEMBER, name);
    return path;
}

static stow_text numbered_name(int64_t number, const char *suffix) {
    stow_text name;
    snprintf(name.text, sizeof name.text, NUMBER "%s", number, suffix);
    return name;
}

static stow_text unique_name(const char *prefix, const stow_volume *volume, const char *suffix) {
    stow_text name;
    snprintf(name.text, sizeof name.text, "%s" NUMBER_AND_IDENTITY "%s", prefix, volume->generation,
             volume->identity, suffix);
    return name;
}

stow_text stow_volume_name(const stow_volume *volume) {
    return volume->is_linked ? unique_name(STOW_LINKED_NAME "/", volume, ".h5")
                             : numbered_name(volume->generation, ".h5");
}

stow_path stow_volume_path(const stow_path *directory, const stow_volume *volume) {
    return stow_member_path(directory, stow_volume_name(volume).text);
}

stow_path stow_generation_path(const stow_path *directory, int64_t number) {
    return stow_volume_path(directory, &(stow_volume){.generation = number});
}

stow_path stow_pin_path(const stow_path *directory, int64_t number) {
    return stow_member_path(directory, numbered_name(number, ".pin").text);
}

stow_path stow_draft_path(const stow_path *directory, const stow_volume *volume) {
    if (volume->is_linked) return stow_volume_path(directory, volume);
    return stow_member_path(directory, unique_name(DRAFT_PREFIX, volume, "").text);
}

stow_path stow_receipts_path(const stow_path *directory, const stow_volume *generation) {
    return stow_member_path(directory, unique_name(DRAFT_PREFIX, generation, ".receipts").text);
}

stow_status stow_directory_open(const char *path, bool must_exist, stow_path *directory) {
    struct stat info;
    bool is_new = stat(path, &info) != 0 && errno == ENOENT;
    if (is_new && must_exist) return STOW_FAIL(STOW_ERR_NOT_FOUND, "there is no such directory");
    if (is_new && mkdir(path, 0777) != 0 && errno != EEXIST)
        return stow_io_error("create the directory", path);
    if (!realpath(path, directory->text) || stat(directory->text, &info) != 0)
        return stow_io_error("find", path);
    if (!S_ISDIR(info.st_mode))
        return STOW_FAIL(STOW_ERR_ARGUMENT, "a shelf is a directory, but this is a file");
    if (strlen(directory->text) > PATH_MAX - LONGEST_MEMBER - 2)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "the path is too long");
    /* The parent may be unreadable, as some scratch directories are; that is no reason to stop. */
    if (is_new) (void)stow_sync_directory(stow_member_path(directory, "..").text);
    return STOW_OK;
}

stow_status stow_open_generation(const stow_path *directory, int64_t number, stow_file *file) {
    stow_path path = stow_generation_path(directory, number);
    stow_status status = stow_file_open(file, path.text, O_RDONLY);
    if (status == STOW_OK || file->error != ENOENT) return status;
    return STOW_FAIL(STOW_ERR_NOT_FOUND, "there is no generation %" PRId64 " (%s)", number,
                     path.text);
}

stow_status stow_open_linked(const stow_path *directory, const stow_volume *volume,
                             stow_file *file) {
    stow_status status = stow_file_open(file, stow_volume_path(directory, volume).text, O_RDONLY);
    return file->error == ENOENT ? STOW_FAIL(STOW_ERR_DAMAGED, "%s is missing", file->path.text)
                                 : status;
}

static int64_t leading_number(const char *text) {
    size_t digits = strspn(text, "0123456789");
    return digits > 0 && digits <= MOST_DIGITS ? strtoll(text, NULL, 10) : 0;
}

typedef stow_status member_visitor(void *context, const char *name);

static stow_status visit_members(const stow_path *directory, member_visitor *visit, void *context) {
    DIR *listing = opendir(directory->text);
    if (!listing) return stow_io_error("list", directory->text);
    stow_status status = STOW_OK;
    for (const struct dirent *member; status == STOW_OK && (errno = 0, member = readdir(listing));)
        status = visit(context, member->d_name);
    if (status == STOW_OK && errno) status = stow_io_error("list", directory->text);
    closedir(listing);
    return status;
}

static bool is_numbered(const char *name, const char *suffix) {
    int64_t number = leading_number(name);
    return number > 0 && strcmp(name, numbered_name(number, suffix).text) == 0;
}

static stow_status note_generation(void *numbers, const char *name) {
    return is_numbered(name, ".h5") ? STOW_APPEND((stow_numbers *)numbers, leading_number(name))
                                    : STOW_OK;
}

static stow_status note_pin(void *numbers, const char *name) {
    return is_numbered(name, ".pin") ? STOW_APPEND((stow_numbers *)numbers, leading_number(name))
                                     : STOW_OK;
}

static stow_status note_linked(void *volumes, const char *name) {
    const char *dash = strchr(name, '-');
    stow_volume volume = {leading_number(name), dash ? strtoull(dash + 1, NULL, 16) : 0,
                          .is_linked = true};
    if (strcmp(name, unique_name("", &volume, ".h5").text) != 0) return STOW_OK;
    return STOW_APPEND((stow_volumes *)volumes, volume);
}

static int by_value(const void *a, const void *b) {
    int64_t x = *(const int64_t *)a, y = *(const int64_t *)b;
    return (x > y) - (x < y);
}

static stow_status list_numbers(const stow_path *directory, member_visitor *note,
                                stow_numbers *numbers) {
    STOW_TRY(visit_members(directory, note, numbers));
    if (numbers->count > 1)
        qsort(numbers->items, (size_t)numbers->count, sizeof *numbers->items, by_value);
    return STOW_OK;
}

stow_status stow_list_generations(const stow_path *directory, stow_numbers *numbers) {
    return list_numbers(directory, note_generation, numbers);
}

stow_status stow_list_pins(const stow_path *directory, stow_numbers *numbers) {
    return list_numbers(directory, note_pin, numbers);
}

stow_status stow_list_linked(const stow_path *directory, stow_volumes *volumes) {
    stow_path linked = stow_member_path(directory, STOW_LINKED_NAME);
    return stow_is_absent(&linked) ? STOW_OK : visit_members(&linked, note_linked, volumes);
}

stow_status stow_directory_newest(const stow_path *directory, int64_t limit, int64_t *number) {
    stow_numbers numbers = {0};
    stow_status status = stow_list_generations(directory, &numbers);
    *number = 0;
    for (int64_t i = 0; i < numbers.count && numbers.items[i] < limit; i++)
        *number = numbers.items[i];
    free(numbers.items);
    return status;
}

typedef struct draft_sweep {
    const stow_path *directory;
    int64_t highest;
    bool missed_one;
} draft_sweep;

static bool is_draft(const char *name) {
    return strncmp(name, DRAFT_PREFIX, strlen(DRAFT_PREFIX)) == 0;
}

static stow_status delete_draft(void *context, const char *name) {
    draft_sweep *sweep = context;
    if (is_draft(name) && leading_number(name + strlen(DRAFT_PREFIX)) <= sweep->highest)
        sweep->missed_one |=
            unlink(stow_member_path(sweep->directory, name).text) != 0 && errno != ENOENT;
    return STOW_OK;
}

bool stow_delete_drafts(const stow_path *directory, int64_t number) {
    draft_sweep sweep = {directory, number, false};
    return visit_members(directory, delete_draft, &sweep) == STOW_OK && !sweep.missed_one;
}

stow_status stow_directory_check_never_used(const stow_path *directory) {
    struct stat info;
    stow_path latest = stow_member_path(directory, STOW_LATEST_NAME);
    if (lstat(latest.text, &info) != 0)
        return errno == ENOENT ? STOW_OK : stow_io_error("examine", latest.text);
    return STOW_FAIL(STOW_ERR_DAMAGED,
                     "its generations are gone, though " STOW_LATEST_NAME " is still "
                     "there; bring back a copy, or delete that to start again");
}

bool stow_directory_owns(const stow_path *directory, const char *path) {
    stow_path parent = stow_parent_path(path);
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    if (stow_is_same_file(parent.text, stow_member_path(directory, STOW_LINKED_NAME).text))
        return true;
    return stow_is_same_file(parent.text, directory->text) &&
           (is_numbered(name, ".h5") || is_numbered(name, ".pin") || is_draft(name) ||
            strcmp(name, STOW_LATEST_NAME) == 0 || strcmp(name, STOW_LOCK_NAME) == 0);
}
