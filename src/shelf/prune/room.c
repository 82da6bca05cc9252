/* Making room on a disk that cannot hold the generations that are kept and one more. */
#include "shelf/prune/plan.h"

#include <stdio.h>

static bool delete_oldest(stow_inventory *inventory, const stow_clearance *all, int64_t bytes) {
    const stow_directory *directory = &inventory->io->directory;
    int64_t lacking = bytes - stow_disk_room(directory->descriptor);
    bool has_deleted = false;
    /* A quota does not show how much is lacking. Nothing is given up for a hopeless commit. */
    if (stow_clearance_bytes(directory, all) < (lacking > 0 ? lacking : bytes / 2)) return false;
    lacking = stow_max64(lacking, 1);
    for (int64_t i = 0; i < all->generations.count && lacking > 0; i++) {
        stow_clearance one = {.generations = {&all->generations.items[i], 1, 1}};
        inventory->knows_linked = false;
        stow_find_unneeded(inventory, NULL, &one);
        const int64_t freed = stow_clearance_bytes(directory, &one);
        if (stow_clear(directory, &one) == STOW_OK) {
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

bool stow_make_room(stow_inventory *inventory, const stow_catalog *tip, int64_t bytes) {
    const stow_team *team = inventory->io->team;
    stow_prune_plan plan = {{.keep = 1, .takes_damaged = true}, .reading = STOW_READ_WITNESS};
    inventory->knows_linked = false;
    bool has_deleted = stow_catalog_number(tip) > 0 &&
                       stow_plan_pruning(inventory, tip, &plan) == STOW_OK && team->rank == 0 &&
                       !plan.witness && delete_oldest(inventory, &plan.clearance, bytes);
    inventory->knows_linked = false;
    stow_prune_plan_free(&plan);
    return stow_team_broadcast(team, &has_deleted, sizeof has_deleted, 0) == STOW_OK && has_deleted;
}
