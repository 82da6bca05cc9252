#include "shelf/directory.h"

#include "shelf/format.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define GENERATION_NAME "%08" PRId64 ".h5"
#define LATEST_NAME "latest.h5"
#define DRAFT_PREFIX ".draft-"

enum { LONGEST_MEMBER = 64, MOST_DIGITS = 18 };

static stow_path member_path(const stow_path *directory, const char *name) {
    stow_path path;
    snprintf(path.text, sizeof path.text, "%.*s/%.*s", PATH_MAX - LONGEST_MEMBER - 2,
             directory->text, LONGEST_MEMBER, name);
    return path;
}

static stow_text generation_name(int64_t number) {
    stow_text name;
    snprintf(name.text, sizeof name.text, GENERATION_NAME, number);
    return name;
}

stow_path stow_generation_path(const stow_path *directory, int64_t number) {
    return member_path(directory, generation_name(number).text);
}

stow_path stow_draft_path(const stow_path *directory, int64_t number, uint64_t token) {
    char name[LONGEST_MEMBER];
    snprintf(name, sizeof name, DRAFT_PREFIX "%08" PRId64 "-%016" PRIx64, number, token);
    return member_path(directory, name);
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
    if (is_new) (void)stow_sync_directory(member_path(directory, "..").text);
    return STOW_OK;
}

static int64_t leading_number(const char *text) {
    size_t digits = strspn(text, "0123456789");
    return digits > 0 && digits <= MOST_DIGITS ? strtoll(text, NULL, 10) : 0;
}

typedef void member_visitor(const stow_path *directory, const char *name, int64_t numbers[2]);

static stow_status visit_members(const stow_path *directory, member_visitor *visit,
                                 int64_t numbers[2]) {
    DIR *listing = opendir(directory->text);
    if (!listing) return stow_io_error("list", directory->text);
    for (const struct dirent *member; errno = 0, (member = readdir(listing));)
        visit(directory, member->d_name, numbers);
    stow_status status = errno ? stow_io_error("list", directory->text) : STOW_OK;
    closedir(listing);
    return status;
}

static void note_generation(const stow_path *directory, const char *name, int64_t limit_newest[2]) {
    (void)directory;
    int64_t number = leading_number(name);
    if (number < limit_newest[0] && number > limit_newest[1] &&
        strcmp(name, generation_name(number).text) == 0)
        limit_newest[1] = number;
}

stow_status stow_directory_newest(const stow_path *directory, int64_t limit, int64_t *number) {
    int64_t limit_newest[2] = {limit, 0};
    STOW_TRY(visit_members(directory, note_generation, limit_newest));
    *number = limit_newest[1];
    return STOW_OK;
}

stow_status stow_directory_check_never_used(const stow_path *directory) {
    struct stat info;
    if (lstat(member_path(directory, LATEST_NAME).text, &info) != 0) return STOW_OK;
    return STOW_FAIL(STOW_ERR_DAMAGED, "its generations are gone, though " LATEST_NAME " is still "
                                       "there; bring back a copy, or delete that to start again");
}

static stow_status conflict(const stow_path *directory, int64_t number) {
    return STOW_FAIL(STOW_ERR_CONFLICT,
                     "another program has committed %s since this one opened the shelf; give "
                     "each job a shelf of its own",
                     stow_generation_path(directory, number).text);
}

stow_status stow_directory_check_unclaimed(const stow_path *directory, int64_t number) {
    int64_t newest = 0;
    STOW_TRY(stow_directory_newest(directory, INT64_MAX, &newest));
    return newest < number ? STOW_OK : conflict(directory, newest);
}

static bool is_same_file(const char *a, const char *b) {
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_ino == second.st_ino &&
           first.st_dev == second.st_dev;
}

/* Lustre and NFS cannot rename without replacing, and some file systems cannot link. */
static bool move_without_replacing(const char *from, const char *to) {
    int error = link(from, to) == 0 ? 0 : errno;
    /* NFS may repeat a request that succeeded, and report the second answer. */
    if (error == 0 || is_same_file(from, to)) {
        unlink(from);
        return true;
    }
    errno = error;
    if (error != EPERM && error != EOPNOTSUPP && error != ENOSYS) return false;
    return renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0;
}

stow_status stow_directory_publish(const stow_path *directory, int64_t number, uint64_t token) {
    stow_path draft = stow_draft_path(directory, number, token);
    stow_path final = stow_generation_path(directory, number);
    STOW_TRY(stow_directory_check_unclaimed(directory, number));
    if (!move_without_replacing(draft.text, final.text))
        return errno == EEXIST ? conflict(directory, number) : stow_io_error("publish", final.text);
    stow_status status = stow_sync_directory(directory->text);
    if (status != STOW_OK) unlink(final.text);
    return status;
}

/* No link at all is better than one to an older generation. */
static void point_at_latest(const stow_path *directory, int64_t number, uint64_t token) {
    stow_path latest = member_path(directory, LATEST_NAME);
    stow_path draft = stow_draft_path(directory, number, token);
    if (symlink(generation_name(number).text, draft.text) != 0 ||
        rename(draft.text, latest.text) != 0)
        unlink(latest.text);
}

static void delete_stale_draft(const stow_path *directory, const char *name, int64_t published[2]) {
    if (strncmp(name, DRAFT_PREFIX, strlen(DRAFT_PREFIX)) == 0 &&
        leading_number(name + strlen(DRAFT_PREFIX)) <= published[0])
        unlink(member_path(directory, name).text);
}

/* Only ancestors go, so a generation that was passed over as damaged stays. The oldest go first: a
 * crash half way then leaves the line unbroken, for the next commit to follow. */
static void prune(const stow_path *directory, int64_t number, int64_t keep) {
    STOW_LIST(int64_t) doomed = {0};
    for (int64_t age = 0, parent = 0; number > 0; age++, number = parent) {
        stow_path path = stow_generation_path(directory, number);
        if (access(path.text, F_OK) != 0 || stow_format_read_parent(path.text, &parent) != STOW_OK)
            break;
        if (parent >= number || (age >= keep && STOW_APPEND(&doomed, number) != STOW_OK)) break;
    }
    while (doomed.count > 0 &&
           unlink(stow_generation_path(directory, doomed.items[doomed.count - 1]).text) == 0)
        doomed.count--;
    free(doomed.items);
}

void stow_directory_tidy(const stow_path *directory, int64_t number, uint64_t token, int64_t keep) {
    point_at_latest(directory, number, token);
    (void)visit_members(directory, delete_stale_draft, (int64_t[2]){number});
    if (keep != STOW_KEEP_ALL) prune(directory, number, keep);
}
