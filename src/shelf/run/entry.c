#include "shelf/run/entry.h"

#include "core/copy/view.h"

static const stow_attributes *unedited(const stow_entry *entry) {
    static const stow_attributes none;
    const stow_description *description = stow_entry_description(entry);
    return description ? &description->attributes : &none;
}

const stow_spec *stow_entry_spec(const stow_entry *entry) {
    return entry->binding.array ? &entry->binding.array->spec : &stow_entry_description(entry)->spec;
}

const stow_attributes *stow_entry_attributes(const stow_entry *entry) {
    return entry->edits.count > 0 ? &entry->edited : unedited(entry);
}

stow_status stow_entry_edit(stow_entry *entry, const stow_attr *attr) {
    stow_attribute *edit = NULL;
    if (entry->edits.count == 0) STOW_TRY(stow_attributes_apply_all(&entry->edited, unedited(entry)));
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

stow_status stow_hash_cells(const stow_view *cells, const stow_array *array, uint64_t *hash) {
    const int64_t count = stow_view_count(cells);
    const int64_t most = stow_min64(stow_divide_up(STOW_BLOCK_BYTES, cells->itemsize), count);
    const stow_order order = array ? array->spec.order : STOW_ROW_MAJOR;
    stow_view part = {malloc((size_t)(most * cells->itemsize) + 1), cells->dtype, cells->ndim, .itemsize = cells->itemsize};
    stow_status status = part.data ? STOW_OK : STOW_NO_MEMORY();
    *hash = stow_hash(cells->shape, (size_t)cells->ndim * sizeof *cells->shape, cells->dtype);
    for (int64_t first = 0; first < count && status == STOW_OK; first += stow_view_count(&part)) {
        const stow_box box = stow_leading_box(part.ndim, cells->shape, order, first, most);
        stow_box_shape(part.ndim, &box, part.shape);
        for (int a = 0; a < part.ndim; a++) part.start[a] = cells->start[a] + box.lo[a];
        stow_packed_strides(part.ndim, part.shape, part.itemsize, order, part.strides);
        const stow_box placed = stow_view_box(&part);
        const stow_view from = stow_view_of_box(cells, &placed);
        if (array)
            status = stow_array_read_cells(array, &part);
        else
            stow_copy_elements(&part, &from);
        *hash = stow_hash(part.data, (size_t)(stow_view_count(&part) * part.itemsize), *hash);
    }
    free(part.data);
    return status;
}
