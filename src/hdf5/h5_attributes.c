#include "hdf5/h5_attributes.h"

#include "core/base/text.h"

#include <stdlib.h>
#include <string.h>

/* Far more than a shelf keeps, so that an import can name the others. */
enum { MOST_ATTRIBUTES = 8 * STOW_MAX_ATTRS };

typedef struct collector {
    stow_h5 *h5;
    stow_attributes *list;
    stow_import_visitor *skipped;
    void *context;
    int64_t met;
    const char *key; /* this and the rest: of the attribute at hand */
    hid_t handle, type, space;
    int64_t count;
} collector;

static stow_status skip(const collector *c, const char *obstacle) {
    if (c->skipped) c->skipped(c->context, stow_printable(c->key).text, obstacle);
    return STOW_OK;
}

static stow_status put_text(const collector *c, const char *text) {
    int64_t length = (int64_t)strlen(text);
    while (length > 0 && text[length - 1] == ' ' && H5Tget_strpad(c->type) == H5T_STR_SPACEPAD)
        length--;
    if (length > STOW_MAX_ATTR_BYTES) return skip(c, "it is too long");
    if (!stow_is_utf8(text)) return skip(c, "it is not UTF-8");
    return stow_attributes_put(c->list, &(stow_attr){c->key, STOW_TEXT, length, text}, NULL);
}

static stow_status take_variable_text(const collector *c) {
    char *text = NULL;
    if (!stow_h5_ok(c->h5, H5Aread(c->handle, c->type, (void *)&text))) return c->h5->status;
    stow_status status = put_text(c, text ? text : "");
    H5free_memory(text);
    return status;
}

static stow_status take_text(const collector *c) {
    if (c->count > 1) return skip(c, "it is a list of strings");
    if (c->count == 0) return put_text(c, "");
    if (H5Tis_variable_str(c->type) != 0) return take_variable_text(c);
    if (H5Tget_size(c->type) > STOW_MAX_ATTR_BYTES + 1) return skip(c, "it is too long");
    char *text = calloc(H5Tget_size(c->type) + 1, 1);
    if (!text) return STOW_NO_MEMORY();
    bool is_read = stow_h5_ok(c->h5, H5Aread(c->handle, c->type, text));
    stow_status status = is_read ? put_text(c, text) : c->h5->status;
    free(text);
    return status;
}

static stow_status take_numbers(const collector *c) {
    stow_h5_element element = stow_h5_classify(c->h5, c->type);
    int64_t itemsize = stow_dtype_size(element.dtype);
    if (itemsize == 0) return skip(c, "it holds neither text nor numbers of a known dtype");
    if (c->count == 0) return skip(c, "it is empty");
    if (c->count > STOW_MAX_ATTR_BYTES / itemsize) return skip(c, "it is too long");
    if (H5Sget_simple_extent_ndims(c->space) > 1)
        skip(c, "only its shape is left out: the numbers arrive as a flat list");
    if (H5Tget_class(c->type) == H5T_ENUM && element.dtype != STOW_BOOL)
        skip(c, "only its labels are left out: the integers arrive");
    stow_attribute *attribute = NULL;
    stow_attr attr = {c->key, element.dtype, c->count, NULL};
    STOW_TRY(stow_attributes_put(c->list, &attr, &attribute));
    stow_h5_ok(c->h5, H5Aread(c->handle, element.memory_type, attribute->data));
    return c->h5->status;
}

static stow_status take_attribute(collector *c, hid_t object) {
    stow_h5 *h5 = c->h5;
    if (++c->met > MOST_ATTRIBUTES)
        return STOW_FAIL(STOW_ERR_UNSUPPORTED, "it has more than %d attributes", MOST_ATTRIBUTES);
    if (!stow_is_printable(c->key) || strlen(c->key) > STOW_MAX_NAME)
        return skip(c, "its key is too long, or not printable UTF-8");
    c->handle = stow_h5_own(h5, H5Aopen(object, c->key, H5P_DEFAULT));
    c->type = stow_h5_own(h5, H5Aget_type(c->handle));
    c->space = stow_h5_own(h5, H5Aget_space(c->handle));
    c->count = H5Sget_simple_extent_npoints(c->space);
    if (!stow_h5_ok(h5, c->count)) return h5->status;
    return H5Tget_class(c->type) == H5T_STRING ? take_text(c) : take_numbers(c);
}

static herr_t visit_attribute(hid_t object, const char *key, const H5A_info_t *info,
                              void *context) {
    (void)info;
    collector *c = context;
    int64_t mark = c->h5->handles.count;
    c->key = key;
    STOW_H5_TRY(c->h5, take_attribute(c, object));
    stow_h5_close_since(c->h5, mark);
    return c->h5->status == STOW_OK ? 0 : 1;
}

stow_status stow_h5_read_attributes(stow_h5 *h5, hid_t object, stow_attributes *list,
                                    stow_import_visitor *skipped, void *context) {
    collector c = {.h5 = h5, .list = list, .skipped = skipped, .context = context};
    stow_h5_ok(h5, H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, visit_attribute, &c));
    return h5->status;
}
