#include "job/notes.h"

#include "core/base/settings.h"
#include "shelf/storage/listing.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static stow_text request_text(const char *job) {
    stow_text text;
    snprintf(text.text, sizeof text.text, "request%s%.*s\n", job ? " to job " : "",
             job ? (int)strspn(job, "0123456789") : 0, job ? job : "");
    return text;
}

bool stow_stop_is_pending(const stow_directory *directory) {
    const char *job = getenv("SLURM_JOB_ID");
    stow_file file;
    stow_text noted = {""};
    if (!job || !stow_setting("STOW_RUN_AGAIN") ||
        stow_member_open(directory, STOW_ENDING_NAME, O_RDONLY, &file) != STOW_OK)
        return false;
    const bool is_read = pread(file.descriptor, noted.text, sizeof noted.text - 1, 0) > 0;
    stow_file_drop(&file);
    return is_read && strcmp(noted.text, request_text(job).text) == 0;
}

stow_status stow_note_ending(const stow_directory *directory, stow_ending ending, const char *job) {
    const stow_text request = request_text(job);
    const char *reason = ending == STOW_ENDS_ON_REQUEST ? request.text : "no time\n";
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
