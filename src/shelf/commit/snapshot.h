/* The memory that an asynchronous commit writes from. Fresh pages cost many times the copy, so a
 * shelf keeps it from one commit to the next. */
#ifndef STOW_SHELF_COMMIT_SNAPSHOT_H
#define STOW_SHELF_COMMIT_SNAPSHOT_H

#include "shelf/shelf.h"

/* Collective. Makes each rank's hold all of its lane; if one cannot, no rank keeps any. */
stow_status stow_snapshot_reserve(stow_snapshot *snapshot, const stow_lanes *lanes,
                                  int64_t most_on_a_node);
void stow_snapshot_free(stow_snapshot *snapshot);

#endif
