/* In checked mode: the cells that neighbours may still be reading in place, after an update at
 * node grain. A shared read goes with the storage through a swap. If the cells have changed when it
 * ends, the job ends too. */
#ifndef STOW_TEAM_SHARED_READS_H
#define STOW_TEAM_SHARED_READS_H

#include "core/base/list.h"
#include "team/label.h"

#include <stowage/view.h>

typedef struct stow_shared_read {
    stow_view cells;
    uint64_t hash;   /* of their contents */
    uint64_t layout; /* an update of any array that is cut so ends the shared read */
    stow_handle_label array;
    stow_text readers;
} stow_shared_read;

typedef STOW_LIST(stow_shared_read) stow_shared_reads;

void stow_shared_reads_end_all(stow_shared_reads *shared_reads);
void stow_shared_reads_end_layout(stow_shared_reads *shared_reads, uint64_t layout);
void stow_shared_reads_end_cells(stow_shared_reads *shared_reads, const void *data);

#endif
