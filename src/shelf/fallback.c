/* Choosing the current generation: the newest that is not damaged. */
#include "shelf/shelf.h"
#include "team/agree.h"

#include <stdio.h>

/* Beside a writer, what a listing showed may have been pruned before it can be opened. */
enum { OPENING_ATTEMPTS = 100 };

static bool is_inherited(const stow_attribute *attribute) { return !attribute->is_edited; }

static stow_status inherit(stow_catalog *catalog, const stow_entry *stored) {
    stow_entry *entry = NULL;
    STOW_TRY(stow_catalog_enter(catalog, stored->name, &entry));
    entry->is_stored = true;
    entry->stored = stored->stored;
    entry->berth = stored->berth;
    entry->spare = stored->spare;
    entry->fingerprint = stored->fingerprint;
    for (int64_t i = 0; i < stored->attributes.count; i++) {
        const stow_attribute *attribute = stored->attributes.items[i];
        if (stow_attributes_find(&entry->attributes, attribute->key)) continue;
        stow_attr attr = stow_attribute_as_attr(attribute);
        STOW_TRY(stow_attributes_put(&entry->attributes, &attr, false, NULL));
    }
    return STOW_OK;
}

/* Replaces what came from the old generation, and keeps what this run declared and edited. */
static stow_status rebase(stow_shelf *shelf, const stow_catalog *generation) {
    stow_catalog *catalog = &shelf->catalog;
    catalog->generation = generation->generation;
    for (int64_t i = 0; i < catalog->entries.count; i++) {
        catalog->entries.items[i]->is_stored = false;
        stow_attributes_remove_if(&catalog->entries.items[i]->attributes, is_inherited);
    }
    stow_status status = STOW_OK;
    for (int64_t i = 0; i < generation->entries.count && status == STOW_OK; i++)
        if (!stow_shelf_was_removed(shelf, generation->entries.items[i]->name))
            status = inherit(catalog, generation->entries.items[i]);
    stow_catalog_drop_vacant(catalog);
    return status;
}

stow_status stow_shelf_read_catalog(const stow_shelf *shelf, int64_t number, bool with_spares,
                                    stow_catalog *catalog, stow_file *held) {
    stow_file file;
    STOW_TRY(stow_open_generation(&shelf->directory, number, &file));
    if (held) stow_file_hold(&file);
    catalog->generation.file.generation = number;
    stow_status status = stow_format_read(&file, catalog);
    if (status == STOW_OK)
        status = stow_format_resolve_links(&shelf->directory, catalog, with_spares);
    if ((held || status != STOW_OK) && stow_is_absent(&file.path))
        status = STOW_FAIL(STOW_ERR_NOT_FOUND, "%s has just been pruned", file.path.text);
    if (status != STOW_OK) stow_catalog_free(catalog);
    if (status == STOW_OK && held)
        *held = file;
    else
        stow_file_drop(&file);
    return status;
}

/* What rank 0 finds. */
typedef struct choice {
    stow_catalog catalog;
    stow_file held;
} choice;

static stow_status read_choice(const stow_shelf *shelf, int64_t number, choice *found) {
    bool reads = shelf->options.read_only;
    return stow_shelf_read_catalog(shelf, number, !reads, &found->catalog,
                                   reads ? &found->held : NULL);
}

/* A generation with nothing in it is no refuge: it would restart the simulation from zero. */
static stow_status read_newest_whole(const stow_shelf *shelf, int64_t limit, stow_status cause,
                                     choice *found) {
    char damage[STOW_MESSAGE_BYTES] = "";
    for (stow_status status = cause;;) {
        if (status == STOW_ERR_DAMAGED) snprintf(damage, sizeof damage, "%s", stow_error_message());
        STOW_TRY(stow_directory_newest(&shelf->directory, limit, &limit));
        if (limit == 0 && !*damage)
            return STOW_FAIL(STOW_ERR_NOT_FOUND, "its generations have disappeared");
        if (limit == 0)
            return STOW_FAIL(STOW_ERR_DAMAGED,
                             "no generation is whole: %s; bring back a copy, or start afresh",
                             damage);
        if (status == STOW_ERR_DAMAGED)
            fprintf(stderr, "stowage: warning: %s; trying generation %" PRId64 "%s\n", damage,
                    limit,
                    stow_spans_have(&shelf->catalog.generation.passed_over, limit)
                        ? ", which that run had left behind"
                        : "");
        status = read_choice(shelf, limit, found);
        if (status == STOW_OK && (!*damage || found->catalog.entries.count > 0)) return STOW_OK;
        stow_catalog_free(&found->catalog);
        stow_file_drop(&found->held);
        if (status != STOW_OK && status != STOW_ERR_DAMAGED) return status;
    }
}

/* Collective; first agrees on `status`. */
static stow_status switch_to(stow_shelf *shelf, choice *found, stow_status status) {
    const stow_team *team = shelf->team;
    status = stow_agree(team, status);
    if (status == STOW_OK) status = stow_catalog_share(team, &found->catalog);
    if (status == STOW_OK) {
        status = stow_agree(team, rebase(shelf, &found->catalog));
        shelf->is_broken = status != STOW_OK;
        stow_file_drop(&shelf->held);
        shelf->held = found->held;
    } else {
        stow_file_drop(&found->held);
    }
    stow_catalog_free(&found->catalog);
    return status;
}

stow_status stow_shelf_step_back(stow_shelf *shelf, int64_t limit, stow_status cause) {
    choice found = {0};
    return switch_to(shelf, &found,
                     shelf->team->rank == 0 ? read_newest_whole(shelf, limit, cause, &found)
                                            : STOW_OK);
}

static stow_status read_wanted(stow_shelf *shelf, choice *found) {
    STOW_TRY(stow_directory_newest(&shelf->directory, INT64_MAX, &shelf->newest));
    if (shelf->options.generation) return read_choice(shelf, shelf->options.generation, found);
    if (shelf->newest > 0) return read_newest_whole(shelf, shelf->newest + 1, STOW_OK, found);
    return shelf->options.afresh ? STOW_OK : stow_directory_check_never_used(&shelf->directory);
}

/* A listing can also miss both the generation that comes and the one that goes. */
static bool may_have_raced(const stow_shelf *shelf, stow_status status) {
    if (shelf->options.generation) return false;
    return status == STOW_ERR_NOT_FOUND || (status == STOW_ERR_DAMAGED && shelf->newest == 0);
}

stow_status stow_shelf_choose_generation(stow_shelf *shelf) {
    choice found = {0};
    stow_status status = STOW_OK;
    for (int attempt = 0; shelf->team->rank == 0 && attempt < OPENING_ATTEMPTS; attempt++) {
        status = read_wanted(shelf, &found);
        if (!may_have_raced(shelf, status)) break;
    }
    /* It is there in the listing, like a dangling link, and must not pass for a missing shelf. */
    if (status == STOW_ERR_NOT_FOUND && !shelf->options.generation) status = STOW_ERR_IO;
    stow_status shared = stow_team_broadcast(shelf->team, &shelf->newest, sizeof shelf->newest, 0);
    return switch_to(shelf, &found, status == STOW_OK ? shared : status);
}
