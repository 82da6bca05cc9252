#include "shelf/catalog/catalog.h"

stow_status stow_description_make(const stow_spec *spec, stow_attributes *attributes,
                                  stow_description **out) {
    if (!(*out = malloc(sizeof **out))) {
        stow_attributes_free(attributes);
        return STOW_NO_MEMORY();
    }
    **out = (stow_description){1, stow_lasting_spec(spec), *attributes,
                               stow_attributes_hash(attributes, stow_hash_lasting_spec(spec))};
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
