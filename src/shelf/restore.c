/* Loading what was declared, all from one generation. */
#include "shelf/catalog/names.h"
#include "shelf/lanes.h"
#include "shelf/rows.h"
#include "shelf/shelf.h"
#include "team/agree.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* How often a reader starts again because a writer, unhindered by locks, pruned under it. */
enum { MOST_CHASES = 100 };

static bool is_due(const stow_entry *entry) { return entry->is_wanted && entry->is_stored; }

static bool is_due_and_optional(const stow_entry *entry) {
    return is_due(entry) && entry->is_optional && !entry->value;
}

static bool is_due_and_required(const stow_entry *entry) {
    return is_due(entry) && !is_due_and_optional(entry);
}

static bool is_left_alone(const stow_entry *entry) { return entry->is_stored && !entry->is_wanted; }

static bool holds_anything(const stow_shelf *shelf) {
    for (int64_t i = 0; i < shelf->catalog.entries.count; i++)
        if (shelf->catalog.entries.items[i]->is_stored) return true;
    return false;
}

static stow_status check_wanted(const stow_shelf *shelf, const stow_entry *entry) {
    STOW_TRY(stow_array_check_idle(entry->array));
    STOW_TRY(stow_follow_pointer(entry));
    if (entry->is_stored) return stow_check_restorable(entry);
    if (entry->is_optional || shelf->options.afresh) return STOW_OK;
    if (stow_shelf_fell_back(shelf))
        return STOW_FAIL(STOW_ERR_NOT_FOUND,
                         "generation %" PRId64 " does not have it, and the later ones are damaged",
                         stow_catalog_number(&shelf->catalog));
    return STOW_FAIL(STOW_ERR_NOT_FOUND,
                     "generation %" PRId64 " does not have it; if it is new, mark it with "
                     "stow_shelf_set_optional()",
                     stow_catalog_number(&shelf->catalog));
}

static stow_status read_those(const stow_shelf *shelf, bool (*is_chosen)(const stow_entry *),
                              bool only_verify) {
    stow_cargoes cargoes = {0};
    stow_status status = STOW_OK;
    for (int64_t i = 0; i < shelf->catalog.entries.count && status == STOW_OK; i++) {
        stow_entry *entry = shelf->catalog.entries.items[i];
        if (is_chosen(entry)) status = stow_cargoes_add_stored(&cargoes, entry, &entry->berth);
    }
    status = stow_agree(shelf->team, status);
    for (int64_t i = 0; i < cargoes.count && status == STOW_OK && !only_verify; i++)
        status = stow_fit_rows(cargoes.items[i].entry);
    if (status == STOW_OK && cargoes.count > 0)
        status = stow_shelf_read_cargoes(shelf, &cargoes, only_verify, STOW_OK);
    free(cargoes.items);
    return status;
}

/* An older generation may lack an optional array, which must then be as the caller left it. So
 * those are touched only when this generation is known to be whole. */
static stow_status load_current_generation(const stow_shelf *shelf, bool verifies_all) {
    stow_status status = STOW_OK;
    for (int64_t i = 0; i < shelf->catalog.entries.count && status == STOW_OK; i++) {
        const stow_entry *entry = shelf->catalog.entries.items[i];
        if (entry->is_wanted)
            status = stow_explain(check_wanted(shelf, entry), "\"%s\"", entry->name);
    }
    STOW_TRY(stow_agree(shelf->team, status));
    STOW_TRY(read_those(shelf, is_due_and_required, false));
    if (verifies_all) STOW_TRY(read_those(shelf, is_left_alone, true));
    if (!shelf->is_anchored) STOW_TRY(read_those(shelf, is_due_and_optional, true));
    return read_those(shelf, is_due_and_optional, false);
}

static void finish_loading(stow_shelf *shelf, bool verified_all) {
    for (int64_t i = 0; i < shelf->catalog.entries.count; i++) {
        stow_entry *entry = shelf->catalog.entries.items[i];
        entry->berth.is_checked |= entry->is_stored && (verified_all || entry->is_wanted);
        if (!is_due(entry)) continue;
        entry->is_restored = entry->is_current = shelf->is_anchored = true;
        stow_unstage_value(entry);
    }
}

/* After a failure the shelf goes back to where it was, so that a later commit cannot quietly build
 * on some older generation that happened to be tried last. */
static stow_status return_to(stow_shelf *shelf, int64_t generation, stow_status failure) {
    if (stow_catalog_number(&shelf->catalog) == generation) return failure;
    char message[STOW_MESSAGE_BYTES];
    snprintf(message, sizeof message, "%s", stow_error_message());
    if (stow_shelf_step_back(shelf, generation + 1, STOW_OK) != STOW_OK) shelf->is_broken = true;
    return stow_agree(shelf->team, STOW_FAIL(failure, "%s", message));
}

/* Collective. Goes on to another generation, if `status` allows that and there is one. */
static bool move_on(stow_shelf *shelf, stow_status *status, int *chases) {
    if (shelf->is_anchored || shelf->options.generation) return false;
    if (*status == STOW_ERR_CONFLICT && ++*chases <= MOST_CHASES)
        *status = stow_shelf_choose_generation(shelf);
    else if (*status == STOW_ERR_DAMAGED && !shelf->catalog.generation.starts_afresh)
        *status = stow_shelf_step_back(shelf, stow_catalog_number(&shelf->catalog), *status);
    else
        return false;
    return *status == STOW_OK;
}

/* Loads the declared names that are not yet current, or just `only`. A writer is about to build on
 * the generation and prune those before it, so it must know that all of it is whole. */
static stow_status load(stow_shelf *shelf, const stow_entry *only) {
    bool verifies_all =
        !shelf->is_anchored && !shelf->options.read_only && !shelf->options.trusting;
    for (int64_t i = 0; i < shelf->catalog.entries.count; i++) {
        stow_entry *entry = shelf->catalog.entries.items[i];
        entry->is_wanted = entry->array && !entry->is_current && (!only || entry == only) &&
                           !stow_shelf_was_removed(shelf, entry->name);
    }
    int64_t first = stow_catalog_number(&shelf->catalog);
    stow_status status = STOW_OK;
    int chases = 0;
    do status = load_current_generation(shelf, verifies_all);
    while (move_on(shelf, &status, &chases));
    if (status != STOW_OK) return return_to(shelf, first, status);
    finish_loading(shelf, verifies_all);
    return STOW_OK;
}

/* Doing nothing would look like a successful roll-back. */
static stow_status check_something_is_new(const stow_shelf *shelf) {
    for (int64_t i = 0; i < shelf->catalog.entries.count; i++) {
        const stow_entry *entry = shelf->catalog.entries.items[i];
        if (entry->array && !entry->is_current) return STOW_OK;
    }
    return STOW_FAIL(STOW_ERR_STATE, "nothing has been declared since the last commit; to go back "
                                     "to it, close the shelf and open it again");
}

/* Also those that are not loaded, so that a first run is ordered as a resumed one is. */
static stow_status settle_arrays(const stow_shelf *shelf) {
    for (int64_t i = 0; i < shelf->catalog.entries.count; i++) {
        const stow_array *array = shelf->catalog.entries.items[i]->array;
        if (array) STOW_TRY(stow_array_settle(array));
    }
    return STOW_OK;
}

stow_status stow_shelf_restore(stow_shelf *shelf, bool *resumed) {
    if (resumed) *resumed = false;
    STOW_SHELF_ENTER(shelf);
    STOW_TIME_AS(shelf->team, STOW_RESTORING, 1);
    stow_status status = stow_shelf_check_sound(shelf);
    if (status == STOW_OK) status = settle_arrays(shelf);
    if (status == STOW_OK && shelf->first_own) status = check_something_is_new(shelf);
    bool resumes = !shelf->options.afresh && holds_anything(shelf);
    if (status == STOW_OK && (resumes || shelf->is_anchored)) status = load(shelf, NULL);
    if (resumed) *resumed = resumes && status == STOW_OK;
    return stow_explain(status, "cannot restore from shelf %s", shelf->directory.text);
}

stow_status stow_shelf_attach(stow_shelf *shelf, const char *name, const stow_spec *spec,
                              stow_array **out, bool *found) {
    if (found) *found = false;
    STOW_COLLECTIVE(shelf ? shelf->team : NULL, __func__, .first = &shelf->label);
    STOW_TRY(stow_shelf_array(shelf, name, spec, out));
    STOW_TIME_AS(shelf->team, STOW_RESTORING, 1);
    stow_entry *entry = stow_catalog_find(&shelf->catalog, stow_bare_name(name));
    /* It may have been in a generation that was passed over. */
    bool may_be_lost = !shelf->options.afresh && stow_shelf_fell_back(shelf);
    entry->is_optional = !entry->is_stored && !may_be_lost;
    stow_status status = stow_shelf_check_sound(shelf);
    if (status == STOW_OK && !entry->is_optional) status = load(shelf, entry);
    if (found) *found = entry->is_restored;
    if (status != STOW_OK) {
        stow_array_destroy(*out);
        *out = NULL;
    }
    return stow_shelf_explain(status, shelf, "attach", name);
}
