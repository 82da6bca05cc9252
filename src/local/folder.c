#include "local/folder.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { ROOM_FOR_NAMES = 128 };

stow_status stow_folder_init(stow_folder *folder, const char *root, uint64_t key) {
    stow_path here = {""};
    if (!*root) return STOW_FAIL(STOW_ERR_ARGUMENT, "the local directory's path is empty");
    if (*root != '/' && !getcwd(here.text, sizeof here.text)) return stow_io_error("find", root);
    const int length =
        snprintf(folder->root.text, PATH_MAX, "%s%s%s", here.text, *root == '/' ? "" : "/", root);
    if (length > PATH_MAX - ROOM_FOR_NAMES)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "the local directory's path is too long");
    snprintf(folder->path.text, PATH_MAX, "%.3968s/stowage-%u-%016" PRIx64, folder->root.text,
             (unsigned)geteuid(), key);
    return STOW_OK;
}

/* Anybody can create that name in /tmp, and would then decide what a run restores. */
static stow_status check_is_own(const stow_folder *folder) {
    struct stat info;
    const char *path = folder->path.text;
    if (lstat(path, &info) != 0)
        return errno == ENOENT || errno == ENOTDIR
                   ? STOW_FAIL(STOW_ERR_NOT_FOUND, "%s does not exist", path)
                   : stow_io_error("examine", path);
    if (S_ISDIR(info.st_mode) && info.st_uid == geteuid()) return STOW_OK;
    return STOW_FAIL(STOW_ERR_IO, "%s is not a directory of this user's", path);
}

stow_status stow_folder_create(const stow_folder *folder) {
    if (check_is_own(folder) == STOW_OK) return STOW_OK;
    if (mkdir(folder->root.text, 0777) != 0 && errno != EEXIST)
        return stow_io_error("create the local directory", folder->root.text);
    if (mkdir(folder->path.text, 0700) != 0 && errno != EEXIST)
        return stow_io_error("create a folder in the local directory", folder->root.text);
    return check_is_own(folder);
}

stow_path stow_piece_path(const stow_folder *folder, int slot, int64_t rank) {
    stow_path path;
    snprintf(path.text, PATH_MAX, "%.4016s/%d.piece.%" PRId64, folder->path.text, slot, rank);
    return path;
}

stow_path stow_parity_path(const stow_folder *folder, int slot, int64_t rank, int64_t group) {
    stow_path path;
    snprintf(path.text, PATH_MAX, "%.4016s/%d.parity.%" PRId64 ".%" PRId64, folder->path.text, slot,
             rank, group);
    return path;
}

static stow_path path_of(const stow_folder *folder, int slot, stow_folder_file file) {
    return file.group < 0 ? stow_piece_path(folder, slot, file.rank)
                          : stow_parity_path(folder, slot, file.rank, file.group);
}

/* A name counts only if its numbers give it back. */
static bool read_name(const stow_folder *folder, int slot, const char *name,
                      stow_folder_file *file) {
    const char *kind = strchr(name, '.'), *numbers = kind ? strchr(kind + 1, '.') : NULL;
    if (!numbers) return false;
    char *rest = NULL;
    file->rank = strtoll(numbers + 1, &rest, 10);
    file->group = *rest ? strtoll(rest + 1, NULL, 10) : -1;
    const stow_path path = path_of(folder, slot, *file);
    return file->rank >= 0 && strcmp(strrchr(path.text, '/') + 1, name) == 0;
}

stow_status stow_folder_list(const stow_folder *folder, int slot, stow_folder_files *files) {
    stow_status status = check_is_own(folder);
    if (status != STOW_OK) return status == STOW_ERR_NOT_FOUND ? STOW_OK : status;
    DIR *stream = opendir(folder->path.text);
    if (!stream) return stow_io_error("list", folder->path.text);
    stow_folder_file file;
    for (const struct dirent *member; status == STOW_OK && (errno = 0, member = readdir(stream));)
        if (read_name(folder, slot, member->d_name, &file)) status = STOW_APPEND(files, file);
    if (status == STOW_OK && errno) status = stow_io_error("list", folder->path.text);
    closedir(stream);
    return status;
}

void stow_folder_clear(const stow_folder *folder, int slot) {
    for (int each = 0; each < STOW_LOCAL_SLOTS; each++) {
        stow_folder_files files = {0};
        if (slot == each || slot == STOW_EVERY_SLOT) (void)stow_folder_list(folder, each, &files);
        STOW_FOR_EACH(file, files) unlink(path_of(folder, each, *file).text);
        free(files.items);
    }
    if (slot == STOW_EVERY_SLOT) rmdir(folder->path.text);
}
