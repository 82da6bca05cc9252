#include "core/os/replacement.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

/* Where the file system allows it the draft has no name until it is complete, so a kill leaves
 * nothing. */
static bool open_nameless(stow_file *file, const stow_path *parent, const stow_path *draft) {
    if (access("/proc/self/fd", X_OK) != 0 ||
        stow_file_open(file, parent->text, O_WRONLY | O_TMPFILE) != STOW_OK)
        return false;
    file->path = *draft;
    return true;
}

static stow_status give_name(const stow_file *file) {
    char opened[64];
    snprintf(opened, sizeof opened, "/proc/self/fd/%d", file->descriptor);
    return linkat(AT_FDCWD, opened, AT_FDCWD, file->path.text, AT_SYMLINK_FOLLOW) == 0
               ? STOW_OK
               : stow_io_error("create", file->path.text);
}

stow_status stow_replacement_begin(stow_replacement *out, const char *path) {
    stow_path parent = stow_parent_path(path), draft;
    snprintf(draft.text, sizeof draft.text, "%.4000s/.export-%016" PRIx64, parent.text,
             stow_random_identity());
    stow_reserve_standard_descriptors();
    out->is_nameless = open_nameless(&out->file, &parent, &draft);
    return out->is_nameless ? STOW_OK
                            : stow_file_open(&out->file, draft.text, O_WRONLY | O_CREAT | O_EXCL);
}

stow_status stow_replacement_end(stow_replacement *out, const char *path, stow_status status) {
    const stow_path parent = stow_parent_path(path);
    const char *draft = out->file.path.text;
    if (status == STOW_OK) status = stow_file_sync(&out->file);
    if (status == STOW_OK && out->is_nameless) status = give_name(&out->file);
    status = stow_file_close(&out->file, status);
    if (status == STOW_OK && rename(draft, path) != 0) status = stow_io_error("replace", path);
    if (status != STOW_OK) unlink(draft);
    return status == STOW_OK ? stow_sync_directory(AT_FDCWD, parent.text, parent.text) : status;
}
