#include "job/notes.h"

#include "core/base/settings.h"
#include "shelf/storage/listing.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

stow_status stow_note_ending(const stow_directory *directory, stow_ending ending) {
    const char *reason = ending == STOW_ENDS_ON_REQUEST ? "request\n" : "no time\n";
    if (ending != STOW_ENDS_ON_REQUEST && !stow_member_is_absent(directory, STOW_ENDING_NAME))
        return STOW_OK;
    unlinkat(directory->descriptor, STOW_ENDING_NAME, 0); /* it may be another user's */
    stow_file file;
    STOW_TRY(stow_member_open(directory, STOW_ENDING_NAME, O_WRONLY | O_CREAT | O_NOFOLLOW, &file));
    /* A full disk may leave the file empty, which counts as a request. */
    (void)stow_file_write(&file, reason, (int64_t)strlen(reason), 0);
    stow_file_drop(&file);
    return STOW_OK;
}

/* In one write, since the jobs of several teams may share the file. A path may hold any byte but
 * zero, which therefore ends the note. */
void stow_note_shelf(const stow_directory *directory) {
    const char *path = stow_setting("STOW_RUN_NOTES");
    int64_t newest = 0;
    if (!path || stow_find_newest(directory, &newest) != STOW_OK) return;
    const int notes = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (notes < 0) return;
    char note[sizeof directory->path.text + 32];
    const int length = snprintf(note, sizeof note, "%" PRId64 " %s", newest, directory->path.text);
    if (write(notes, note, (size_t)length + 1) < 0)
        fprintf(stderr, "stowage: warning: cannot write to %s, so stowage-run may not know of %s\n",
                path, directory->path.text);
    close(notes);
}

void stow_note_heartbeat(void) {
    const char *path = stow_setting("STOW_RUN_NOTES");
    if (path) utimensat(AT_FDCWD, path, NULL, 0);
}
