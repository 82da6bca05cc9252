/* A shelf's list of entries. */
#include "core/base/text.h"
#include "shelf/format/format.h"
#include "shelf/run/shelf.h"

#include <search.h>
#include <stdio.h>

/* Describing all datasets costs as much as describing this share of them one by one. */
enum { LAZY_SHARE = 16 };

stow_status stow_shelf_find(const stow_shelf *shelf, const char *name, stow_entry **entry) {
    stow_check_alive("a query", &shelf->label);
    STOW_TRY(stow_check_name(stow_bare_name(name)));
    *entry = STOW_FIND(&shelf->entries, stow_bare_name(name));
    return *entry ? STOW_OK : STOW_FAIL(STOW_ERR_NOT_FOUND, "there is no such name");
}

static stow_status describe_lazily(stow_shelf *shelf, stow_dataset *dataset) {
    const stow_io *io = &shelf->io;
    if (dataset->description) return STOW_OK;
    if (++shelf->lazy_reads == LAZY_SHARE + shelf->catalog.datasets.count / LAZY_SHARE)
        (void)stow_format_describe(&io->directory, &io->held, &shelf->catalog, NULL);
    stow_status status = stow_format_describe(&io->directory, &io->held, &shelf->catalog, dataset);
    if (status == STOW_OK ||
        !stow_member_is_absent(&io->directory, stow_member_name(&io->directory, &io->held_id).text))
        return status;
    return STOW_FAIL(STOW_ERR_CONFLICT,
                     "%s has been pruned since the shelf was opened; open the shelf again, or pin "
                     "the generation",
                     io->held.path.text);
}

/* Nothing that a caller can observe changes, so it takes a const shelf. */
stow_status stow_shelf_read_description(const stow_shelf *shelf, const stow_entry *entry) {
    if (!entry->stored) return STOW_OK;
    if (!stow_shelf_is_lazy(shelf))
        return entry->stored->description
                   ? STOW_OK
                   : STOW_FAIL(STOW_ERR_DAMAGED,
                               "generation %" PRId64 " has lost \"%s\": %s is missing or damaged "
                               "(removing the name would give it up)",
                               stow_catalog_number(&shelf->catalog), entry->name,
                               stow_file_name(&entry->stored->copies[0].file).text);
    stow_shelf *filled = (stow_shelf *)shelf;
    pthread_mutex_lock(&filled->mutex);
    stow_status status = describe_lazily(filled, entry->stored);
    pthread_mutex_unlock(&filled->mutex);
    return status;
}

stow_status stow_shelf_lookup(const stow_shelf *shelf, const char *name, stow_entry **entry) {
    STOW_TRY(stow_shelf_find(shelf, name, entry));
    return stow_shelf_read_description(shelf, *entry);
}

stow_status stow_shelf_lookup_stored(const stow_shelf *shelf, const char *name,
                                     stow_dataset **dataset) {
    stow_entry *entry = NULL;
    STOW_TRY(stow_shelf_check_sound(shelf));
    STOW_TRY(stow_shelf_lookup(shelf, name, &entry));
    *dataset = entry->stored;
    if (*dataset && (*dataset)->is_local)
        return STOW_FAIL(STOW_ERR_STATE,
                         "its last commit was local, and only a restore can read that");
    return *dataset ? STOW_OK : STOW_FAIL(STOW_ERR_NOT_FOUND, "it has not been committed yet");
}

static stow_status add_entry(stow_shelf *shelf, const char *name, stow_entry **entry) {
    if ((*entry = STOW_FIND(&shelf->entries, name))) return STOW_OK;
    const int64_t at = STOW_POSITION(&shelf->entries, name);
    if (!STOW_RESERVE(&shelf->entries, shelf->entries.count + 1) ||
        !(*entry = stow_new_named(sizeof **entry, name)))
        return STOW_NO_MEMORY();
    STOW_INSERT(&shelf->entries, at, *entry);
    return STOW_OK;
}

stow_status stow_shelf_enter(stow_shelf *shelf, const char *name, stow_entry **entry) {
    if (!STOW_FIND(&shelf->hidden, name)) {
        const int64_t at = STOW_POSITION(&shelf->hidden, name);
        stow_hidden *hidden = NULL;
        if (!STOW_RESERVE(&shelf->hidden, shelf->hidden.count + 1) ||
            !(hidden = stow_new_named(sizeof *hidden, name)))
            return STOW_NO_MEMORY();
        STOW_INSERT(&shelf->hidden, at, hidden);
    }
    return add_entry(shelf, name, entry);
}

void stow_shelf_drop_if_vacant(stow_shelf *shelf, stow_entry *entry) {
    if (!entry || entry->state != STOW_CARRIED || entry->stored) return;
    const int64_t at = STOW_POSITION(&shelf->entries, entry->name);
    STOW_DELETE(&shelf->entries, at);
    stow_entry_drop_changes(entry);
    free(entry);
}

static stow_status nested(const char *group, const char *member) {
    return STOW_FAIL(STOW_ERR_ARGUMENT,
                     "\"%s\" and \"%s\" cannot both be on a shelf: the first would be a group too",
                     group, member);
}

stow_status stow_shelf_check_nesting(const stow_shelf *shelf, const char *name) {
    char path[STOW_MAX_NAME + 2];
    size_t length = (size_t)snprintf(path, sizeof path, "%s/", name);
    int64_t at = STOW_POSITION(&shelf->entries, path);
    if (at < shelf->entries.count && strncmp(shelf->entries.items[at]->name, path, length) == 0)
        return nested(name, shelf->entries.items[at]->name);
    path[length - 1] = '\0';
    for (char *slash; (slash = strrchr(path, '/'));) {
        *slash = '\0';
        if (STOW_FIND(&shelf->entries, path)) return nested(path, name);
    }
    return STOW_OK;
}

void stow_shelf_hide(stow_shelf *shelf, stow_entry *entry, bool is_removal) {
    stow_hidden *hidden = STOW_FIND(&shelf->hidden, entry->name);
    hidden->is_hidden = true;
    hidden->is_removal = is_removal;
    entry->stored = NULL;
    stow_entry_drop_changes(entry);
}

bool stow_shelf_hides(const stow_shelf *shelf, const char *name) {
    const stow_hidden *hidden = STOW_FIND(&shelf->hidden, name);
    return hidden && hidden->is_hidden;
}

void stow_shelf_forget_hidden(stow_shelf *shelf) {
    STOW_FOR_EACH(hidden, shelf->hidden) free(*hidden);
    free((void *)shelf->hidden.items);
    memset(&shelf->hidden, 0, sizeof shelf->hidden);
}

static int by_address(const void *a, const void *b) {
    return STOW_COMPARE((uintptr_t)a, (uintptr_t)b);
}

stow_status stow_shelf_claim_array(stow_shelf *shelf, const stow_array *array) {
    if (!tfind(array, &shelf->declared, by_address))
        return tsearch(array, &shelf->declared, by_address) ? STOW_OK : STOW_NO_MEMORY();
    stow_entry *const *entry = shelf->entries.items;
    while ((*entry)->binding.array != array) entry++;
    return STOW_FAIL(STOW_ERR_STATE, "the array is declared already, as \"%s\"", (*entry)->name);
}

void stow_shelf_disclaim_array(stow_shelf *shelf, const stow_array *array) {
    tdelete(array, &shelf->declared, by_address);
}

void stow_shelf_undeclare(stow_shelf *shelf, stow_entry *entry) {
    stow_binding *b = &entry->binding;
    if (!b->array) return;
    stow_shelf_disclaim_array(shelf, b->array);
    if (b->value || b->pointer) stow_array_destroy(b->array);
    stow_array_drop(b->array);
    *b = (stow_binding){0};
    entry->state = STOW_CARRIED;
}

stow_dataset *stow_shelf_current(const stow_shelf *shelf, const char *name) {
    stow_dataset *local = STOW_FIND(&shelf->local.catalog.datasets, name);
    return local ? local : STOW_FIND(&shelf->catalog.datasets, name);
}

static stow_status take_datasets(stow_shelf *shelf, const stow_catalog *catalog) {
    STOW_FOR_EACH(dataset, catalog->datasets) {
        stow_entry *entry = NULL;
        if (stow_shelf_hides(shelf, (*dataset)->name)) continue;
        STOW_TRY(add_entry(shelf, (*dataset)->name, &entry));
        entry->stored = *dataset;
    }
    return STOW_OK;
}

stow_status stow_shelf_rebase(stow_shelf *shelf) {
    STOW_FOR_EACH(entry, shelf->entries) (*entry)->stored = NULL;
    stow_status status = take_datasets(shelf, &shelf->catalog);
    if (status == STOW_OK) status = take_datasets(shelf, &shelf->local.catalog);
    for (int64_t i = shelf->entries.count - 1; i >= 0; i--) {
        stow_entry *entry = shelf->entries.items[i];
        if (entry->edits.count > 0) (void)stow_shelf_read_description(shelf, entry);
        if (status == STOW_OK) status = stow_entry_reapply_edits(entry);
        stow_shelf_drop_if_vacant(shelf, entry);
    }
    shelf->lazy_reads = 0;
    return status;
}
