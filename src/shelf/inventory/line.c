/* Answering the history's questions about a line of generations, and putting its answers in words.
 */
#include "shelf/inventory/inventory.h"

static stow_status explain(const stow_inventory *inventory, stow_choice choice) {
    const stow_directory *directory = &inventory->io->directory;
    const char *path = directory->path.text;
    if (choice.outcome == STOW_MISSING)
        return STOW_FAIL(STOW_ERR_DAMAGED,
                         "generation %" PRId64 " is gone, though " STOW_LATEST_NAME " names it; "
                         "bring back a copy, or give it up with \"stowage rm %s@%" PRId64 "\"",
                         choice.number, path, choice.number);
    if (choice.outcome == STOW_FOREIGN)
        return STOW_FAIL(STOW_ERR_CONFLICT,
                         "generation %" PRId64 " does not continue those before it; move away "
                         "the files that do not belong, or open a generation by its number",
                         choice.number);
    if (choice.outcome == STOW_UNREADABLE)
        return STOW_FAIL(STOW_ERR_IO, "generation %" PRId64 " could not be read", choice.number);
    return STOW_FAIL(STOW_ERR_DAMAGED,
                     "no generation of this run is intact; bring back a copy, open another run's "
                     "by its number, or start afresh");
}

stow_status stow_inventory_choose(stow_inventory *inventory, int64_t *number) {
    for (;;) {
        const stow_choice choice = stow_history_choose(&inventory->history);
        *number = choice.number;
        if (choice.outcome == STOW_CHOSEN || choice.outcome == STOW_EMPTY) return STOW_OK;
        if (choice.outcome != STOW_NEEDS_RECORD) {
            if (choice.outcome == STOW_NONE_INTACT) *number = 0;
            return explain(inventory, choice);
        }
        STOW_TRY(stow_inventory_glance(inventory, choice.number, NULL));
    }
}

stow_status stow_inventory_find_tip(stow_inventory *inventory, int64_t *number) {
    for (;;) {
        stow_status status = stow_inventory_choose(inventory, number);
        stow_known *known = stow_history_find(&inventory->history, *number);
        if (status == STOW_OK || !known || known->record || status == STOW_ERR_MEMORY)
            return status;
        known->verdict = STOW_DAMAGED;
    }
}

stow_status stow_inventory_walk(stow_inventory *inventory, int64_t number, stow_line_visitor *visit,
                                void *context) {
    const stow_history *history = &inventory->history;
    STOW_TRY(number ? stow_inventory_glance(inventory, number, NULL)
                    : stow_inventory_find_tip(inventory, &number));
    const stow_known *known = stow_history_find(history, number);
    if (!known) return STOW_OK;
    const stow_generation *tip = known->record;
    for (int64_t i = known - history->generations.items, first = 0; i >= 0; i--) {
        known = &history->generations.items[i];
        if (known->number < first) break;
        if (!known->record && stow_leads_to(known, tip))
            (void)stow_inventory_glance(inventory, known->number, NULL);
        if (!stow_leads_to(known, tip)) continue;
        if (!visit(context, known)) break;
        if (known->record) first = stow_max64(first, known->record->first);
    }
    return STOW_OK;
}

typedef struct step_search {
    int64_t step, found;
} step_search;

static bool lacks_step(void *context, const stow_known *known) {
    step_search *search = context;
    if (known->record && known->record->has_step && known->record->step == search->step)
        search->found = known->number;
    return !search->found;
}

stow_status stow_inventory_find_step(stow_inventory *inventory, int64_t step, int64_t *number) {
    step_search search = {.step = step};
    STOW_TRY(stow_inventory_walk(inventory, 0, lacks_step, &search));
    *number = search.found;
    /* One that could not be read may be the one. Only damage lets an older one stand in for it. */
    STOW_FOR_EACH(known, inventory->history.generations) {
        if (known->number < search.found || known->record || known->verdict == STOW_UNREAD)
            continue;
        const stow_status status = stow_inventory_glance(inventory, known->number, NULL);
        if (search.found && (status == STOW_ERR_DAMAGED || status == STOW_ERR_NOT_FOUND)) continue;
        STOW_TRY(stow_explain(
            status, "the generation of step %" PRId64 " may be one that cannot be read", step));
    }
    if (search.found) return STOW_OK;
    return STOW_FAIL(STOW_ERR_NOT_FOUND, "no generation of this run has step %" PRId64, step);
}
