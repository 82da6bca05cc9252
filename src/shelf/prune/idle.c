/* Deleting and pruning at the user's word, between jobs. */
#include "shelf/prune/plan.h"
#include "shelf/storage/publish.h"

/* What a restore would try first, once the clearance's generations have gone. */
static int64_t find_head(stow_inventory *inventory, const stow_clearance *clearance) {
    int64_t head = 0;
    STOW_FOR_EACH(known, inventory->history.generations) {
        const bool goes =
            STOW_SEARCH(&clearance->generations, &known->number, stow_compare_numbers);
        known->verdict = goes ? STOW_DAMAGED : STOW_UNREAD;
    }
    (void)stow_inventory_choose(inventory, &head);
    return head;
}

/* The number of a newest generation stays taken. And latest.h5 moves first: left behind, it would
 * say that a copy is incomplete. */
static stow_status clear(stow_inventory *inventory, stow_clearance *clearance) {
    const stow_directory *directory = &inventory->io->directory;
    stow_history *history = &inventory->history;
    const int64_t latest = history->latest;
    stow_mark mark;
    const bool marks =
        stow_history_mark_deletion(history, stow_last_number(&clearance->generations), &mark) &&
        mark.number;
    stow_clear_leftovers(directory);
    inventory->knows_linked = false;
    stow_find_unneeded(inventory, NULL, clearance);
    if (marks) {
        /* A full disk must not keep a user from making room. */
        (void)stow_member_set(directory, stow_mark_name(&mark).text, true);
        STOW_TRY(STOW_APPEND(&history->marks, mark));
        STOW_SORT(&history->marks, stow_compare_numbers);
        stow_inventory_forget(inventory, mark.number);
    }
    if (marks || STOW_SEARCH(&clearance->generations, &latest, stow_compare_numbers))
        stow_point_at_latest(directory, find_head(inventory, clearance));
    else if (stow_history_find(history, stow_history_highest(history)) &&
             history->latest < stow_history_highest(history) &&
             stow_history_choose(history).outcome == STOW_CHOSEN)
        stow_point_at_latest(directory, stow_history_highest(history));
    stow_status status = stow_clear(directory, clearance);
    if (status == STOW_OK) {
        stow_sweep_directory(directory);
        return stow_directory_sync(directory, ".");
    }
    if (marks && !stow_member_is_absent(directory, stow_numbered_name(mark.number, ".h5").text)) {
        (void)stow_member_set(directory, stow_mark_name(&mark).text, false);
        stow_point_at_latest(directory, mark.number);
    }
    return status;
}

stow_status stow_delete_generation(stow_inventory *inventory, int64_t number) {
    stow_clearance clearance = {0};
    stow_status status = stow_inventory_glance(inventory, number, NULL);
    if (status == STOW_ERR_NOT_FOUND) return status;
    status = STOW_APPEND(&clearance.generations, number);
    if (status == STOW_OK) status = clear(inventory, &clearance);
    stow_clearance_free(&clearance);
    return status;
}

/* Nothing is told before it has happened. */
stow_status stow_prune_idle(stow_inventory *inventory, const stow_prune_options *options) {
    const stow_history *history = &inventory->history;
    stow_catalog tip = {0};
    stow_status status = stow_inventory_find_tip(inventory, &tip.generation.id.generation);
    const stow_known *known = stow_history_find(history, stow_catalog_number(&tip));
    if (status == STOW_ERR_DAMAGED && stow_history_choose(history).outcome == STOW_NONE_INTACT)
        status = STOW_OK;
    STOW_TRY(status);
    if (known) tip.generation = *known->record;
    const int64_t keep = options->keep ? options->keep : tip.generation.keep;
    tip.generation.damaged.count = 0; /* they are read, and may have been repaired */
    stow_prune_plan plan = {{keep > 0 ? keep : INT64_MAX, .takes_branches = true},
                            keep > 0 ? STOW_READ_ALL : STOW_READ_RECORDS,
                            .is_quiet = true};
    stow_numbers numbers = {0};
    status = stow_plan_pruning(inventory, &tip, &plan);
    STOW_FOR_EACH(each, history->generations)
        if (status == STOW_OK) status = STOW_APPEND(&numbers, each->number);
    if (status == STOW_OK && !options->dry_run) status = clear(inventory, &plan.clearance);
    for (int64_t i = numbers.count - 1; i >= 0 && status == STOW_OK && options->visit; i--)
        options->visit(options->context, numbers.items[i], plan.fates[i]);
    stow_prune_plan_free(&plan);
    free(numbers.items);
    return status;
}
