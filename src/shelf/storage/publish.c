#include "shelf/storage/publish.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static stow_status conflict(const stow_directory *directory, int64_t number) {
    return STOW_FAIL(STOW_ERR_CONFLICT,
                     "another program has committed %s since this one opened the shelf; give "
                     "each job a shelf of its own",
                     stow_member_path(directory, stow_numbered_name(number, ".h5").text).text);
}

/* A writer moves latest.h5 before it prunes, which mostly spares a listing. */
stow_status stow_check_unclaimed(const stow_directory *directory, int64_t number) {
    if (number > 1 && stow_latest_number(directory) == number - 1 &&
        stow_member_is_absent(directory, stow_numbered_name(number, ".h5").text))
        return STOW_OK;
    int64_t newest = 0;
    STOW_TRY(stow_find_newest(directory, &newest));
    return newest < number ? STOW_OK : conflict(directory, newest);
}

/* Lustre and NFS cannot rename without replacing, and some file systems cannot link. */
static bool move_without_replacing(int directory, const char *from, const char *to) {
    int error = linkat(directory, from, directory, to, 0) == 0 ? 0 : errno;
    /* NFS may repeat a request that succeeded, and report the second answer. */
    if (error == 0 || stow_is_same_file(directory, from, to)) {
        unlinkat(directory, from, 0);
        return true;
    }
    errno = error;
    if (error != EPERM && error != EOPNOTSUPP && error != ENOSYS) return false;
    return renameat2(directory, from, directory, to, RENAME_NOREPLACE) == 0;
}

stow_status stow_member_rename(const stow_directory *directory, const char *from, const char *to) {
    if (move_without_replacing(directory->descriptor, from, to)) return STOW_OK;
    return stow_io_error("rename", stow_member_path(directory, from).text);
}

/* While this writer stood still, a rival may have taken the number and pruned it again. */
static stow_status give_final_name(const stow_directory *directory, stow_draft *draft) {
    const int64_t number = draft->id.generation;
    stow_text final = stow_file_name(&draft->id);
    if (!move_without_replacing(directory->descriptor, stow_draft_name(&draft->id).text,
                                final.text))
        return errno == EEXIST
                   ? conflict(directory, number)
                   : stow_io_error("publish", stow_member_path(directory, final.text).text);
    draft->exists = false;
    const int64_t latest = stow_latest_number(directory);
    stow_status status =
        latest > number + 1 ? conflict(directory, latest) : stow_directory_sync(directory, ".");
    if (status != STOW_OK) unlinkat(directory->descriptor, final.text, 0);
    return status;
}

/* The pin and the mark come first, so that the generation is never seen without them. A pin that is
 * there already was left by a commit that died, or is a rival's that no lock has stopped. So a
 * commit that fails puts back the pin that it took, and leaves its own if a rival has the number.
 */
stow_status stow_publish(const stow_directory *directory, stow_draft *draft) {
    const int64_t number = draft->id.generation;
    const stow_text pin = stow_numbered_name(number, ".pin");
    const stow_text mark = stow_mark_name(&(stow_mark){number, draft->parent, false});
    const bool unpins = !draft->is_pinned && stow_is_pinned(directory, number);
    const bool marks = draft->parent != number - 1;
    STOW_TRY(stow_check_unclaimed(directory, number));
    stow_status status = marks ? stow_member_set(directory, mark.text, true) : STOW_OK;
    if (status == STOW_OK && (draft->is_pinned || unpins))
        status = stow_member_set(directory, pin.text, draft->is_pinned);
    if (status == STOW_OK) status = give_final_name(directory, draft);
    if (status == STOW_OK) return STOW_OK;
    int descriptor =
        unpins ? openat(directory->descriptor, pin.text, O_CREAT | O_CLOEXEC, 0666) : -1;
    if (descriptor >= 0) close(descriptor);
    if (!stow_member_is_absent(directory, stow_file_name(&draft->id).text)) return status;
    if (draft->is_pinned) unlinkat(directory->descriptor, pin.text, 0);
    if (marks) unlinkat(directory->descriptor, mark.text, 0);
    return status;
}

/* No link at all is better than one to an older generation. */
void stow_point_at_latest(const stow_directory *directory, int64_t number) {
    const int at = directory->descriptor;
    const stow_file_id newest = {.generation = number},
                       aside = {number, stow_random_identity(), false};
    const stow_text draft = stow_draft_name(&newest);
    struct stat info;
    if (number > 0 && stow_latest_number(directory) == number) return;
    if (fstatat(at, STOW_LATEST_NAME, &info, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(info.st_mode) &&
        !move_without_replacing(at, STOW_LATEST_NAME,
                                stow_unique_name("latest-", &aside, ".h5").text))
        return;
    if (number > 0 && symlinkat(stow_file_name(&newest).text, at, draft.text) == 0 &&
        renameat(at, draft.text, at, STOW_LATEST_NAME) == 0)
        return;
    unlinkat(at, draft.text, 0);
    unlinkat(at, STOW_LATEST_NAME, 0);
}
