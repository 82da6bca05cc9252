#include "shelf/inventory/inventory.h"

#include "shelf/format/format.h"
#include "shelf/storage/publish.h"

#include <fcntl.h>
#include <search.h>

enum { MEMBERS_PER_COMMIT = 256 };

bool stow_is_due(int64_t *credit, int64_t members) {
    if ((*credit += MEMBERS_PER_COMMIT) < members) return false;
    *credit = 0;
    return true;
}

static void free_history(stow_history *history) {
    STOW_FOR_EACH(known, history->generations) free(known->record);
    free(history->generations.items);
    free(history->marks.items);
}

void stow_inventory_free(stow_inventory *inventory) {
    free_history(&inventory->history);
    tdestroy(inventory->findings, free);
    for (int i = 0; i < STOW_REMEMBERED_CATALOGS; i++) stow_catalog_free(&inventory->earlier[i]);
}

static stow_status read_record(const stow_directory *directory, const char *name, int64_t number,
                               stow_generation *record) {
    stow_file file;
    STOW_TRY(stow_member_open(directory, name, O_RDONLY, &file));
    stow_status status = stow_format_read_record(&file, number, record, NULL);
    stow_file_drop(&file);
    return status;
}

/* A copy that follows links leaves latest.h5 a real file, which may be the only one of its
 * generation. A writer gives it its number, or sets it aside until its twin is pruned. */
static stow_status take_latest_file(stow_io *io, stow_listing *listing) {
    stow_directory *directory = &io->directory;
    stow_generation record, twin;
    STOW_TRY(stow_explain(read_record(directory, STOW_LATEST_NAME, 0, &record),
                          STOW_LATEST_NAME " is no link, and may be the newest generation; move it "
                                           "away to go on without it"));
    const int64_t number = listing->latest = record.id.generation;
    const stow_text name = stow_file_name(&record.id), aside = stow_numbered_name(number, ".copy");
    const bool has_twin = STOW_SEARCH(&listing->generations, &number, stow_compare_numbers);
    const stow_status status =
        has_twin ? read_record(directory, name.text, number, &twin) : STOW_ERR_DAMAGED;
    if (status != STOW_ERR_DAMAGED) STOW_TRY(status);
    if (status == STOW_OK && twin.id.identity != record.id.identity)
        return STOW_FAIL(STOW_ERR_CONFLICT,
                         STOW_LATEST_NAME " and %s are different generations with one number; move "
                                          "away the one that does not belong",
                         name.text);
    if (!has_twin) STOW_TRY(STOW_APPEND(&listing->generations, number));
    STOW_SORT(&listing->generations, stow_compare_numbers);
    if (io->options.read_only) {
        directory->renamed = status == STOW_OK ? 0 : number;
        directory->renamed_to = (stow_text){STOW_LATEST_NAME};
        return STOW_OK;
    }
    if (has_twin) STOW_TRY(stow_member_set(directory, aside.text, false));
    if (has_twin && status != STOW_OK)
        STOW_TRY(stow_member_rename(directory, name.text, aside.text));
    STOW_TRY(stow_member_rename(directory, STOW_LATEST_NAME,
                                status == STOW_OK ? aside.text : name.text));
    stow_point_at_latest(directory, number);
    return STOW_OK;
}

stow_status stow_inventory_list(stow_inventory *inventory) {
    stow_listing listing = {0};
    stow_history fresh = {0};
    const stow_shelf_options *options = &inventory->io->options;
    stow_status status = stow_list(&inventory->io->directory, &listing);
    if (status == STOW_OK && listing.latest_is_file) {
        status = take_latest_file(inventory->io, &listing);
        if (options->afresh || options->generation) status = STOW_OK;
    }
    if (status == STOW_OK && !STOW_RESERVE(&fresh.generations, listing.generations.count + 1))
        status = STOW_NO_MEMORY();
    if (status == STOW_OK) {
        STOW_FOR_EACH(number, listing.generations) {
            stow_known *old = stow_history_find(&inventory->history, *number);
            stow_known known = old ? *old : (stow_known){.number = *number};
            if (old) old->record = NULL;
            known.is_pinned = STOW_SEARCH(&listing.pins, number, stow_compare_numbers);
            fresh.generations.items[fresh.generations.count++] = known;
        }
        fresh.marks = listing.marks;
        fresh.latest = listing.latest;
        listing.marks = (stow_marks){0};
        free_history(&inventory->history);
        inventory->history = fresh;
    }
    stow_listing_free(&listing);
    return status;
}

stow_status stow_inventory_note(stow_inventory *inventory, int64_t number,
                                const stow_generation *record, stow_status status) {
    stow_known *known = stow_history_find(&inventory->history, number);
    if (!known) return status;
    if (record && !known->record && !(known->record = malloc(sizeof *record)))
        status = STOW_NO_MEMORY();
    if (record && known->record) *known->record = *record;
    if (!record || status != STOW_OK) known->verdict = stow_verdict_of(status);
    return status;
}

stow_status stow_inventory_add(stow_inventory *inventory, const stow_generation *record,
                               bool is_pinned) {
    stow_known known = {.number = record->id.generation, .is_pinned = is_pinned};
    STOW_TRY(STOW_APPEND(&inventory->history.generations, known));
    return stow_inventory_note(inventory, known.number, record, STOW_OK);
}

void stow_inventory_forget(stow_inventory *inventory, int64_t number) {
    stow_known *known = stow_history_find(&inventory->history, number);
    if (!known) return;
    free(known->record);
    const int64_t at = known - inventory->history.generations.items;
    STOW_DELETE(&inventory->history.generations, at);
}

void stow_inventory_remember(stow_inventory *inventory, stow_catalog *catalog) {
    stow_catalog *earlier = inventory->earlier;
    if (catalog->metadata.count == 0 || catalog->generation.keep == STOW_KEEP_ALL) {
        stow_catalog_free(catalog);
        return;
    }
    stow_catalog_free(&earlier[STOW_REMEMBERED_CATALOGS - 1]);
    memmove(earlier + 1, earlier, (STOW_REMEMBERED_CATALOGS - 1) * sizeof *earlier);
    *earlier = *catalog;
    *catalog = (stow_catalog){0};
}

stow_status stow_inventory_glance(stow_inventory *inventory, int64_t number, stow_file_ids *links) {
    stow_file file;
    stow_generation record;
    stow_status status =
        stow_open_stored(&inventory->io->directory, &(stow_file_id){.generation = number}, &file);
    if (status == STOW_OK) status = stow_format_read_record(&file, number, &record, links);
    stow_file_drop(&file);
    return stow_inventory_note(inventory, number, status == STOW_OK ? &record : NULL, status);
}

static int by_key(const void *a, const void *b) {
    return STOW_COMPARE(((const stow_finding *)a)->key, ((const stow_finding *)b)->key);
}

stow_finding stow_inventory_finding(const stow_inventory *inventory, const char *name,
                                    const stow_file_id *file) {
    const stow_finding none = {.key = stow_hash(name, strlen(name), file->identity)};
    stow_finding **found = (stow_finding **)tfind(&none, &inventory->findings, by_key);
    return found ? **found : none;
}

/* Without memory the copy stays unread, and is read again. */
void stow_inventory_find(stow_inventory *inventory, const char *name, const stow_file_id *file,
                         stow_verdict verdict) {
    stow_finding *fresh = malloc(sizeof *fresh);
    if (!fresh) return;
    *fresh =
        (stow_finding){stow_hash(name, strlen(name), file->identity), verdict, inventory->clock};
    stow_finding **found = (stow_finding **)tsearch(fresh, &inventory->findings, by_key);
    if (found && *found == fresh) return;
    if (found) **found = *fresh;
    free(fresh);
}
