/* A catalog as one message. */
#include "shelf/io/io.h"

typedef STOW_LIST(char) message;

typedef struct dataset_head {
    stow_location copies[2];
    stow_spec spec;
    int64_t attributes; /* -1 if it has no description */
} dataset_head;

static stow_status put(message *m, const void *data, size_t bytes) {
    if (!STOW_RESERVE(m, m->count + (int64_t)bytes)) return STOW_NO_MEMORY();
    memcpy(m->items + m->count, data, bytes);
    m->count += (int64_t)bytes;
    return STOW_OK;
}

static const char *take(const char **at, size_t bytes) { return (*at += bytes) - bytes; }

static stow_status pack(const stow_dataset *dataset, message *m) {
    const stow_description *d = dataset->description;
    dataset_head head = {{dataset->copies[0], dataset->copies[1]},
                         d ? d->spec : (stow_spec){0},
                         d ? d->attributes.count : -1};
    STOW_TRY(put(m, &head, sizeof head));
    STOW_TRY(put(m, dataset->name, strlen(dataset->name) + 1));
    for (int64_t i = 0; i < head.attributes; i++) {
        const stow_attr attr = stow_attribute_as_attr(d->attributes.items[i]);
        STOW_TRY(put(m, &attr, sizeof attr));
        STOW_TRY(put(m, attr.key, strlen(attr.key) + 1));
        STOW_TRY(put(m, attr.data, (size_t)stow_attribute_bytes(d->attributes.items[i])));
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

stow_status stow_share_catalog(const stow_team *team, stow_catalog *catalog, stow_status status) {
    if (team->size == 1) return status;
    message m = {0};
    if (team->rank == 0 && status == STOW_OK)
        status = put(&m, &catalog->generation, sizeof catalog->generation);
    STOW_FOR_EACH(dataset, catalog->datasets)
        if (status == STOW_OK) status = pack(*dataset, &m);
    status = STOW_SHARE_LIST(team, &m, status);
    if (status == STOW_OK) {
        const char *at = m.items;
        memcpy(&catalog->generation, take(&at, sizeof catalog->generation),
               sizeof catalog->generation);
        while (team->rank != 0 && at < m.items + m.count && status == STOW_OK)
            status = unpack(catalog, &at);
        status = stow_agree(team, status);
    }
    free(m.items);
    return status;
}
