/* Making room on a disk that cannot hold the generations that are kept and one more. */
#include "shelf/prune/plan.h"

#include <stdio.h>

/* The newest needs its mark, and latest.h5 must move away first. */
static stow_status delete_one(stow_inventory *inventory, const stow_clearance *one) {
    const int64_t number = one->generations.items[0];
    return number == stow_history_highest(&inventory->history) ||
                   number == inventory->history.latest
               ? stow_delete_generation(inventory, number)
               : stow_clear(&inventory->io->directory, one);
}

static bool delete_oldest(stow_inventory *inventory, const stow_clearance *all, int64_t lacking) {
    const stow_directory *directory = &inventory->io->directory;
    bool has_deleted = false;
    /* Nothing is given up for a hopeless commit. */
    if (stow_clearance_bytes(directory, all) < lacking) return false;
    for (int64_t i = 0; i < all->generations.count && lacking > 0; i++) {
        stow_clearance one = {.generations = {&all->generations.items[i], 1, 1}};
        inventory->knows_linked = false;
        stow_find_unneeded(inventory, NULL, &one);
        const int64_t freed = stow_clearance_bytes(directory, &one);
        if (delete_one(inventory, &one) == STOW_OK) {
            fprintf(stderr,
                    "stowage: warning: shelf %s is short of room, so generation %" PRId64
                    " has gone before the commit\n",
                    directory->path.text, all->generations.items[i]);
            lacking -= freed;
            has_deleted = true;
        }
        stow_note_cleared(inventory, &one);
        free(one.linked.items);
    }
    return has_deleted;
}

bool stow_make_room(stow_inventory *inventory, const stow_catalog *tip, int64_t lacking) {
    const stow_team *team = inventory->io->team;
    stow_prune_plan plan = {{.keep = 1, .takes_damaged = true}, .reading = STOW_READ_WITNESS};
    inventory->knows_linked = false;
    bool has_deleted = stow_catalog_number(tip) > 0 &&
                       stow_plan_pruning(inventory, tip, &plan) == STOW_OK && team->rank == 0 &&
                       !plan.witness &&
                       delete_oldest(inventory, &plan.clearance, stow_max64(lacking, 1));
    inventory->knows_linked = false;
    stow_prune_plan_free(&plan);
    return stow_team_broadcast(team, &has_deleted, sizeof has_deleted, 0) == STOW_OK && has_deleted;
}
