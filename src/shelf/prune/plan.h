/* Finding out what the history needs to know before it lets generations go. */
#ifndef STOW_SHELF_PRUNE_PLAN_H
#define STOW_SHELF_PRUNE_PLAN_H

#include "shelf/inventory/verify.h"
#include "shelf/storage/clear.h"

/* How many generations are read before the plan is made. The tip never is if it is unpublished. */
typedef enum stow_reading {
    STOW_READ_RECORDS, /* only the records of the witness and of those that would go */
    STOW_READ_WITNESS,
    STOW_READ_NEAREST, /* also those that would go, and the newest few that stay */
    STOW_READ_ALL
} stow_reading;

typedef struct stow_prune_plan {
    stow_retention retention;
    stow_reading reading;
    bool is_quiet; /* it does not warn of damage */
    /* The results, on rank 0. */
    stow_clearance clearance;
    int64_t witness;  /* that must still be found intact before the clearance goes, or 0 */
    stow_fate *fates; /* of the inventory's generations */
} stow_prune_plan;

/* Collective. `tip` may be a commit's that is not yet published. Only its record is needed, if it
 * is. */
stow_status stow_plan_pruning(stow_inventory *inventory, const stow_catalog *tip,
                              stow_prune_plan *plan);
void stow_prune_plan_free(stow_prune_plan *plan);

/* Adds the linked files that no generation needs, once the clearance's have gone and `tip`, which
 * may be NULL, is there. It looks at the files that are already in the list and, unless the
 * inventory knows that there are no others, at all. In any doubt a file stays. */
void stow_find_unneeded(stow_inventory *inventory, const stow_catalog *tip,
                        stow_clearance *clearance);

/* After a clearance, done or not. */
void stow_note_cleared(stow_inventory *inventory, const stow_clearance *clearance);

/* Collective. For a commit that lacks so many bytes: deletes as few
 * generations as will do, once a newer one has been read and found intact. False if none went. */
bool stow_make_room(stow_inventory *inventory, const stow_catalog *tip, int64_t lacking);

/* For a team of one rank, on a shelf that has been listed and that no job writes to. */
stow_status stow_prune_idle(stow_inventory *inventory, const stow_prune_options *options);
stow_status stow_delete_generation(stow_inventory *inventory, int64_t number);

#endif
