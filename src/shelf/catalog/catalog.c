#include "shelf/catalog/catalog.h"

#include "array/handle/spec.h"
#include "core/base/hash.h"

/* No pointers, and nothing that holds for one run only. */
static stow_spec for_storage(const stow_spec *spec) {
    stow_spec stored = *spec;
    stored.uninitialised = stored.global_access = false;
    stored.memory = STOW_MEMORY_SHARED;
    stored.splay = (stow_splay){.kind = spec->splay.kind, .placement = spec->splay.placement};
    for (int a = 0; a < spec->ndim; a++) stored.splay.grid[a] = spec->splay.grid[a];
    return stored;
}

static uint64_t hash_spec(const stow_spec *s) {
    const int64_t type[] = {s->dtype, s->itemsize, s->ndim};
    const int64_t layout[] = {s->order,           s->grain,   s->splay.kind,
                              s->splay.placement, s->corners, stow_max64(s->alignment, STOW_LEAST_ALIGNMENT)};
    uint64_t hash = STOW_HASH(type, 0);
    for (int a = 0; a < s->ndim; a++) {
        const stow_axis *x = &s->axis[a];
        const int64_t axis[] = {s->shape[a], s->strides[a],  s->splay.grid[a], x->width[0],
                                x->width[1], x->boundary[0], x->boundary[1],   x->centring};
        hash = STOW_HASH(layout, STOW_HASH(x->value, STOW_HASH(axis, hash)));
    }
    return hash;
}

stow_status stow_description_make(const stow_spec *spec, stow_attributes *attributes,
                                  stow_description **out) {
    if (!(*out = malloc(sizeof **out))) {
        stow_attributes_free(attributes);
        return STOW_NO_MEMORY();
    }
    **out = (stow_description){1, for_storage(spec), *attributes,
                               stow_attributes_hash(attributes, hash_spec(spec))};
    *attributes = (stow_attributes){0};
    return STOW_OK;
}

stow_description *stow_description_hold(stow_description *description) {
    description->references++;
    return description;
}

void stow_description_drop(stow_description *description) {
    if (!description || --description->references > 0) return;
    stow_attributes_free(&description->attributes);
    free(description);
}

stow_status stow_catalog_enter(stow_catalog *catalog, const char *name, stow_dataset **out) {
    if ((*out = STOW_FIND(&catalog->datasets, name))) return STOW_OK;
    int64_t at = STOW_POSITION(&catalog->datasets, name);
    if (!STOW_RESERVE(&catalog->datasets, catalog->datasets.count + 1) ||
        !(*out = stow_new_named(sizeof **out, name)))
        return STOW_NO_MEMORY();
    STOW_INSERT(&catalog->datasets, at, *out);
    return STOW_OK;
}

stow_status stow_catalog_add(stow_catalog *catalog, const char *name, const stow_spec *spec,
                             stow_attributes *attributes) {
    stow_description *description = NULL;
    stow_dataset *dataset = NULL;
    STOW_TRY(stow_description_make(spec, attributes, &description));
    stow_status status = stow_catalog_enter(catalog, name, &dataset);
    stow_description_drop(status == STOW_OK ? dataset->description : description);
    if (status == STOW_OK) dataset->description = description;
    return status;
}

void stow_catalog_free(stow_catalog *catalog) {
    STOW_FOR_EACH(dataset, catalog->datasets) {
        stow_description_drop((*dataset)->description);
        free(*dataset);
    }
    free((void *)catalog->datasets.items);
    free(catalog->metadata.items);
    *catalog = (stow_catalog){0};
}
