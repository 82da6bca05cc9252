#include "shelf/catalog/names.h"

#include <string.h>

stow_status stow_check_name(const char *bare_name) {
    STOW_TRY(stow_check_label(bare_name, "name", STOW_MAX_NAME));
    for (const char *part = bare_name; part; part = stow_bare_name(strchr(part, '/')))
        if (*part == '\0' || *part == '/' || *part == '.')
            return STOW_FAIL(STOW_ERR_ARGUMENT,
                             "no part of the name \"%s\" may be empty or start with a dot",
                             bare_name);
    return STOW_OK;
}

bool stow_is_reserved_key(const char *key) {
    return strncmp(key, STOW_RESERVED_PREFIX, strlen(STOW_RESERVED_PREFIX)) == 0;
}

bool stow_is_descriptive_key(const char *key) {
    return strcmp(key, STOW_KIND_KEY) == 0 || strcmp(key, STOW_ORIGIN_KEY) == 0 ||
           strcmp(key, STOW_SPACING_KEY) == 0 || strcmp(key, STOW_COMPONENTS_KEY) == 0;
}

bool stow_is_table_key(const char *key) {
    return strcmp(key, STOW_ROWS_KEY) == 0 || strcmp(key, STOW_BLOCKS_KEY) == 0 ||
           strcmp(key, STOW_LAYOUT_KEY) == 0;
}

stow_status stow_check_key(const char *key) {
    STOW_TRY(stow_check_label(key, "key", STOW_MAX_NAME));
    if (!stow_is_reserved_key(key)) return STOW_OK;
    return STOW_FAIL(STOW_ERR_ARGUMENT, "the key \"%s\" starts with \"%s\", which is reserved", key,
                     STOW_RESERVED_PREFIX);
}

/* The reserved keys lie together. */
static int64_t count_reserved(const stow_attributes *list, int64_t *first) {
    int64_t end = *first = STOW_POSITION(list, STOW_RESERVED_PREFIX);
    while (end < list->count && stow_is_reserved_key(list->items[end]->key)) end++;
    return end - *first;
}

int64_t stow_count_callers(const stow_attributes *list) {
    return list->count - count_reserved(list, &(int64_t){0});
}

stow_attribute *stow_callers_at(const stow_attributes *list, int64_t position) {
    int64_t first = 0, reserved = count_reserved(list, &first);
    if (position < 0 || position >= list->count - reserved) return NULL;
    return list->items[position < first ? position : position + reserved];
}
