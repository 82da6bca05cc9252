/* One rank's memory on a shelf, with no array in between. */
#include "array/handle/spec.h"
#include "core/copy/form.h"
#include "core/numerics/dtype.h"
#include "core/os/pointers.h"
#include "shelf/catalog/names.h"
#include "shelf/import/feed.h"
#include "shelf/rows.h"

#include <stdlib.h>
#include <string.h>

/* A view with one long axis is in either order. */
static bool fits_spec(const stow_form *form, const stow_spec *spec) {
    int long_axes = 0;
    for (int a = 0; a < form->ndim; a++) long_axes += form->shape[a] > 1;
    return STOW_SAME_TYPE(form, spec) && (form->order == spec->order || long_axes < 2);
}

static stow_status inherit(stow_entry *entry, const stow_entry *old, const stow_form *form) {
    bool fits = fits_spec(form, &old->stored);
    if (fits && !stow_spec_is_ragged(&old->stored)) entry->stored = old->stored;
    for (int64_t i = 0; i < old->attributes.count; i++) {
        stow_attr attr = stow_attribute_as_attr(old->attributes.items[i]);
        if (stow_attribute_is_callers(attr.key, attr.dtype) || !strcmp(attr.key, STOW_KIND_KEY) ||
            (fits && stow_is_descriptive_key(attr.key)))
            STOW_TRY(stow_attributes_put(&entry->attributes, &attr, true, NULL));
    }
    return STOW_OK;
}

static stow_status list_view(const stow_shelf *shelf, const char *name, const stow_view *from,
                             stow_catalog *found) {
    stow_form form;
    stow_entry *entry = NULL;
    STOW_TRY(stow_form_resolve_view(from, &form));
    if (stow_view_count(from) > 0)
        STOW_TRY(stow_check_pointer_afresh(from->data, "the view's data"));
    STOW_TRY(stow_catalog_enter(found, name, &entry));
    stow_spec spec = {
        .dtype = form.dtype, .ndim = form.ndim, .itemsize = form.itemsize, .order = form.order};
    memcpy(spec.shape, form.shape, sizeof spec.shape);
    STOW_TRY(stow_spec_resolve(&spec, &entry->stored));
    if (!(entry->feed = calloc(1, sizeof *entry->feed))) return STOW_NO_MEMORY();
    entry->feed->view = *from;
    const stow_entry *old = stow_catalog_find(&shelf->catalog, name);
    return old && !stow_shelf_replaces(shelf, old) ? inherit(entry, old, &form) : STOW_OK;
}

stow_status stow_shelf_set_view(stow_shelf *shelf, const char *name, const stow_view *from) {
    STOW_SHELF_ENTER(shelf);
    const char *bare = stow_bare_name(name);
    stow_catalog found = {0};
    stow_status status = stow_check_name(bare);
    if (status == STOW_OK && shelf->team->rank == 0) status = list_view(shelf, bare, from, &found);
    status = stow_shelf_agree(shelf, status, name, 0);
    if (status == STOW_OK) status = stow_shelf_feed(shelf, &found, NULL, NULL);
    stow_catalog_free(&found);
    return stow_shelf_explain(status, shelf, "set", name);
}

stow_status stow_shelf_set_reader(stow_shelf *shelf, const char *name, const stow_form *form,
                                  stow_cell_reader *read, void *context) {
    static _Alignas(16) char nothing[16];
    stow_view view = {nothing, form->dtype, form->ndim, .itemsize = form->itemsize};
    if (!view.itemsize) view.itemsize = stow_dtype_size(form->dtype);
    memcpy(view.shape, form->shape, sizeof view.shape);
    STOW_TRY(stow_shelf_set_view(shelf, name, &view));
    stow_entry *entry = stow_catalog_find(&shelf->catalog, stow_bare_name(name));
    stow_spec spec = {
        .dtype = form->dtype, .ndim = form->ndim, .itemsize = form->itemsize, .order = form->order};
    memcpy(spec.shape, form->shape, sizeof spec.shape);
    entry->feed->read = read;
    entry->feed->context = context;
    return stow_spec_resolve(&spec, &entry->stored);
}
