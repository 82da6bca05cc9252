/* Loading what was declared, all from one generation. */
#include "shelf/lanes.h"
#include "shelf/names.h"
#include "shelf/rows.h"
#include "shelf/shelf.h"
#include "team/agree.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool is_due(const stow_entry *entry) { return entry->is_wanted && entry->is_stored; }

static bool is_due_and_optional(const stow_entry *entry) {
    return is_due(entry) && entry->is_optional && !entry->value;
}

static bool is_due_and_required(const stow_entry *entry) {
    return is_due(entry) && !is_due_and_optional(entry);
}

static bool holds_anything(const stow_shelf *shelf) {
    for (int64_t i = 0; i < shelf->catalog.entries.count; i++)
        if (shelf->catalog.entries.items[i]->is_stored) return true;
    return false;
}

static stow_status check_wanted(const stow_shelf *shelf, const stow_entry *entry) {
    STOW_TRY(stow_array_check_idle(entry->array));
    STOW_TRY(stow_follow_pointer(entry));
    if (entry->is_stored) return stow_check_restorable(entry);
    if (entry->is_optional || shelf->afresh) return STOW_OK;
    if (shelf->catalog.generation.number < shelf->newest)
        return STOW_FAIL(STOW_ERR_NOT_FOUND,
                         "generation %" PRId64 " does not have it, and the later ones are damaged",
                         shelf->catalog.generation.number);
    return STOW_FAIL(STOW_ERR_NOT_FOUND,
                     "generation %" PRId64 " does not have it; if it is new, mark it with "
                     "stow_shelf_optional()",
                     shelf->catalog.generation.number);
}

static stow_status read_those(const stow_shelf *shelf, bool (*is_chosen)(const stow_entry *),
                              bool only_verify) {
    stow_cargoes cargoes = {0};
    stow_status status =
        stow_agree(shelf->team, stow_list_cargoes(&shelf->catalog, is_chosen, true, &cargoes));
    for (int64_t i = 0; i < cargoes.count && status == STOW_OK && !only_verify; i++)
        status = stow_fit_rows(cargoes.items[i].entry);
    if (status == STOW_OK) status = stow_shelf_read_cargoes(shelf, &cargoes, only_verify);
    free(cargoes.items);
    return status;
}

/* An older generation may lack an optional array, which must then be as the caller left it. So
 * those are touched only when this generation is known to be whole. */
static stow_status load_current_generation(const stow_shelf *shelf) {
    stow_status status = STOW_OK;
    for (int64_t i = 0; i < shelf->catalog.entries.count && status == STOW_OK; i++) {
        const stow_entry *entry = shelf->catalog.entries.items[i];
        if (entry->is_wanted)
            status = stow_explain(check_wanted(shelf, entry), "\"%s\"", entry->name);
    }
    STOW_TRY(stow_agree(shelf->team, status));
    STOW_TRY(read_those(shelf, is_due_and_required, false));
    if (!shelf->is_pinned) STOW_TRY(read_those(shelf, is_due_and_optional, true));
    return read_those(shelf, is_due_and_optional, false);
}

static void finish_loading(stow_shelf *shelf) {
    for (int64_t i = 0; i < shelf->catalog.entries.count; i++) {
        stow_entry *entry = shelf->catalog.entries.items[i];
        if (!is_due(entry)) continue;
        entry->is_restored = entry->is_current = shelf->is_pinned = true;
        stow_unstage_value(entry);
    }
}

/* After a failure the shelf goes back to where it was, so that a later commit cannot quietly build
 * on some older generation that happened to be tried last. */
static stow_status return_to(stow_shelf *shelf, int64_t generation, stow_status failure) {
    if (shelf->catalog.generation.number == generation) return failure;
    char message[STOW_MESSAGE_BYTES];
    snprintf(message, sizeof message, "%s", stow_error_message());
    if (stow_shelf_step_back(shelf, generation + 1, STOW_OK) != STOW_OK) shelf->is_broken = true;
    return stow_agree(shelf->team, STOW_FAIL(failure, "%s", message));
}

/* Loads the declared names that are not yet current, or just `only`. */
static stow_status load(stow_shelf *shelf, const stow_entry *only) {
    for (int64_t i = 0; i < shelf->catalog.entries.count; i++) {
        stow_entry *entry = shelf->catalog.entries.items[i];
        entry->is_wanted = entry->array && !entry->is_current && (!only || entry == only) &&
                           !stow_shelf_was_removed(shelf, entry->name);
    }
    int64_t first = shelf->catalog.generation.number;
    stow_status status = load_current_generation(shelf);
    while (status == STOW_ERR_DAMAGED && !shelf->is_pinned &&
           !shelf->catalog.generation.starts_afresh) {
        status = stow_shelf_step_back(shelf, shelf->catalog.generation.number, status);
        if (status != STOW_OK) break;
        status = load_current_generation(shelf);
    }
    if (status != STOW_OK) return return_to(shelf, first, status);
    finish_loading(shelf);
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

stow_status stow_shelf_restore(stow_shelf *shelf, bool *resumed) {
    if (resumed) *resumed = false;
    STOW_NEED(shelf);
    stow_shelf_sweep(shelf);
    stow_status status = stow_shelf_check_sound(shelf);
    if (status == STOW_OK && shelf->has_committed) status = check_something_is_new(shelf);
    bool resumes = !shelf->afresh && holds_anything(shelf);
    if (status == STOW_OK && (resumes || shelf->is_pinned)) status = load(shelf, NULL);
    if (resumed) *resumed = resumes && status == STOW_OK;
    return stow_explain(status, "cannot restore from shelf %s", shelf->directory.text);
}

stow_status stow_shelf_attach(stow_shelf *shelf, const char *name, const stow_spec *spec,
                              stow_array **out, bool *found) {
    if (found) *found = false;
    STOW_TRY(stow_shelf_array(shelf, name, spec, out));
    stow_entry *entry = stow_catalog_find(&shelf->catalog, stow_bare_name(name));
    /* It may have been in a generation that was passed over. */
    bool may_be_lost = !shelf->afresh && shelf->catalog.generation.number < shelf->newest;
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
