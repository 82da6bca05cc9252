/* What may be a name, a key or a text. */
#ifndef STOW_SHELF_NAMES_H
#define STOW_SHELF_NAMES_H

#include "core/error.h"

#include <stowage/shelf.h>

#define STOW_RESERVED_PREFIX "stowage_"
#define STOW_KIND_KEY STOW_RESERVED_PREFIX "kind"

/* A leading slash is how HDF5 users write a name, and means nothing. */
static inline const char *stow_bare_name(const char *name) {
    return name && *name == '/' ? name + 1 : name;
}

stow_status stow_check_name(const char *bare_name);
stow_status stow_check_key(const char *key);
bool stow_is_reserved_key(const char *key);

/* Neither the library's own, nor the mark of a removed one. */
static inline bool stow_attribute_is_callers(const char *key, stow_dtype dtype) {
    return dtype != STOW_NO_DTYPE && !stow_is_reserved_key(key);
}

bool stow_is_utf8(const char *text);

/* UTF-8 without control characters, and not NULL. */
bool stow_is_printable(const char *text);

#endif
