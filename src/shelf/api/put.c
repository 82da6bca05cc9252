/* Datasets with no array: rank 0 gives their cells at the next commit. */
#include "array/clones.h"
#include "core/copy/form.h"
#include "core/os/pointers.h"
#include "shelf/api/api.h"

stow_status stow_puts_add(stow_puts *puts, const char *name, const stow_spec *spec,
                          stow_attributes *attributes, stow_source *source) {
    stow_spec resolved;
    const int64_t at = STOW_POSITION(&puts->catalog.datasets, name);
    stow_status status = source && STOW_RESERVE(&puts->sources, puts->sources.count + 1)
                             ? STOW_OK
                             : STOW_NO_MEMORY();
    if (status == STOW_OK) status = stow_spec_resolve(spec, &resolved);
    if (status == STOW_OK) status = stow_catalog_add(&puts->catalog, name, &resolved, attributes);
    if (status == STOW_OK)
        STOW_INSERT(&puts->sources, at, source);
    else
        stow_source_free(source);
    stow_attributes_free(attributes);
    return status;
}

typedef STOW_LIST(stow_entry *) entries;

static stow_status affect(stow_shelf *shelf, const char *name, entries *affected) {
    stow_entry *entry = NULL;
    if (!STOW_RESERVE(affected, affected->count + 1)) return STOW_NO_MEMORY();
    STOW_TRY(stow_shelf_enter(shelf, name, &entry));
    affected->items[affected->count++] = entry;
    if (!entry->binding.array || stow_entry_is_lost(entry)) return STOW_OK;
    return STOW_FAIL(STOW_ERR_STATE, "\"%s\" is declared already", name);
}

/* All that can fail. The entries of the puts come first. It leaves nothing but vacant entries. */
static stow_status prepare(stow_shelf *shelf, const stow_catalog *put, const char *group,
                           stow_name_test *is_replaced, entries *affected) {
    STOW_FOR_EACH(dataset, put->datasets) {
        STOW_TRY(stow_shelf_check_nesting(shelf, (*dataset)->name));
        STOW_TRY(affect(shelf, (*dataset)->name, affected));
    }
    for (int64_t i = is_replaced ? STOW_POSITION(&shelf->entries, group) : shelf->entries.count;
         i < shelf->entries.count; i++) {
        const char *name = shelf->entries.items[i]->name;
        if (strncmp(name, group, strlen(group)) != 0) break;
        if (is_replaced(group, name) && !STOW_FIND(&put->datasets, name))
            STOW_TRY(affect(shelf, name, affected));
    }
    return STOW_OK;
}

stow_status stow_shelf_put(stow_shelf *shelf, stow_puts *puts, const char *group,
                           stow_name_test *is_replaced, stow_status status) {
    entries affected = {0};
    status = stow_share_catalog(shelf->io.team, &puts->catalog, status);
    if (status == STOW_OK)
        status = stow_agree(shelf->io.team,
                            prepare(shelf, &puts->catalog, group, is_replaced, &affected));
    for (int64_t i = 0; i < affected.count; i++) {
        stow_entry *entry = affected.items[i];
        if (status == STOW_OK) {
            stow_shelf_undeclare(shelf, entry);
            stow_shelf_hide(shelf, entry, true);
        }
        if (status == STOW_OK && i < puts->catalog.datasets.count) {
            entry->state = STOW_PUT;
            entry->put = stow_description_hold(puts->catalog.datasets.items[i]->description);
            if (i < puts->sources.count)
                entry->source = puts->sources.items[i], puts->sources.items[i] = NULL;
        }
        stow_shelf_drop_if_vacant(shelf, entry);
    }
    STOW_FOR_EACH(source, puts->sources) stow_source_free(*source);
    free((void *)puts->sources.items);
    free((void *)affected.items);
    stow_catalog_free(&puts->catalog);
    return status;
}

/* A form with one long axis is in either order. */
static bool fits_spec(const stow_form *form, const stow_spec *spec) {
    int long_axes = 0;
    for (int a = 0; a < form->ndim; a++) long_axes += form->shape[a] > 1;
    return STOW_SAME_TYPE(form, spec) && (form->order == spec->order || long_axes < 2);
}

static stow_status inherit(const stow_entry *old, const stow_form *form, stow_spec *spec,
                           stow_attributes *list) {
    const stow_description *was = stow_entry_description(old);
    const bool fits = was && fits_spec(form, &was->spec);
    if (fits && !stow_spec_is_ragged(&was->spec)) *spec = was->spec;
    STOW_FOR_EACH(attribute, *stow_entry_attributes(old)) {
        const char *key = (*attribute)->key;
        if (!stow_is_reserved_key(key) || !strcmp(key, STOW_KIND_KEY) ||
            (fits && (stow_is_descriptive_key(key) || !strcmp(key, STOW_LAYOUT_KEY))))
            STOW_TRY(stow_attributes_apply(list, *attribute));
    }
    return STOW_OK;
}

/* Collective. Rank 0 has the form and the source, which this takes over. */
static stow_status put_one(stow_shelf *shelf, const char *name, const stow_form *form,
                           stow_source *source, stow_status status) {
    const char *bare = stow_bare_name(name);
    stow_puts puts = {0};
    if (status == STOW_OK) status = stow_check_name(bare);
    if (status == STOW_OK && shelf->io.team->rank == 0) {
        const stow_entry *old = STOW_FIND(&shelf->entries, bare);
        stow_spec spec = stow_form_spec(form);
        stow_attributes list = {0};
        if (old && !stow_shelf_replaces(shelf, old)) status = inherit(old, form, &spec, &list);
        stow_status added = stow_puts_add(&puts, bare, &spec, &list, source);
        if (status == STOW_OK) status = added;
    } else {
        stow_source_free(source);
    }
    status = stow_shelf_put(shelf, &puts, NULL, NULL, stow_shelf_agree(shelf, status, name, 0));
    return stow_shelf_explain(status, shelf, "set", name);
}

static stow_status check_view(const stow_view *view, stow_form *form) {
    STOW_TRY(stow_form_resolve_view(view, form));
    return stow_view_count(view) > 0 ? stow_check_pointer_afresh(view->data, "the view's data")
                                     : STOW_OK;
}

/* Collective. A rank that gives other cells than rank 0 would lose them. */
static stow_status compare_views(const stow_team *team, const stow_view *view, stow_status status) {
    stow_form form;
    const bool has_cells =
        team->rank > 0 && view && check_view(view, &form) == STOW_OK && stow_view_count(view) > 0;
    int64_t any = has_cells;
    STOW_TRY(stow_agree(team, status));
    STOW_TRY(stow_team_reduce(team, &any, 1, MPI_MAX));
    if (!any) return STOW_OK;
    uint64_t own = 0;
    STOW_TRY(stow_agree(team, has_cells || team->rank == 0 ? stow_hash_cells(view, NULL, &own)
                                                           : STOW_OK));
    uint64_t first = own;
    STOW_TRY(stow_team_broadcast(team, &first, sizeof first, 0));
    if (!has_cells || own == first) return STOW_OK;
    return STOW_FAIL(
        STOW_ERR_MISMATCH,
        "it differs between the ranks; only rank 0's is stored, so the others may pass NULL");
}

stow_status stow_shelf_set_view(stow_shelf *shelf, const char *name, const stow_view *from) {
    STOW_SHELF_ENTER(shelf);
    const bool is_first = shelf->io.team->rank == 0;
    stow_form form = {0};
    stow_status status =
        compare_views(shelf->io.team, from, is_first ? check_view(from, &form) : STOW_OK);
    return put_one(shelf, name, &form,
                   is_first && status == STOW_OK ? stow_source_of_view(from, NULL) : NULL, status);
}

stow_status stow_shelf_set_reader(stow_shelf *shelf, const char *name, const stow_form *form,
                                  stow_cell_reader *read, void *context) {
    STOW_SHELF_ENTER(shelf);
    stow_form resolved = {0};
    if (shelf->io.team->rank != 0) return put_one(shelf, name, &resolved, NULL, STOW_OK);
    stow_status status = form && read
                             ? stow_form_resolve(form, &resolved)
                             : STOW_FAIL(STOW_ERR_ARGUMENT, "the form or the function is NULL");
    return put_one(shelf, name, &resolved, stow_source_of_reader(read, context), status);
}
