/* Lists of attributes. An attribute never changes once a second list has it, so lists share them.
 */
#ifndef STOW_HDF5_ATTRIBUTES_H
#define STOW_HDF5_ATTRIBUTES_H

#include "core/base/sorted.h"

#include <stowage/shelf.h>

typedef struct stow_attribute {
    const char *key;
    int references;
    _Atomic bool is_shown; /* to the caller */
    stow_dtype dtype;      /* among edits, STOW_NO_DTYPE stands for a removal */
    int64_t count;
    _Alignas(16) char data[]; /* and a NUL */
} stow_attribute;

typedef STOW_LIST(stow_attribute *) stow_attributes;

static inline int64_t stow_attribute_bytes(const stow_attribute *attribute) {
    return attribute->count * stow_dtype_size(attribute->dtype);
}

static inline stow_attr stow_attribute_as_attr(const stow_attribute *attribute) {
    return (stow_attr){attribute->key, attribute->dtype, attribute->count, attribute->data};
}

/* Replaces any of the same key. NULL `data` leaves the value zero, to be filled in through `out`,
 * which may otherwise be NULL. */
stow_status stow_attributes_put(stow_attributes *list, const stow_attr *attr, stow_attribute **out);

/* Puts, or removes, one that another list has. It cannot fail if the list has room. */
stow_status stow_attributes_apply(stow_attributes *list, stow_attribute *attribute);
stow_status stow_attributes_apply_all(stow_attributes *list, const stow_attributes *edits);

void stow_attributes_remove_if(stow_attributes *list, bool (*unwanted)(const stow_attribute *));
void stow_attributes_free(stow_attributes *list);
uint64_t stow_attributes_hash(const stow_attributes *list, uint64_t seed);

/* With a count of 0 these do nothing. Getting one that is missing or malformed is damage. */
stow_status stow_put_numbers(stow_attributes *list, const char *key, int64_t count,
                             const int64_t *numbers);
stow_status stow_put_text(stow_attributes *list, const char *key, const char *text);
stow_status stow_get_list(const stow_attributes *list, const char *key, stow_dtype dtype, int count,
                          void *items);
stow_status stow_get_numbers(const stow_attributes *list, const char *key, int count,
                             int64_t *numbers);
stow_status stow_get_if_there(const stow_attributes *list, const char *key, stow_dtype dtype,
                              int count, void *items);

/* These give NULL unless there is one of that type. */
const char *stow_find_text(const stow_attributes *list, const char *key);
const int64_t *stow_find_numbers(const stow_attributes *list, const char *key, int64_t *count);

#endif
