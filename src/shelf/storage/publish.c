#include "shelf/storage/publish.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static stow_status conflict(const stow_path *directory, int64_t number) {
    return STOW_FAIL(STOW_ERR_CONFLICT,
                     "another program has committed %s since this one opened the shelf; give "
                     "each job a shelf of its own",
                     stow_generation_path(directory, number).text);
}

stow_status stow_check_unclaimed(const stow_path *directory, int64_t number) {
    int64_t newest = 0;
    STOW_TRY(stow_directory_newest(directory, INT64_MAX, &newest));
    return newest < number ? STOW_OK : conflict(directory, newest);
}

/* Lustre and NFS cannot rename without replacing, and some file systems cannot link. */
static bool move_without_replacing(const char *from, const char *to) {
    int error = link(from, to) == 0 ? 0 : errno;
    /* NFS may repeat a request that succeeded, and report the second answer. */
    if (error == 0 || stow_is_same_file(from, to)) {
        unlink(from);
        return true;
    }
    errno = error;
    if (error != EPERM && error != EOPNOTSUPP && error != ENOSYS) return false;
    return renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0;
}

stow_status stow_set_pin(const stow_path *directory, int64_t number, bool pinned) {
    stow_path pin = stow_pin_path(directory, number);
    if (!pinned)
        return unlink(pin.text) == 0 || errno == ENOENT ? STOW_OK
                                                        : stow_io_error("delete", pin.text);
    stow_file file;
    return stow_file_close(&file, stow_file_open(&file, pin.text, O_RDONLY | O_CREAT));
}

static stow_status give_final_name(const stow_path *directory, const stow_volume *draft,
                                   bool *has_draft) {
    stow_path final = stow_volume_path(directory, draft);
    if (!move_without_replacing(stow_draft_path(directory, draft).text, final.text))
        return errno == EEXIST ? conflict(directory, draft->generation)
                               : stow_io_error("publish", final.text);
    *has_draft = false;
    stow_status status = stow_sync_directory(directory->text);
    if (status != STOW_OK) unlink(final.text);
    return status;
}

/* The pin comes first, so that the generation is never seen without it. One that is there already
 * was left by a commit that died, or is a rival's that no lock has stopped. So a commit that fails
 * puts back the pin that it took, and leaves its own if a rival has taken the number. */
stow_status stow_publish(const stow_path *directory, const stow_volume *draft, bool pinned,
                         bool *has_draft) {
    stow_path pin = stow_pin_path(directory, draft->generation);
    stow_path final = stow_volume_path(directory, draft);
    bool unpins = !pinned && !stow_is_absent(&pin);
    STOW_TRY(stow_check_unclaimed(directory, draft->generation));
    stow_status status =
        pinned || unpins ? stow_set_pin(directory, draft->generation, pinned) : STOW_OK;
    if (status == STOW_OK) status = give_final_name(directory, draft, has_draft);
    if (status == STOW_OK) return STOW_OK;
    if (unpins) (void)stow_set_pin(directory, draft->generation, true);
    if (pinned && stow_is_absent(&final)) unlink(pin.text);
    return status;
}

/* No link at all is better than one to an older generation. */
void stow_point_at_latest(const stow_path *directory, int64_t number) {
    stow_volume newest = {.generation = number};
    stow_path latest = stow_member_path(directory, STOW_LATEST_NAME);
    stow_path draft = stow_draft_path(directory, &newest);
    stow_text wanted = stow_volume_name(&newest), present = {""};
    if (readlink(latest.text, present.text, sizeof present.text - 1) > 0 &&
        strcmp(present.text, wanted.text) == 0)
        return;
    if (number > 0 && symlink(wanted.text, draft.text) == 0 && rename(draft.text, latest.text) == 0)
        return;
    unlink(draft.text);
    unlink(latest.text);
}
