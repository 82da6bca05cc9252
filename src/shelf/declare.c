/* Putting names on a shelf and taking them off. */
#include "array/checks.h"
#include "array/handle/spec.h"
#include "core/numerics/dtype.h"
#include "core/os/pointers.h"
#include "shelf/catalog/names.h"
#include "shelf/rows.h"
#include "shelf/shelf.h"
#include "team/agree.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static stow_name copy_name(const char *name) {
    stow_name copy;
    snprintf(copy.text, sizeof copy.text, "%s", name);
    return copy;
}

stow_status stow_shelf_prepare_to_hide(stow_shelf *shelf) {
    return STOW_RESERVE(&shelf->removed, shelf->removed.count + 1) ? STOW_OK : STOW_NO_MEMORY();
}

void stow_shelf_hide(stow_shelf *shelf, stow_entry *entry) {
    shelf->removed.items[shelf->removed.count++] = copy_name(entry->name);
    entry->is_stored = false;
    stow_attributes_free(&entry->attributes);
    stow_entry_drop_feed(entry);
}

bool stow_shelf_was_removed(const stow_shelf *shelf, const char *name) {
    for (int64_t i = 0; i < shelf->removed.count; i++)
        if (strcmp(shelf->removed.items[i].text, name) == 0) return true;
    return false;
}

static stow_status check_declaration(stow_shelf *shelf, const char *name, const stow_spec *spec) {
    STOW_TRY(stow_check_name(name));
    STOW_TRY(stow_catalog_check_nesting(&shelf->catalog, name));
    const stow_entry *entry = stow_catalog_find(&shelf->catalog, name);
    if (entry && entry->array) return STOW_FAIL(STOW_ERR_STATE, "the name is declared already");
    if (entry && entry->feed)
        return STOW_FAIL(STOW_ERR_STATE, "it is waiting to be imported or put; commit first");
    stow_spec resolved;
    STOW_TRY(stow_spec_resolve(spec, &resolved));
    if (!entry) return STOW_OK;
    return stow_shelf_replaces(shelf, entry) ? stow_shelf_prepare_to_hide(shelf)
                                             : stow_check_declarable(entry, &resolved);
}

/* Collective, once all ranks have passed the check. The entry of a value owns its array. */
static stow_status declare(stow_shelf *shelf, const char *name, stow_array *array, void *value) {
    stow_entry *entry = NULL;
    stow_status status = stow_agree(shelf->team, stow_catalog_enter(&shelf->catalog, name, &entry));
    if (status != STOW_OK) {
        stow_catalog_drop_vacant(&shelf->catalog);
        return status;
    }
    if (stow_shelf_replaces(shelf, entry)) stow_shelf_hide(shelf, entry);
    entry->array = value ? array : stow_array_hold(array);
    entry->value = value;
    stow_array_label_as(array, name);
    entry->value_bytes = stow_view_count(&array->local) * array->spec.itemsize;
    return STOW_OK;
}

static stow_status declare_new(stow_shelf *shelf, const char *name, const stow_spec *spec,
                               stow_status status, void *value, stow_array **out) {
    if (status == STOW_OK) status = check_declaration(shelf, name, spec);
    STOW_TRY(stow_shelf_agree(shelf, status, name, value != NULL));
    stow_array *array = NULL;
    STOW_TRY(stow_array_create(shelf->team, spec, &array));
    status = declare(shelf, name, array, value);
    if (status != STOW_OK)
        stow_array_destroy(array);
    else if (out)
        *out = array;
    return status;
}

static stow_status check_changes(const stow_spec *changes) {
    bool says_more = changes->ndim || changes->itemsize;
    for (int a = 0; a < STOW_MAX_DIMS; a++) says_more |= changes->shape[a] || changes->strides[a];
    if (says_more)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "the spec has a shape or strides but no dtype");
    STOW_TRY(stow_check_order(changes->order));
    STOW_TRY(STOW_CHECK_RESERVED(&changes->splay, "the splay"));
    return STOW_CHECK_RESERVED(changes, "the spec");
}

static stow_status complete_spec(const stow_shelf *shelf, const char *name, const stow_spec *given,
                                 stow_spec *spec) {
    if (given && given->dtype != STOW_NO_DTYPE) {
        *spec = *given;
        return STOW_OK;
    }
    if (given) STOW_TRY(check_changes(given));
    STOW_TRY(stow_check_name(name));
    const stow_entry *entry = stow_catalog_find(&shelf->catalog, name);
    if (!entry || !entry->is_stored)
        return STOW_FAIL(STOW_ERR_NOT_FOUND, "it is not stored, so it needs a dtype and a shape");
    *spec = stow_shelf_refit(shelf, &entry->stored, given);
    return STOW_OK;
}

stow_status stow_shelf_array(stow_shelf *shelf, const char *name, const stow_spec *spec,
                             stow_array **out) {
    if (out) *out = NULL;
    STOW_SHELF_ENTER(shelf);
    stow_spec whole = {0};
    stow_status status = STOW_CHECK_OUT(out);
    if (status == STOW_OK) status = complete_spec(shelf, stow_bare_name(name), spec, &whole);
    status = declare_new(shelf, stow_bare_name(name), &whole, status, NULL, out);
    return stow_shelf_explain(status, shelf, "declare", name);
}

stow_status stow_shelf_value(stow_shelf *shelf, const char *name, stow_dtype dtype, void *value) {
    STOW_SHELF_ENTER(shelf);
    stow_status status = value ? stow_check_pointer_afresh(value, "the variable")
                               : STOW_FAIL(STOW_ERR_ARGUMENT, "the variable is NULL");
    if (dtype == STOW_OPAQUE)
        status = STOW_FAIL(STOW_ERR_ARGUMENT, "a record needs an array of no dimensions");
    status =
        declare_new(shelf, stow_bare_name(name), &(stow_spec){.dtype = dtype}, status, value, NULL);
    return stow_shelf_explain(status, shelf, "declare", name);
}

stow_status stow_shelf_rank_state(stow_shelf *shelf, const char *name, void *state, int64_t bytes,
                                  stow_rank_policy policy) {
    static char nothing; /* an entry with a value owns its array, so it needs one on every rank */
    STOW_SHELF_ENTER(shelf);
    stow_status status = bytes > 0 ? stow_check_pointer_afresh(state, "the state") : STOW_OK;
    if (bytes < 0 || (bytes > 0 && !state))
        status = STOW_FAIL(STOW_ERR_ARGUMENT, "the state is NULL, or its size is negative");
    if ((unsigned)policy > STOW_ANY_RANKS)
        status = STOW_FAIL(STOW_ERR_ARGUMENT, "%d is not a policy", (int)policy);
    status = stow_shelf_agree(shelf, status, name, policy);
    stow_spec spec = {
        .dtype = STOW_U8, .ndim = 1, .splay = {.kind = STOW_SPLAY_RAGGED, .rows = bytes}};
    if (status == STOW_OK)
        status =
            declare_new(shelf, stow_bare_name(name), &spec, status, state ? state : &nothing, NULL);
    if (status == STOW_OK)
        stow_catalog_find(&shelf->catalog, stow_bare_name(name))->rank_policy = policy;
    return stow_shelf_explain(status, shelf, "declare", name);
}

static stow_status check_addition(const stow_shelf *shelf, const stow_array *array) {
    if (!array) return STOW_FAIL(STOW_ERR_ARGUMENT, "the array is NULL");
    if (array->team != shelf->team)
        return STOW_FAIL(STOW_ERR_MISMATCH, "the array belongs to another team");
    for (int64_t i = 0; i < shelf->catalog.entries.count; i++)
        if (shelf->catalog.entries.items[i]->array == array)
            return STOW_FAIL(STOW_ERR_STATE, "the array is declared already, as \"%s\"",
                             shelf->catalog.entries.items[i]->name);
    return STOW_OK;
}

stow_status stow_shelf_add(stow_shelf *shelf, const char *name, stow_array *array) {
    STOW_SHELF_ENTER(shelf);
    STOW_CHECK_ALIVE(array);
    stow_status status = check_addition(shelf, array);
    if (status == STOW_OK) status = check_declaration(shelf, stow_bare_name(name), &array->spec);
    status = stow_shelf_agree(shelf, status, name, array ? array->serial : 0);
    if (status == STOW_OK && array) status = declare(shelf, stow_bare_name(name), array, NULL);
    return stow_shelf_explain(status, shelf, "declare", name);
}

/* Collective. */
static stow_status find_declared(stow_shelf *shelf, const char *name, stow_entry **entry) {
    stow_status status = stow_shelf_lookup(shelf, name, entry);
    if (status == STOW_OK && !(*entry)->array)
        status = STOW_FAIL(STOW_ERR_STATE, "it has not been declared");
    return stow_shelf_agree(shelf, status, name, 0);
}

stow_status stow_shelf_set_optional(stow_shelf *shelf, const char *name) {
    STOW_SHELF_ENTER(shelf);
    stow_entry *entry = NULL;
    stow_status status = find_declared(shelf, name, &entry);
    if (status == STOW_OK && entry) entry->is_optional = true;
    return stow_shelf_explain(status, shelf, "make optional", name);
}

stow_status stow_shelf_set_steady(stow_shelf *shelf, const char *name) {
    STOW_SHELF_ENTER(shelf);
    stow_entry *entry = NULL;
    stow_status status = find_declared(shelf, name, &entry);
    if (status == STOW_OK && entry) entry->is_steady = true;
    return stow_shelf_explain(status, shelf, "make steady", name);
}

stow_status stow_shelf_remove(stow_shelf *shelf, const char *name) {
    STOW_SHELF_ENTER(shelf);
    stow_entry *entry = NULL;
    stow_status status = stow_shelf_lookup(shelf, name, &entry);
    if (status == STOW_OK) status = stow_shelf_prepare_to_hide(shelf);
    STOW_TRY(stow_shelf_explain(stow_shelf_agree(shelf, status, name, 0), shelf, "remove", name));
    if (!entry) return status;
    stow_shelf_hide(shelf, entry);
    stow_entry_undeclare(entry);
    stow_catalog_delete(&shelf->catalog, stow_catalog_position(&shelf->catalog, entry->name));
    return STOW_OK;
}
