#include "shelf/storage/directory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define NUMBER "%08" PRId64

enum { LONGEST_MEMBER = NAME_MAX, MOST_DIGITS = 18 };

/* Creating it would start a new run from step 0, and hide that generation from the command. */
static stow_status check_is_no_generation(const char *path) {
    const char *at = strrchr(path, '@');
    if (!at) return STOW_OK;
    const char *digits = at + 1 + (strncmp(at, "@step=", 6) == 0 ? 5 : 0);
    const char *end = digits + strspn(digits, "-0123456789");
    stow_path shelf;
    struct stat info;
    snprintf(shelf.text, sizeof shelf.text, "%.*s", (int)(at - path), path);
    if (end == digits || end[strspn(end, "/")] || stat(shelf.text, &info) != 0 ||
        !S_ISDIR(info.st_mode))
        return STOW_OK;
    return STOW_FAIL(
        STOW_ERR_ARGUMENT,
        "only the stowage command takes %s; open %s with the option generation or step", at,
        shelf.text);
}

static void become_file(stow_directory *directory) {
    char *slash = strrchr(directory->path.text, '/');
    snprintf(directory->renamed_to.text, sizeof directory->renamed_to.text, "%s", slash + 1);
    slash[slash == directory->path.text] = '\0';
    directory->renamed = 1;
    directory->is_one_file = true;
}

stow_status stow_directory_open(const char *path, stow_opening how, stow_directory *directory) {
    struct stat info;
    *directory = (stow_directory){0};
    if (!path || !*path) return STOW_FAIL(STOW_ERR_ARGUMENT, "the path is NULL or empty");
    bool is_new = stat(path, &info) != 0 && errno == ENOENT;
    if (is_new) STOW_TRY(check_is_no_generation(path));
    if (is_new && how != STOW_MAY_CREATE)
        return STOW_FAIL(STOW_ERR_NOT_FOUND, "there is no such directory");
    if (is_new && mkdir(path, 0777) != 0 && errno != EEXIST)
        return stow_io_error("create the directory", path);
    if (!realpath(path, directory->path.text) || stat(directory->path.text, &info) != 0)
        return stow_io_error("find", path);
    if (S_ISREG(info.st_mode) && how == STOW_MAY_BE_FILE)
        become_file(directory);
    else if (!S_ISDIR(info.st_mode))
        return STOW_FAIL(STOW_ERR_ARGUMENT, "a shelf is a directory, but this is a file");
    if (strlen(directory->path.text) > PATH_MAX - LONGEST_MEMBER - 2)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "the path is too long");
    stow_reserve_standard_descriptors();
    directory->descriptor = open(directory->path.text, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (directory->descriptor < 0) return stow_io_error("open", directory->path.text);
    directory->is_open = true;
    /* The parent may be unreadable, as some scratch directories are; that is no reason to stop. */
    if (is_new) (void)stow_directory_sync(directory, "..");
    return STOW_OK;
}

void stow_directory_close(stow_directory *directory) {
    if (directory->is_open) close(directory->descriptor);
    directory->is_open = false;
}

stow_status stow_directory_sync(const stow_directory *directory, const char *name) {
    return stow_sync_directory(directory->descriptor, name, stow_member_path(directory, name).text);
}

stow_text stow_numbered_name(int64_t number, const char *suffix) {
    stow_text name;
    snprintf(name.text, sizeof name.text, NUMBER "%.200s", number, suffix);
    return name;
}

stow_text stow_unique_name(const char *prefix, const stow_file_id *id, const char *suffix) {
    stow_text name;
    snprintf(name.text, sizeof name.text, "%s" NUMBER "-%016" PRIx64 "%s", prefix, id->generation,
             id->identity, suffix);
    return name;
}

stow_text stow_file_name(const stow_file_id *id) {
    return id->is_linked ? stow_unique_name(STOW_LINKED_NAME "/", id, ".h5")
                         : stow_numbered_name(id->generation, ".h5");
}

stow_text stow_draft_name(const stow_file_id *id) {
    return id->is_linked ? stow_file_name(id) : stow_unique_name(STOW_DRAFT_PREFIX, id, "");
}

stow_text stow_mark_name(const stow_mark *mark) {
    stow_text name;
    snprintf(name.text, sizeof name.text, NUMBER ".%s-" NUMBER, mark->number,
             mark->is_deletion ? "deleted" : "after", mark->parent);
    return name;
}

stow_text stow_member_name(const stow_directory *directory, const stow_file_id *id) {
    bool is_renamed = !id->is_linked && directory->renamed && id->generation == directory->renamed;
    return is_renamed ? directory->renamed_to : stow_file_name(id);
}

stow_path stow_member_path(const stow_directory *directory, const char *name) {
    stow_path path;
    if (strcmp(name, ".") == 0) return directory->path;
    snprintf(path.text, sizeof path.text, "%.*s/%.*s", PATH_MAX - LONGEST_MEMBER - 2,
             directory->path.text, LONGEST_MEMBER, name);
    return path;
}

stow_status stow_member_open(const stow_directory *directory, const char *name, int flags,
                             stow_file *file) {
    stow_path path = stow_member_path(directory, name);
    return directory->is_open
               ? stow_file_open_at(file, directory->descriptor, name, path.text, flags)
               : stow_file_open(file, path.text, flags);
}

stow_status stow_member_set(const stow_directory *directory, const char *name, bool exists) {
    stow_file file;
    if (exists)
        return stow_file_close(&file, stow_member_open(directory, name, O_RDONLY | O_CREAT, &file));
    if (unlinkat(directory->descriptor, name, 0) == 0 || errno == ENOENT) return STOW_OK;
    return stow_io_error("delete", stow_member_path(directory, name).text);
}

bool stow_member_is_absent(const stow_directory *directory, const char *name) {
    return (directory->is_open ? faccessat(directory->descriptor, name, F_OK, 0)
                               : access(stow_member_path(directory, name).text, F_OK)) != 0 &&
           errno == ENOENT;
}

bool stow_is_pinned(const stow_directory *directory, int64_t number) {
    return !stow_member_is_absent(directory, stow_numbered_name(number, ".pin").text);
}

int64_t stow_number_of(const char *name, const char *suffix) {
    size_t digits = strspn(name, "0123456789");
    bool is_padded = digits == 8 || (digits > 8 && digits <= MOST_DIGITS && *name != '0');
    return is_padded && (!suffix || strcmp(name + digits, suffix) == 0) ? strtoll(name, NULL, 10)
                                                                        : 0;
}

int64_t stow_latest_number(const stow_directory *directory) {
    stow_text target = {""};
    if (!directory->is_open || directory->is_one_file ||
        readlinkat(directory->descriptor, STOW_LATEST_NAME, target.text, sizeof target.text - 1) <
            0)
        return 0;
    return stow_number_of(target.text, ".h5");
}

stow_status stow_open_stored(const stow_directory *directory, const stow_file_id *id,
                             stow_file *file) {
    stow_status status =
        stow_member_open(directory, stow_member_name(directory, id).text, O_RDONLY, file);
    if (file->error != ENOENT) return status;
    if (id->is_linked) return STOW_FAIL(STOW_ERR_DAMAGED, "%s is missing", file->path.text);
    if (id->generation > 0 && stow_latest_number(directory) == id->generation)
        return STOW_FAIL(STOW_ERR_DAMAGED, "%s is missing, though " STOW_LATEST_NAME " names it",
                         file->path.text);
    return STOW_FAIL(STOW_ERR_NOT_FOUND, "there is no generation %" PRId64 " (%s)", id->generation,
                     file->path.text);
}
