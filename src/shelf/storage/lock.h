/* Advisory locks, which the kernel drops when their holder dies. They turn a second writer away
 * early and keep pruning off what is being read. Safety never rests on them: many file systems have
 * none, or keep them to one host. */
#ifndef STOW_SHELF_STORAGE_LOCK_H
#define STOW_SHELF_STORAGE_LOCK_H

#include "shelf/storage/directory.h"

#define STOW_LOCK_JOB " in Slurm job " /* in the signature, before the number */

typedef struct stow_lock {
    bool is_taken;
    stow_file file; /* open only if there is no anchor */
    void *anchor;
} stow_lock;

/* Becomes the shelf's writer, or names the program that is. */
stow_status stow_lock_take(const stow_directory *directory, stow_lock *lock);
void stow_lock_release(const stow_directory *directory, stow_lock *lock);

typedef enum stow_holder {
    STOW_HOLDER_NONE,
    STOW_HOLDER_ALIVE,
    STOW_HOLDER_UNSEEN /* one has signed, but its lock might not show on this host */
} stow_holder;

/* Looks for the shelf's writer without becoming it. */
stow_holder stow_lock_find_holder(const stow_directory *directory, stow_text *name);

/* Refuses a shelf whose writer is STOW_HOLDER_UNSEEN. */
stow_status stow_lock_check_unsigned(const stow_directory *directory);

#endif
