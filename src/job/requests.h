/* Requests from outside are empty files in the shelf, which any host that sees it can make. */
#ifndef STOW_JOB_REQUESTS_H
#define STOW_JOB_REQUESTS_H

#include "shelf/storage/directory.h"

#include <stowage/job.h>

/* Deletes those that were meant for an earlier run, and that run's ending. */
void stow_requests_drop_stale(const stow_directory *directory);

/* Deletes them, and gives the most that they ask for. */
stow_advice stow_requests_take(const stow_directory *directory);

#endif
