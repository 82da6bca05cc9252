#include "shelf/run/entry.h"

static const stow_attributes *unedited(const stow_entry *entry) {
    static const stow_attributes none;
    const stow_description *description = stow_entry_description(entry);
    return description ? &description->attributes : &none;
}

const stow_spec *stow_entry_spec(const stow_entry *entry) {
    return entry->binding.array ? &entry->binding.array->spec
                                : &stow_entry_description(entry)->spec;
}

const stow_attributes *stow_entry_attributes(const stow_entry *entry) {
    return entry->edits.count > 0 ? &entry->edited : unedited(entry);
}

stow_status stow_entry_edit(stow_entry *entry, const stow_attr *attr) {
    stow_attribute *edit = NULL;
    if (entry->edits.count == 0)
        STOW_TRY(stow_attributes_apply_all(&entry->edited, unedited(entry)));
    if (!STOW_RESERVE(&entry->edited, entry->edited.count + 1)) return STOW_NO_MEMORY();
    STOW_TRY(stow_attributes_put(&entry->edits, attr, &edit));
    return stow_attributes_apply(&entry->edited, edit);
}

stow_status stow_entry_reapply_edits(stow_entry *entry) {
    stow_attributes_free(&entry->edited);
    if (entry->edits.count == 0) return STOW_OK;
    STOW_TRY(stow_attributes_apply_all(&entry->edited, unedited(entry)));
    return stow_attributes_apply_all(&entry->edited, &entry->edits);
}

void stow_entry_drop_changes(stow_entry *entry) {
    stow_attributes_free(&entry->edits);
    stow_attributes_free(&entry->edited);
    stow_description_drop(entry->put);
    stow_source_free(entry->source);
    entry->put = NULL;
    entry->source = NULL;
    if (entry->state == STOW_PUT) entry->state = STOW_CARRIED;
}

stow_status stow_entry_prepare(const stow_entry *entry) {
    const stow_binding *b = &entry->binding;
    if (stow_entry_is_lost(entry))
        return STOW_FAIL(STOW_ERR_STATE,
                         "its array has been destroyed; declare another under that name, or call "
                         "stow_shelf_release() to keep what is stored, or stow_shelf_remove()");
    stow_array_complete(b->array);
    STOW_TRY(stow_array_check_idle(b->array));
    if (!b->pointer || stow_view_count(&b->array->local) == 0) return STOW_OK;
    char *memory = NULL; /* the variable's own type is some other pointer */
    memcpy((void *)&memory, (const void *)b->pointer, sizeof memory);
    if (!memory) return STOW_FAIL(STOW_ERR_STATE, "the pointer to its buffer has become NULL");
    return stow_array_rewrap(b->array, memory);
}
