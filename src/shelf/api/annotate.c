/* Setting attributes and the kind tag. */
#include "core/base/hash.h"
#include "core/os/pointers.h"
#include "shelf/api/api.h"

#include <string.h>

static stow_status check_value(const stow_attr *attr) {
    int64_t itemsize = stow_dtype_size(attr->dtype);
    if (itemsize == 0)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "an attribute cannot have dtype %s",
                         stow_dtype_name(attr->dtype));
    if (!attr->data) return STOW_FAIL(STOW_ERR_ARGUMENT, "the value is NULL");
    if (attr->count < (attr->dtype == STOW_TEXT ? 0 : 1) ||
        attr->count > STOW_MAX_ATTR_BYTES / itemsize)
        return STOW_FAIL(STOW_ERR_ARGUMENT,
                         "%" PRId64 " elements of %s: an attribute holds at least one, and at "
                         "most %d bytes",
                         attr->count, stow_dtype_name(attr->dtype), STOW_MAX_ATTR_BYTES);
    return stow_check_host_memory(attr->data, attr->count * itemsize, "the value");
}

static uint64_t hash_attr(const stow_attr *attr) {
    uint64_t hash = stow_hash(attr->key, strlen(attr->key), attr->dtype);
    if (!attr->data) return hash;
    return stow_hash(attr->data, (size_t)(attr->count * stow_dtype_size(attr->dtype)), hash);
}

static stow_status check_room(const stow_entry *entry, const stow_attr *attr) {
    const stow_attributes *list = stow_entry_attributes(entry);
    if (attr->dtype == STOW_NO_DTYPE || stow_is_reserved_key(attr->key) ||
        STOW_FIND(list, attr->key) || stow_count_callers(list) < STOW_MAX_ATTRS)
        return STOW_OK;
    return STOW_FAIL(STOW_ERR_ARGUMENT, "it has %d attributes, which is the limit", STOW_MAX_ATTRS);
}

stow_status stow_shelf_put_attr(stow_shelf *shelf, const char *name, const stow_attr *attr,
                                stow_status status) {
    stow_entry *entry = NULL;
    if (status == STOW_OK) status = stow_shelf_lookup(shelf, name, &entry);
    if (status == STOW_OK) status = check_room(entry, attr);
    status = stow_shelf_agree(shelf, status, name, status == STOW_OK ? hash_attr(attr) : 0);
    if (status == STOW_OK && entry)
        status = stow_agree(shelf->io.team, stow_entry_edit(entry, attr));
    return stow_shelf_explain(status, shelf, "change an attribute of", name);
}

stow_status stow_shelf_set_attr(stow_shelf *shelf, const char *name, const char *key,
                                stow_dtype dtype, int64_t count, const void *data) {
    STOW_SHELF_ENTER(shelf);
    stow_attr attr = {key, dtype, count, data};
    stow_status status = stow_check_key(key);
    if (status == STOW_OK && dtype == STOW_TEXT)
        status = STOW_FAIL(STOW_ERR_ARGUMENT, "text is set with stow_shelf_set_text()");
    return stow_shelf_put_attr(shelf, name, &attr, status == STOW_OK ? check_value(&attr) : status);
}

static stow_status put_text(stow_shelf *shelf, const char *name, const char *key, const char *text,
                            stow_status status) {
    if (status == STOW_OK) status = stow_check_host_memory(text, 1, "the text");
    stow_attr attr = {key, STOW_TEXT, text && status == STOW_OK ? (int64_t)strlen(text) : 0, text};
    if (status == STOW_OK) status = check_value(&attr);
    if (status == STOW_OK && !stow_is_utf8(text))
        status = STOW_FAIL(STOW_ERR_ARGUMENT, "the text is not UTF-8");
    return stow_shelf_put_attr(shelf, name, &attr, status);
}

stow_status stow_shelf_set_text(stow_shelf *shelf, const char *name, const char *key,
                                const char *text) {
    STOW_SHELF_ENTER(shelf);
    return put_text(shelf, name, key, text, stow_check_key(key));
}

stow_status stow_shelf_set_kind(stow_shelf *shelf, const char *name, const char *kind) {
    STOW_SHELF_ENTER(shelf);
    return put_text(shelf, name, STOW_KIND_KEY, kind, STOW_OK);
}

stow_status stow_shelf_remove_attr(stow_shelf *shelf, const char *name, const char *key) {
    STOW_SHELF_ENTER(shelf);
    stow_attribute *present = NULL;
    stow_status status = stow_shelf_find_attr(shelf, name, key, STOW_BY_KEY, &present);
    STOW_TRY(stow_agree(shelf->io.team, status));
    return stow_shelf_put_attr(shelf, name, &(stow_attr){key, STOW_NO_DTYPE, 0, NULL}, STOW_OK);
}
