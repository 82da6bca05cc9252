#include "shelf/catalog/encoding.h"

/* Records on disk have this layout, so a change needs a new STOW_RECORD_FORMAT. */
typedef struct dataset_head {
    stow_location copies[2];
    stow_spec spec;
    int64_t attributes; /* -1 if it has no description */
} dataset_head;

stow_status stow_bytes_append(stow_bytes *m, const void *data, size_t bytes) {
    if (!STOW_RESERVE(m, m->count + (int64_t)bytes)) return STOW_NO_MEMORY();
    memcpy(m->items + m->count, data, bytes);
    m->count += (int64_t)bytes;
    return STOW_OK;
}

static const char *take(const char **at, size_t bytes) { return (*at += bytes) - bytes; }

static stow_status pack(const stow_dataset *dataset, stow_bytes *m) {
    const stow_description *d = dataset->description;
    dataset_head head = {{dataset->copies[0], dataset->copies[1]},
                         d ? d->spec : (stow_spec){0},
                         d ? d->attributes.count : -1};
    STOW_TRY(stow_bytes_append(m, &head, sizeof head));
    STOW_TRY(stow_bytes_append(m, dataset->name, strlen(dataset->name) + 1));
    for (int64_t i = 0; i < head.attributes; i++) {
        const stow_attr attr = stow_attribute_as_attr(d->attributes.items[i]);
        STOW_TRY(
            stow_bytes_append(m, &(stow_attr){NULL, attr.dtype, attr.count, NULL}, sizeof attr));
        STOW_TRY(stow_bytes_append(m, attr.key, strlen(attr.key) + 1));
        STOW_TRY(
            stow_bytes_append(m, attr.data, (size_t)stow_attribute_bytes(d->attributes.items[i])));
    }
    return STOW_OK;
}

static stow_status unpack(stow_catalog *catalog, const char **at) {
    dataset_head head;
    stow_dataset *dataset = NULL;
    stow_attributes list = {0};
    memcpy(&head, take(at, sizeof head), sizeof head);
    STOW_TRY(stow_catalog_enter(catalog, take(at, strlen(*at) + 1), &dataset));
    memcpy(dataset->copies, head.copies, sizeof head.copies);
    stow_status status = STOW_OK;
    for (int64_t i = 0; i < head.attributes && status == STOW_OK; i++) {
        stow_attr attr;
        memcpy(&attr, take(at, sizeof attr), sizeof attr);
        attr.key = take(at, strlen(*at) + 1);
        attr.data = take(at, (size_t)(attr.count * stow_dtype_size(attr.dtype)));
        status = stow_attributes_put(&list, &attr, NULL);
    }
    if (status == STOW_OK && head.attributes >= 0)
        status = stow_description_make(&head.spec, &list, &dataset->description);
    stow_attributes_free(&list);
    return status;
}

stow_status stow_catalog_encode(const stow_catalog *catalog, stow_bytes *bytes) {
    STOW_FOR_EACH(dataset, catalog->datasets) STOW_TRY(pack(*dataset, bytes));
    return STOW_OK;
}

stow_status stow_catalog_decode(const char *at, const char *end, stow_catalog *catalog) {
    while (at < end) STOW_TRY(unpack(catalog, &at));
    return STOW_OK;
}
