/* A rank's side of a live view. */
#ifndef STOW_SHM_LIVE_SUPPLIER_H
#define STOW_SHM_LIVE_SUPPLIER_H

#include "shm/live/control.h"

typedef struct stow_supplier {
    stow_control control;
    int rank; /* on the host */
    stow_rank_slot *rank_slot;
    int64_t offers;
    /* Copies the rank's cells into a view of them. The owner sets these two before the first offer.
     */
    stow_status (*read_cells)(const void *source, const stow_view *to);
    const void *source;
} stow_supplier;

/* The host's rank 0 creates the control, and then the others join. Close it whatever the status.
 */
stow_status stow_supplier_create(stow_supplier *supplier, const stow_place *place,
                                 const stow_form *form, int ranks, const stow_tile_row *rows);
stow_status stow_supplier_join(stow_supplier *supplier, const stow_place *place, int rank);

void stow_supplier_offer(stow_supplier *supplier, int64_t step);
void stow_supplier_close(stow_supplier *supplier);

#endif
