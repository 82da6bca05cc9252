/* What may be a name, a key or a text. */
#ifndef STOW_SHELF_CATALOG_NAMES_H
#define STOW_SHELF_CATALOG_NAMES_H

#include "core/base/text.h"

#include <stowage/shelf.h>

#define STOW_RESERVED_PREFIX "stowage_"
#define STOW_KIND_KEY STOW_RESERVED_PREFIX "kind"
#define STOW_ORIGIN_KEY STOW_RESERVED_PREFIX "origin"
#define STOW_SPACING_KEY STOW_RESERVED_PREFIX "spacing"
#define STOW_COMPONENTS_KEY STOW_RESERVED_PREFIX "component_axis"

stow_status stow_check_name(const char *bare_name);
stow_status stow_check_key(const char *key);
bool stow_is_reserved_key(const char *key);

/* One of the four above: reserved, but about the data and not about how it is stored. */
bool stow_is_descriptive_key(const char *key);

/* Neither the library's own, nor the mark of a removed one. */
static inline bool stow_attribute_is_callers(const char *key, stow_dtype dtype) {
    return dtype != STOW_NO_DTYPE && !stow_is_reserved_key(key);
}

#endif
