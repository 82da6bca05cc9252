/* Reading stored data only to judge it. Rank 0 lists the checks, and the aggregators share them. */
#ifndef STOW_SHELF_INVENTORY_VERIFY_H
#define STOW_SHELF_INVENTORY_VERIFY_H

#include "shelf/inventory/inventory.h"
#include "shelf/io/schedule.h"

/* Of one copy of a dataset. */
typedef struct stow_check {
    stow_name name;
    int64_t bytes;
    stow_location location;
    bool counts; /* towards the generation's verdict */
} stow_check;

/* Starts as {inventory}. */
typedef struct stow_verification {
    stow_inventory *inventory;
    STOW_LIST(stow_check) checks;
    int64_t generation;        /* this and the next: on rank 0. 0 if only linked copies are read */
    stow_byte_ranges metadata; /* of its file, where HDF5 has not just read that */
    stow_extents extents;
    stow_schedule schedule;
    int64_t *verdicts;          /* of the checks, and then of the metadata */
    bool is_quiet, is_uncached; /* as for a reader */
} stow_verification;

/* On rank 0. The first adds one copy, unless it has been read since `clock`. */
stow_status stow_verification_add_copy(stow_verification *v, const stow_dataset *dataset, int copy,
                                       int64_t clock);

/* Adds a generation: what other programs would read of it, without its spares. It goes by `catalog`
 * if that is not NULL, and otherwise reads the metadata. A failure is noted in the inventory. */
stow_status stow_verification_add_generation(stow_verification *v, int64_t number,
                                             const stow_catalog *catalog, int64_t clock);

/* Collective; first agrees on `status`. */
stow_status stow_verification_share(stow_verification *v, stow_status status);

/* This rank's share, with neither MPI nor HDF5. It fails if that is not all intact. */
stow_status stow_verification_run(stow_verification *v);

/* Collective. Notes the verdicts in the inventory, and agrees on the result of the runs. */
stow_status stow_verification_conclude(stow_verification *v, stow_status status);

/* Collective. The last three, and then freeing. */
stow_status stow_verify_now(stow_verification *v, stow_status status);
void stow_verification_free(stow_verification *v);

#endif
