/* Which linked files can go with the generations. A candidate that turns out to be needed is
 * struck out by clearing its `is_linked`. */
#include "shelf/prune/plan.h"

static void strike(const stow_file_ids *candidates, const stow_file_id *needed) {
    stow_file_id *found = STOW_SEARCH(candidates, needed, stow_compare_file_ids);
    if (found) found->is_linked = false;
}

static void keep_unstruck_once(stow_file_ids *ids) {
    int64_t left = 0;
    STOW_FOR_EACH(id, *ids)
        if (id->is_linked && (left == 0 || !stow_same_file_id(id, &ids->items[left - 1])))
            ids->items[left++] = *id;
    ids->count = left;
}

/* A file is needed only by the generation that wrote it and later ones, most likely the earliest.
 */
static void strike_needs_of_others(stow_inventory *inventory, const stow_clearance *clearance,
                                   int64_t tip) {
    const stow_file_ids *candidates = &clearance->linked;
    stow_file_ids links = {0};
    int64_t oldest = 0;
    STOW_FOR_EACH(known, inventory->history.generations) {
        while (oldest < candidates->count && !candidates->items[oldest].is_linked) oldest++;
        if (oldest == candidates->count) break;
        if (known->number < candidates->items[oldest].generation || known->number == tip ||
            STOW_SEARCH(&clearance->generations, &known->number, stow_compare_numbers))
            continue;
        links.count = 0;
        stow_status status = stow_inventory_glance(inventory, known->number, &links);
        if (stow_verdict_of(status) == STOW_UNKNOWN) inventory->knows_linked = false;
        STOW_FOR_EACH(needed, links) strike(candidates, needed);
        for (int64_t i = oldest; status != STOW_OK && i < candidates->count; i++)
            candidates->items[i].is_linked &= candidates->items[i].generation > known->number;
    }
    free(links.items);
}

/* Files of generations that are not published yet may be a rival's, and are not judged here. */
void stow_find_unneeded(stow_inventory *inventory, const stow_catalog *tip,
                        stow_clearance *clearance) {
    stow_file_ids *candidates = &clearance->linked;
    const int64_t unpublished =
        tip ? stow_catalog_number(tip) : stow_history_highest(&inventory->history) + 1;
    if (!inventory->knows_linked) {
        candidates->count = 0;
        inventory->knows_linked =
            stow_list_linked(&inventory->io->directory, candidates) == STOW_OK;
    }
    STOW_SORT(candidates, stow_compare_file_ids);
    keep_unstruck_once(candidates);
    STOW_FOR_EACH(id, *candidates) id->is_linked = id->generation < unpublished;
    for (int64_t i = 0; tip && i < 2 * tip->datasets.count; i++)
        strike(candidates, &tip->datasets.items[i / 2]->copies[i % 2].file);
    strike_needs_of_others(inventory, clearance, unpublished);
    keep_unstruck_once(candidates);
}

void stow_note_cleared(stow_inventory *inventory, const stow_clearance *clearance) {
    const stow_directory *directory = &inventory->io->directory;
    for (int64_t i = clearance->generations.count - 1; i >= 0; i--)
        if (stow_member_is_absent(directory,
                                  stow_numbered_name(clearance->generations.items[i], ".h5").text))
            stow_inventory_forget(inventory, clearance->generations.items[i]);
    STOW_FOR_EACH(id, clearance->linked)
        inventory->knows_linked &= stow_member_is_absent(directory, stow_file_name(id).text);
}
