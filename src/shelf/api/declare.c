/* Putting names on a shelf and taking them off. */
#include "array/checks.h"
#include "core/os/pointers.h"
#include "shelf/api/api.h"
#include "shelf/restore/restore.h"
#include "shelf/run/rows.h"

/* One that stands for a current array may be of another shape, as after remeshing. */
static stow_status check_declaration(stow_shelf *shelf, const char *name, const stow_spec *spec,
                                     bool is_as_stored) {
    STOW_TRY(stow_check_name(name));
    if (!shelf->io.options.afresh) STOW_TRY(stow_restore_description(shelf, name));
    STOW_TRY(stow_shelf_check_nesting(shelf, name));
    const stow_entry *entry = STOW_FIND(&shelf->entries, name);
    if (entry && entry->binding.array && !stow_entry_is_lost(entry))
        return STOW_FAIL(STOW_ERR_STATE, "the name is declared already");
    if (entry && entry->state == STOW_PUT)
        return STOW_FAIL(STOW_ERR_STATE, "it is waiting to be imported or put; commit first");
    stow_spec resolved;
    STOW_TRY(stow_spec_resolve(spec, &resolved));
    if (!entry || !entry->stored || stow_shelf_replaces(shelf, entry) ||
        entry->state > STOW_DECLARED)
        return STOW_OK;
    return stow_check_declarable(shelf, &entry->stored->description->spec, &resolved, is_as_stored);
}

/* Collective, once all ranks have passed the check. */
static stow_status declare(stow_shelf *shelf, const char *name, stow_binding binding) {
    stow_entry *entry = NULL;
    const stow_status claimed = stow_shelf_claim_array(shelf, binding.array);
    stow_status status = stow_agree(
        shelf->io.team, claimed == STOW_OK ? stow_shelf_enter(shelf, name, &entry) : claimed);
    if (status != STOW_OK || !entry) {
        if (claimed == STOW_OK) stow_shelf_disclaim_array(shelf, binding.array);
        stow_shelf_drop_if_vacant(shelf, entry);
        return status;
    }
    const stow_entry_state state = entry->state > STOW_DECLARED ? STOW_REDECLARED : STOW_DECLARED;
    binding.is_steady = entry->binding.is_steady;
    binding.value_bytes = stow_array_own_bytes(binding.array);
    stow_shelf_undeclare(shelf, entry);
    if (stow_shelf_replaces(shelf, entry)) stow_shelf_hide(shelf, entry, false);
    stow_array_label_as(stow_array_hold(binding.array), name);
    entry->binding = binding;
    entry->state = state;
    return STOW_OK;
}

static stow_status declare_new(stow_shelf *shelf, const char *name, const stow_spec *spec,
                               stow_status status, stow_binding binding, stow_array **out) {
    if (status == STOW_OK) status = check_declaration(shelf, name, spec, binding.is_as_stored);
    STOW_TRY(stow_shelf_agree(shelf, status, name, binding.value ? 1U + binding.rank_policy : 0));
    STOW_TRY(stow_array_create(shelf->io.team, spec, &binding.array));
    status = declare(shelf, name, binding);
    if (status != STOW_OK)
        stow_array_destroy(binding.array);
    else if (out)
        *out = binding.array;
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

static stow_status complete_spec(stow_shelf *shelf, const char *name, const stow_spec *given,
                                 stow_spec *spec, stow_binding *binding) {
    if (given && given->dtype != STOW_NO_DTYPE) {
        *spec = *given;
        return STOW_OK;
    }
    if (given) STOW_TRY(check_changes(given));
    STOW_TRY(stow_check_name(name));
    STOW_TRY(stow_restore_description(shelf, name));
    const stow_entry *entry = STOW_FIND(&shelf->entries, name);
    if (!entry || !entry->stored)
        return STOW_FAIL(STOW_ERR_NOT_FOUND, "it is not stored, so it needs a dtype and a shape");
    const stow_description *stored = entry->stored->description;
    *spec = stow_refit(shelf->io.team, stow_old_spec_of(stored), given);
    binding->is_as_stored = true;
    binding->is_derived = stow_refit_is_derived(&stored->spec, given);
    return stow_check_refit(shelf->io.team, &stored->spec, given, spec);
}

stow_status stow_shelf_array(stow_shelf *shelf, const char *name, const stow_spec *spec,
                             stow_array **out) {
    if (out) *out = NULL;
    STOW_SHELF_ENTER(shelf);
    stow_spec complete = {0};
    stow_binding binding = {0};
    stow_status status = STOW_CHECK_OUT(out);
    if (status == STOW_OK)
        status = complete_spec(shelf, stow_bare_name(name), spec, &complete, &binding);
    status = declare_new(shelf, stow_bare_name(name), &complete, status, binding, out);
    return stow_shelf_explain(status, shelf, "declare", name);
}

stow_status stow_shelf_value(stow_shelf *shelf, const char *name, stow_dtype dtype, void *value) {
    STOW_SHELF_ENTER(shelf);
    stow_status status = value ? stow_check_pointer_afresh(value, "the variable")
                               : STOW_FAIL(STOW_ERR_ARGUMENT, "the variable is NULL");
    if (dtype == STOW_OPAQUE)
        status = STOW_FAIL(STOW_ERR_ARGUMENT, "a record needs an array of no dimensions");
    status = declare_new(shelf, stow_bare_name(name), &(stow_spec){.dtype = dtype}, status,
                         (stow_binding){.value = value}, NULL);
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
    stow_spec spec = {
        .dtype = STOW_U8, .ndim = 1, .splay = {.kind = STOW_SPLAY_RAGGED, .rows = bytes}};
    stow_binding binding = {.value = state ? state : &nothing, .rank_policy = policy};
    return stow_shelf_explain(
        declare_new(shelf, stow_bare_name(name), &spec, status, binding, NULL), shelf, "declare",
        name);
}

stow_status stow_shelf_add(stow_shelf *shelf, const char *name, stow_array *array) {
    STOW_SHELF_ENTER(shelf);
    STOW_CHECK_ALIVE(array);
    stow_status status = array ? STOW_OK : STOW_FAIL(STOW_ERR_ARGUMENT, "the array is NULL");
    if (array && array->team != shelf->io.team)
        status = STOW_FAIL(STOW_ERR_MISMATCH, "the array belongs to another team");
    if (status == STOW_OK)
        status = check_declaration(shelf, stow_bare_name(name), &array->spec, false);
    status = stow_shelf_agree(shelf, status, name, array ? array->serial : 0);
    if (status == STOW_OK && array)
        status = declare(shelf, stow_bare_name(name), (stow_binding){.array = array});
    return stow_shelf_explain(status, shelf, "declare", name);
}

/* Collective. */
static stow_status find_declared(stow_shelf *shelf, const char *name, stow_entry **entry) {
    stow_status status = stow_shelf_find(shelf, name, entry);
    if (status == STOW_OK && !(*entry)->binding.array)
        status = STOW_FAIL(STOW_ERR_STATE, "it has not been declared");
    return stow_shelf_agree(shelf, status, name, 0);
}

stow_status stow_shelf_set_optional(stow_shelf *shelf, const char *name) {
    STOW_SHELF_ENTER(shelf);
    stow_entry *entry = NULL;
    stow_status status = find_declared(shelf, name, &entry);
    if (status == STOW_OK && entry) entry->binding.is_optional = true;
    return stow_shelf_explain(status, shelf, "make optional", name);
}

stow_status stow_shelf_set_steady(stow_shelf *shelf, const char *name) {
    STOW_SHELF_ENTER(shelf);
    stow_entry *entry = NULL;
    stow_status status = find_declared(shelf, name, &entry);
    if (status == STOW_OK && entry) entry->binding.is_steady = true;
    return stow_shelf_explain(status, shelf, "make steady", name);
}

stow_status stow_shelf_release(stow_shelf *shelf, const char *name) {
    STOW_SHELF_ENTER(shelf);
    stow_entry *entry = NULL;
    stow_status status = find_declared(shelf, name, &entry);
    if (status == STOW_OK && entry && entry->stored && entry->stored->is_local)
        status = STOW_FAIL(STOW_ERR_STATE, "its last commit was local; commit to the shelf first");
    if (status == STOW_OK && entry) {
        stow_shelf_undeclare(shelf, entry);
        stow_shelf_drop_if_vacant(shelf, entry);
    }
    return stow_shelf_explain(status, shelf, "release", name);
}

stow_status stow_shelf_remove(stow_shelf *shelf, const char *name) {
    STOW_SHELF_ENTER(shelf);
    stow_entry *entry = NULL;
    stow_status status = stow_shelf_find(shelf, name, &entry);
    if (status == STOW_OK) status = stow_shelf_enter(shelf, entry->name, &entry);
    status = stow_shelf_agree(shelf, status, name, 0);
    if (status != STOW_OK || !entry) return stow_shelf_explain(status, shelf, "remove", name);
    stow_shelf_hide(shelf, entry, true);
    stow_shelf_undeclare(shelf, entry);
    stow_shelf_drop_if_vacant(shelf, entry);
    return STOW_OK;
}
