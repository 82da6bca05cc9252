/* Loading what was declared, all from one generation. */
#include "shelf/restore/restore.h"

#include "shelf/local/local.h"
#include "shelf/run/rows.h"

#include <stdio.h>
#include <stowage/ghosts.h>

/* How often a reader starts again because a writer, unhindered by locks, pruned under it. */
enum { MOST_CHASES = 100 };

typedef struct restoring {
    stow_shelf *shelf;
    stow_entry *only;
    /* A writer is about to build on the generation, so it must know that all of it is intact. */
    bool verifies_all;
    bool used_spare;
    const char *name; /* if only its description is wanted */
} restoring;

typedef enum role { IGNORED, REQUIRED, OPTIONAL, VERIFIED } role;

static bool is_wanted(const restoring *r, const stow_entry *entry) {
    return (entry->state == STOW_DECLARED || entry->state == STOW_REDECLARED) &&
           (!r->only || entry == r->only) && !stow_shelf_hides(r->shelf, entry->name);
}

static role role_of(const restoring *r, const stow_entry *entry) {
    if (!entry->stored) return IGNORED;
    if (!is_wanted(r, entry)) return r->verifies_all ? VERIFIED : IGNORED;
    return entry->binding.is_optional && !entry->binding.value ? OPTIONAL : REQUIRED;
}

/* Attaching one name takes no look at the others, once they are verified. */
static int64_t count_of(const restoring *r) {
    return r->only && !r->verifies_all ? 1 : r->shelf->entries.count;
}

static stow_entry *entry_at(const restoring *r, int64_t i) {
    return r->only && !r->verifies_all ? r->only : r->shelf->entries.items[i];
}

static stow_status check_wanted(const stow_shelf *shelf, const stow_entry *entry) {
    STOW_TRY(stow_entry_prepare(entry));
    if (entry->stored) return stow_check_restorable(shelf, entry);
    if (entry->binding.is_optional || shelf->io.options.afresh) return STOW_OK;
    return STOW_FAIL(STOW_ERR_NOT_FOUND, "generation %" PRId64 " does not have it%s",
                     stow_catalog_number(&shelf->catalog),
                     shelf->has_fallen_back
                         ? ", and the later ones are damaged"
                         : "; if it is new, mark it with stow_shelf_set_optional()");
}

static stow_status check_entries(const restoring *r) {
    for (int64_t i = 0; i < count_of(r); i++) {
        const stow_entry *entry = entry_at(r, i);
        if (role_of(r, entry) != IGNORED) STOW_TRY(stow_shelf_read_description(r->shelf, entry));
        if (is_wanted(r, entry))
            STOW_TRY(stow_explain(check_wanted(r->shelf, entry), "\"%s\"", entry->name));
    }
    return STOW_OK;
}

static stow_status read_those(restoring *r, role wanted, bool only_verifying) {
    const stow_io *io = &r->shelf->io;
    stow_extents extents = {0};
    stow_status status = STOW_OK;
    bool has_some = false;
    for (int64_t i = 0; i < count_of(r); i++) {
        const stow_entry *entry = entry_at(r, i);
        if (role_of(r, entry) != wanted || entry->stored->is_local) continue;
        has_some = true;
        stow_status fitted = only_verifying ? STOW_OK : stow_fit_rows(entry);
        stow_io_extent extent = {stow_stored_of(entry->stored), .array = entry->binding.array,
                                 .index = i};
        if (status == STOW_OK) status = fitted == STOW_OK ? STOW_APPEND(&extents, extent) : fitted;
    }
    if (has_some) status = stow_load_extents(io, &extents, only_verifying, &r->used_spare, status);
    free(extents.items);
    return status;
}

static stow_status read_local(const restoring *r) {
    const stow_catalog *catalog = &r->shelf->local.catalog;
    if (catalog->datasets.count == 0 || !r->shelf->local.source) return STOW_OK;
    stow_array **arrays =
        (stow_array **)calloc((size_t)catalog->datasets.count, sizeof(stow_array *));
    stow_status status = stow_agree(r->shelf->io.team, arrays ? STOW_OK : STOW_NO_MEMORY());
    for (int64_t i = 0; i < count_of(r) && status == STOW_OK; i++) {
        const stow_entry *entry = entry_at(r, i);
        if (!entry->stored || !entry->stored->is_local || !is_wanted(r, entry)) continue;
        arrays[STOW_POSITION(&catalog->datasets, entry->name)] = entry->binding.array;
        status = stow_fit_rows(entry);
    }
    if (status == STOW_OK) status = stow_local_load(r->shelf, arrays);
    free((void *)arrays);
    return status;
}

/* An older generation may lack an optional array, which must then be as the caller left it. So
 * those are touched only when this generation is known to be intact. */
static stow_status load_current_generation(restoring *r) {
    r->used_spare = false;
    STOW_TRY(stow_agree(r->shelf->io.team, check_entries(r)));
    STOW_TRY(read_those(r, REQUIRED, false));
    STOW_TRY(read_those(r, VERIFIED, true));
    if (!r->shelf->has_loaded && !r->shelf->has_committed) STOW_TRY(read_those(r, OPTIONAL, true));
    STOW_TRY(read_those(r, OPTIONAL, false));
    return read_local(r);
}

/* The ghosts are part of what a program sees, if it updates them at the end of each step. */
static stow_status complete_arrays(const restoring *r) {
    for (int64_t i = 0; i < count_of(r); i++) {
        stow_entry *entry = entry_at(r, i);
        if (!entry->stored || !is_wanted(r, entry)) continue;
        STOW_TRY(stow_follow_blocks(r->shelf, entry));
        if (entry->binding.array->ghosts)
            STOW_TRY(stow_agree(r->shelf->io.team, stow_ghosts_update(entry->binding.array)));
    }
    return STOW_OK;
}

static void finish(const restoring *r) {
    stow_shelf *shelf = r->shelf;
    const bool keeps_findings = shelf->io.team->rank == 0 && !shelf->io.options.read_only;
    stow_known *known =
        stow_history_find(&shelf->inventory.history, stow_catalog_number(&shelf->catalog));
    if (known) known->verdict = STOW_UNREAD;
    for (int64_t i = 0; i < count_of(r); i++) {
        stow_entry *entry = entry_at(r, i);
        const role played = role_of(r, entry);
        if (played != IGNORED && keeps_findings && !r->used_spare && !entry->stored->is_local &&
            stow_dataset_is_linked(entry->stored))
            stow_inventory_find(&shelf->inventory, entry->name, &entry->stored->copies[0].file,
                                STOW_INTACT);
        if (played != REQUIRED && played != OPTIONAL) continue;
        entry->state = STOW_CURRENT;
        entry->binding.is_restored = shelf->has_loaded = true;
        stow_unstage_value(entry);
    }
}

/* Collective. Opens another generation, if `status` allows that and there is one. */
static bool find_another(stow_shelf *shelf, stow_status *status, int *chases, stow_opened *other) {
    if (shelf->has_loaded || shelf->has_committed || shelf->io.options.generation) return false;
    if (*status == STOW_ERR_CONFLICT && ++*chases <= MOST_CHASES)
        *status = stow_open_wanted(shelf, other);
    else if (*status == STOW_ERR_DAMAGED)
        *status = stow_open_older(shelf, other);
    else
        return false;
    return *status == STOW_OK;
}

static const stow_attribute *find_attribute(const stow_dataset *dataset, const char *key) {
    return dataset && dataset->description ? STOW_FIND(&dataset->description->attributes, key)
                                           : NULL;
}

static bool shows_the_same(const stow_shelf *shelf, const stow_dataset *was) {
    if (was->is_shown || !was->description) return !was->is_shown;
    const stow_entry *entry = STOW_FIND(&shelf->entries, was->name);
    STOW_FOR_EACH(each, was->description->attributes) {
        const stow_attribute *old = *each;
        if (!old->is_shown || !entry) continue;
        (void)stow_shelf_read_description(shelf, entry);
        const stow_attribute *now = find_attribute(entry->stored, old->key);
        if (!now || now->dtype != old->dtype || now->count != old->count ||
            memcmp(now->data, old->data, (size_t)stow_attribute_bytes(old)) != 0)
            return false;
    }
    return true;
}

static stow_text suspect_name(const stow_catalog *catalog) {
    return stow_numbered_name(stow_catalog_number(catalog), STOW_SUSPECT_SUFFIX);
}

/* Collective. What the program has read already must not be paired with another generation. A
 * writer leaves word for the next one, which then looks before its program can read. */
static stow_status check_unmixed(const stow_shelf *shelf, const stow_catalog *first,
                                 const stow_catalog *local) {
    const char *shown = shelf->local.is_shown ? "step" : NULL;
    for (int i = 0; i < 2; i++)
        STOW_FOR_EACH(dataset, (i ? local : first)->datasets)
            if (!shown && !shows_the_same(shelf, *dataset)) shown = (*dataset)->name;
    stow_status status = STOW_OK;
    if (shown)
        status = STOW_FAIL(STOW_ERR_DAMAGED,
                           "generation %" PRId64 " cannot be restored, and \"%s\" was read from "
                           "it already, so no other can stand in; %s",
                           stow_catalog_number(first), shown,
                           shelf->io.options.read_only ? "restore before reading"
                                                       : "the next run will fall back");
    status = stow_agree(shelf->io.team, status);
    if (status != STOW_OK && shelf->io.team->rank == 0 && !shelf->io.options.read_only)
        (void)stow_member_set(&shelf->io.directory, suspect_name(first).text, true);
    return status;
}

/* After a failure the shelf goes back to where it was, so that a later commit cannot quietly build
 * on some older generation that happened to be tried last. */
static stow_status try_generations(restoring *r, stow_status (*attempt)(restoring *)) {
    stow_shelf *shelf = r->shelf;
    const bool had_fallen_back = shelf->has_fallen_back;
    stow_opened first = {0}, other = {0};
    stow_catalog local = shelf->local.catalog; /* it goes with its generation */
    stow_status status = attempt(r);
    bool has_moved = false;
    for (int chases = 0; find_another(shelf, &status, &chases, has_moved ? &other : &first);) {
        shelf->local.catalog = (stow_catalog){0};
        status = stow_swap_generation(shelf, has_moved ? &other : &first);
        stow_opened_free(&other);
        has_moved = true;
        if (status == STOW_OK && (status = check_unmixed(shelf, &first.catalog, &local)) != STOW_OK)
            break;
        if (status == STOW_OK) status = attempt(r);
    }
    if (status != STOW_OK && has_moved) {
        stow_message message = stow_keep_message();
        shelf->has_fallen_back = had_fallen_back;
        shelf->local.catalog = local;
        (void)stow_swap_generation(shelf, &first);
        status = stow_agree(shelf->io.team, STOW_FAIL(status, "%s", message.text));
    } else if (has_moved) {
        if (local.datasets.count > 0 && shelf->io.team->rank == 0)
            fprintf(stderr,
                    "stowage: warning: passing over the local commit that needs generation %" PRId64
                    "\n",
                    stow_catalog_number(&first.catalog));
        stow_catalog_free(&local);
    }
    stow_opened_free(&first);
    return status;
}

stow_status stow_restore(stow_shelf *shelf, stow_entry *only) {
    const stow_shelf_options *o = &shelf->io.options;
    restoring r = {shelf, only,
                   .verifies_all = !shelf->has_loaded && !shelf->has_committed && !o->read_only &&
                                   !o->trusting};
    STOW_TRY(try_generations(&r, load_current_generation));
    STOW_TRY(complete_arrays(&r));
    finish(&r);
    return STOW_OK;
}

stow_status stow_verify_if_suspect(stow_shelf *shelf) {
    const stow_io *io = &shelf->io;
    if (io->options.read_only || io->options.afresh || io->options.generation ||
        io->options.only_if_idle)
        return STOW_OK;
    bool is_suspect = io->team->rank == 0 &&
                      !stow_member_is_absent(&io->directory, suspect_name(&shelf->catalog).text);
    STOW_TRY(stow_team_broadcast(io->team, &is_suspect, sizeof is_suspect, 0));
    return is_suspect
               ? try_generations(&(restoring){shelf, .verifies_all = true}, load_current_generation)
               : STOW_OK;
}

static stow_status describe(restoring *r) {
    const stow_entry *entry = STOW_FIND(&r->shelf->entries, r->name);
    return entry ? stow_shelf_read_description(r->shelf, entry) : STOW_OK;
}

stow_status stow_restore_description(stow_shelf *shelf, const char *name) {
    if (!stow_shelf_is_lazy(shelf)) return describe(&(restoring){shelf, .name = name});
    return try_generations(&(restoring){shelf, .name = name}, describe);
}
