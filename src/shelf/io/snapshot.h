/* The memory that an asynchronous commit writes from. Fresh pages cost many times the copy, so a
 * shelf keeps it from one commit to the next. */
#ifndef STOW_SHELF_IO_SNAPSHOT_H
#define STOW_SHELF_IO_SNAPSHOT_H

#include "shelf/io/schedule.h"

typedef struct stow_snapshot {
    char *memory;
    int64_t bytes;
} stow_snapshot;

/* Collective. Makes each rank's hold all that it aggregates; if one cannot, no rank keeps any. */
stow_status stow_snapshot_reserve(stow_snapshot *snapshot, const stow_schedule *schedule,
                                  int64_t most_on_a_node);

/* Between commits the program has the first claim to the memory. */
void stow_snapshot_yield(stow_snapshot *snapshot);
void stow_snapshot_free(stow_snapshot *snapshot);

#endif
