/* What a job leaves for stowage-run, which otherwise sees only an exit status. */
#ifndef STOW_JOB_NOTES_H
#define STOW_JOB_NOTES_H

#include "shelf/storage/directory.h"

#define STOW_ENDING_NAME ".stopped"

/* Why no run should follow this one. The greater outweighs. */
typedef enum stow_ending {
    STOW_NO_ENDING,
    STOW_ENDS_WITHOUT_TIME,
    STOW_ENDS_ON_REQUEST
} stow_ending;

/* Leaves the reason in the shelf, where it stays until the next job starts. `job` begins with the
 * number of the Slurm job that it concerns, or is NULL. */
stow_status stow_note_ending(const stow_directory *directory, stow_ending ending, const char *job);

/* Whether this run's Slurm job was asked to stop before stowage-run started it again. */
bool stow_stop_is_pending(const stow_directory *directory);

/* Appends the shelf's newest generation and its path to the file $STOW_RUN_NOTES, if there is one.
 */
void stow_note_shelf(const stow_directory *directory);

/* Renews that file's time. While it does not change, stowage-run looks for dead hosts. */
void stow_note_heartbeat(void);

#endif
