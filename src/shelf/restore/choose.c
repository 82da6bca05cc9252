/* Choosing the current generation: rank 0 reads what the history points to, until one will do. */
#include "shelf/format/format.h"
#include "shelf/restore/restore.h"
#include "shelf/storage/publish.h"

#include <stdio.h>

/* Beside a writer, what a listing showed may have been pruned before it can be opened. */
enum { OPENING_ATTEMPTS = 100 };

void stow_opened_free(stow_opened *opened) {
    stow_catalog_free(&opened->catalog);
    stow_file_drop(&opened->held);
}

/* A generation that was asked for opens even if it has lost a linked dataset, so that the rest can
 * be saved. */
static stow_status read_generation(stow_shelf *shelf, int64_t number, bool is_asked_for,
                                   stow_opened *found) {
    const stow_directory *directory = &shelf->io.directory;
    const stow_file_id id = {.generation = number};
    stow_opened_free(found);
    stow_status status = stow_open_stored(directory, &id, &found->held);
    if (status != STOW_OK) return stow_inventory_note(&shelf->inventory, number, NULL, status);
    if (shelf->io.options.read_only) stow_file_hold(&found->held);
    status = stow_format_read(&found->held, number, stow_shelf_is_lazy(shelf), &found->catalog);
    if (found->catalog.generation.id.identity)
        status = stow_inventory_note(&shelf->inventory, number, &found->catalog.generation, status);
    if (status == STOW_OK && !stow_shelf_is_lazy(shelf)) {
        status = stow_format_describe(directory, &found->held, &found->catalog, NULL);
        if (status == STOW_ERR_DAMAGED && is_asked_for) status = STOW_OK;
    }
    if ((shelf->io.options.read_only || status != STOW_OK) &&
        stow_member_is_absent(directory, stow_member_name(directory, &id).text))
        status = STOW_FAIL(STOW_ERR_NOT_FOUND, "%s has just been pruned", found->held.path.text);
    if (!shelf->io.options.read_only) stow_file_drop(&found->held);
    if (status == STOW_OK) return STOW_OK;
    stow_opened_free(found);
    return stow_inventory_note(&shelf->inventory, number, NULL, status);
}

/* A generation with nothing in it is no refuge: it would restart the simulation from zero. */
static stow_status read_newest_intact(stow_shelf *shelf, stow_status status, stow_opened *found) {
    stow_inventory *inventory = &shelf->inventory;
    char damage[STOW_MESSAGE_BYTES] = "";
    for (;;) {
        const int64_t read = stow_catalog_number(&found->catalog);
        if (status == STOW_ERR_DAMAGED) snprintf(damage, sizeof damage, "%s", stow_error_message());
        if (read && *damage && found->catalog.datasets.count == 0)
            (void)stow_inventory_note(inventory, read, NULL, STOW_ERR_DAMAGED);
        stow_choice choice = stow_history_choose(&inventory->history);
        if (choice.outcome == STOW_NEEDS_RECORD && choice.number < read && !*damage) {
            const stow_status seen =
                stow_inventory_glance(inventory, choice.number, NULL); /* only to compare */
            if (seen == STOW_ERR_NOT_FOUND && choice.number == inventory->history.latest)
                return seen;
            continue;
        }
        if (choice.outcome != STOW_NEEDS_RECORD && choice.outcome != STOW_CHOSEN) {
            status = stow_inventory_choose(inventory, &choice.number);
            return *damage ? stow_explain(status, "%s", damage) : status;
        }
        if (choice.outcome == STOW_CHOSEN && choice.number == read) return STOW_OK;
        if (status == STOW_ERR_DAMAGED)
            fprintf(stderr, "stowage: warning: %s; trying generation %" PRId64 "\n", damage,
                    choice.number);
        shelf->has_fallen_back |= status == STOW_ERR_DAMAGED;
        status = read_generation(shelf, choice.number, false, found);
        if (status != STOW_ERR_DAMAGED) STOW_TRY(status);
    }
}

/* A writer finishes for a job that was killed just after it published. */
static stow_status read_newest(stow_shelf *shelf, stow_opened *found) {
    const stow_history *history = &shelf->inventory.history;
    stow_status status = STOW_ERR_NOT_FOUND;
    for (int attempt = 0; status == STOW_ERR_NOT_FOUND && attempt < OPENING_ATTEMPTS; attempt++) {
        STOW_TRY(stow_inventory_list(&shelf->inventory));
        STOW_FOR_EACH(known, history->generations) known->verdict = STOW_UNREAD;
        status = read_newest_intact(shelf, STOW_OK, found);
    }
    if (status == STOW_OK && shelf->lock.is_taken &&
        stow_history_find(history, stow_history_highest(history))) {
        stow_delete_drafts(&shelf->io.directory, stow_history_highest(history));
        stow_point_at_latest(&shelf->io.directory, stow_history_highest(history));
    }
    if (shelf->io.options.afresh && (status == STOW_ERR_DAMAGED || status == STOW_ERR_CONFLICT)) {
        stow_opened_free(found);
        return STOW_OK;
    }
    /* It is there in the listing, like a dangling link, and must not pass for a missing shelf. */
    return status == STOW_ERR_NOT_FOUND ? STOW_ERR_IO : status;
}

/* A reader of one generation needs no listing, unless that has no file of its own name. */
static stow_status read_wanted(stow_shelf *shelf, stow_opened *found) {
    stow_shelf_options *options = &shelf->io.options;
    if (!options->generation && !options->step) return read_newest(shelf, found);
    if (options->generation && options->read_only && !shelf->io.directory.is_one_file) {
        stow_status status = read_generation(shelf, options->generation, true, found);
        if (status == STOW_OK || stow_latest_number(&shelf->io.directory)) return status;
    }
    STOW_TRY(stow_inventory_list(&shelf->inventory));
    if (options->step)
        STOW_TRY(stow_inventory_find_step(&shelf->inventory, *options->step, &options->generation));
    if (shelf->io.directory.is_one_file && options->generation != shelf->io.directory.renamed)
        return STOW_FAIL(STOW_ERR_NOT_FOUND, "an exported file has only generation 1");
    return read_generation(shelf, options->generation, true, found);
}

/* Collective; first agrees on `status`. */
static stow_status share(stow_shelf *shelf, stow_opened *opened, stow_status status) {
    stow_io *io = &shelf->io;
    status = stow_share_catalog(io->team, &opened->catalog, status);
    int64_t facts[] = {shelf->has_fallen_back, io->options.generation, io->directory.renamed};
    if (status == STOW_OK) status = stow_team_broadcast(io->team, facts, sizeof facts, 0);
    shelf->has_fallen_back = facts[0];
    io->options.generation = facts[1];
    io->options.step = NULL;
    io->directory.renamed = facts[2];
    if (!io->directory.is_one_file) io->directory.renamed_to = (stow_text){STOW_LATEST_NAME};
    if (status != STOW_OK) stow_opened_free(opened);
    return status;
}

stow_status stow_open_wanted(stow_shelf *shelf, stow_opened *opened) {
    return share(shelf, opened, shelf->io.team->rank == 0 ? read_wanted(shelf, opened) : STOW_OK);
}

stow_status stow_open_older(stow_shelf *shelf, stow_opened *opened) {
    if (shelf->io.team->rank != 0) return share(shelf, opened, STOW_OK);
    (void)stow_inventory_note(&shelf->inventory, stow_catalog_number(&shelf->catalog), NULL,
                              STOW_ERR_DAMAGED);
    return share(shelf, opened, read_newest_intact(shelf, STOW_ERR_DAMAGED, opened));
}

stow_status stow_swap_generation(stow_shelf *shelf, stow_opened *opened) {
    const stow_opened was = {shelf->catalog, shelf->io.held};
    shelf->catalog = opened->catalog;
    shelf->io.held = opened->held;
    shelf->io.held_id = shelf->catalog.generation.id;
    *opened = was;
    stow_status status = stow_agree(shelf->io.team, stow_shelf_rebase(shelf));
    shelf->is_broken = status != STOW_OK;
    stow_shelf_check_invariants(shelf);
    return status;
}
