#include "hdf5/attributes.h"

#include "core/base/hash.h"

static void drop(stow_attribute *attribute) {
    if (--attribute->references == 0) free(attribute);
}

/* The list has room. With no `attribute` it only removes. */
static void replace(stow_attributes *list, const char *key, stow_attribute *attribute) {
    int64_t at = STOW_POSITION(list, key);
    stow_attribute *old = STOW_FIND(list, key);
    if (old) STOW_DELETE(list, at);
    if (attribute) STOW_INSERT(list, at, attribute)->references++;
    if (old) drop(old);
}

stow_status stow_attributes_put(stow_attributes *list, const stow_attr *attr,
                                stow_attribute **out) {
    size_t bytes = (size_t)(attr->count * stow_dtype_size(attr->dtype));
    if (!STOW_RESERVE(list, list->count + 1)) return STOW_NO_MEMORY();
    stow_attribute *fresh = stow_new_named(sizeof *fresh + bytes + 1, attr->key);
    if (!fresh) return STOW_NO_MEMORY();
    fresh->dtype = attr->dtype;
    fresh->count = attr->count;
    if (attr->data) memcpy(fresh->data, attr->data, bytes);
    replace(list, fresh->key, fresh);
    if (out) *out = fresh;
    return STOW_OK;
}

stow_status stow_attributes_apply(stow_attributes *list, stow_attribute *attribute) {
    if (!STOW_RESERVE(list, list->count + 1)) return STOW_NO_MEMORY();
    replace(list, attribute->key, attribute->dtype == STOW_NO_DTYPE ? NULL : attribute);
    return STOW_OK;
}

stow_status stow_attributes_apply_all(stow_attributes *list, const stow_attributes *edits) {
    STOW_FOR_EACH(edit, *edits) STOW_TRY(stow_attributes_apply(list, *edit));
    return STOW_OK;
}

void stow_attributes_remove_if(stow_attributes *list, bool (*unwanted)(const stow_attribute *)) {
    int64_t kept = 0;
    STOW_FOR_EACH(attribute, *list)
        if (unwanted(*attribute))
            drop(*attribute);
        else
            list->items[kept++] = *attribute;
    list->count = kept;
}

void stow_attributes_free(stow_attributes *list) {
    STOW_FOR_EACH(attribute, *list) drop(*attribute);
    free((void *)list->items);
    *list = (stow_attributes){0};
}

uint64_t stow_attributes_hash(const stow_attributes *list, uint64_t seed) {
    STOW_FOR_EACH(item, *list) {
        const stow_attribute *a = *item;
        seed = stow_hash(a->key, strlen(a->key), STOW_HASH(a->dtype, seed));
        seed = stow_hash(a->data, (size_t)stow_attribute_bytes(a), seed);
    }
    return seed;
}

stow_status stow_put_numbers(stow_attributes *list, const char *key, int64_t count,
                             const int64_t *numbers) {
    if (count == 0) return STOW_OK;
    return stow_attributes_put(list, &(stow_attr){key, STOW_I64, count, numbers}, NULL);
}

stow_status stow_put_text(stow_attributes *list, const char *key, const char *text) {
    return stow_attributes_put(list, &(stow_attr){key, STOW_TEXT, (int64_t)strlen(text), text},
                               NULL);
}

stow_status stow_get_list(const stow_attributes *list, const char *key, stow_dtype dtype, int count,
                          void *items) {
    if (count == 0) return STOW_OK;
    const stow_attribute *found = STOW_FIND(list, key);
    if (!found || found->dtype != dtype || found->count != count)
        return STOW_FAIL(STOW_ERR_DAMAGED, "attribute %s is missing or malformed", key);
    memcpy(items, found->data, (size_t)stow_attribute_bytes(found));
    return STOW_OK;
}

stow_status stow_get_numbers(const stow_attributes *list, const char *key, int count,
                             int64_t *numbers) {
    return stow_get_list(list, key, STOW_I64, count, numbers);
}

stow_status stow_get_if_there(const stow_attributes *list, const char *key, stow_dtype dtype,
                              int count, void *items) {
    return STOW_FIND(list, key) ? stow_get_list(list, key, dtype, count, items) : STOW_OK;
}

const char *stow_find_text(const stow_attributes *list, const char *key) {
    const stow_attribute *found = STOW_FIND(list, key);
    return found && found->dtype == STOW_TEXT ? found->data : NULL;
}

const int64_t *stow_find_numbers(const stow_attributes *list, const char *key, int64_t *count) {
    const stow_attribute *found = STOW_FIND(list, key);
    *count = found && found->dtype == STOW_I64 ? found->count : 0;
    return *count ? (const int64_t *)found->data : NULL;
}
