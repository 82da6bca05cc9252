/* What may be a name, a key or a text. */
#ifndef STOW_SHELF_CATALOG_NAMES_H
#define STOW_SHELF_CATALOG_NAMES_H

#include "core/base/text.h"
#include "hdf5/attributes.h"

#include <stowage/shelf.h>

#define STOW_RESERVED_PREFIX "stowage_"
#define STOW_KIND_KEY STOW_RESERVED_PREFIX "kind"
#define STOW_ORIGIN_KEY STOW_RESERVED_PREFIX "origin"
#define STOW_SPACING_KEY STOW_RESERVED_PREFIX "spacing"
#define STOW_COMPONENTS_KEY STOW_RESERVED_PREFIX "component_axis"

/* These say how a commit's ranks held an array, and are made anew by each. The first three grow
 * with the ranks, so in a file they are tables: datasets, which have no size limit. */
#define STOW_ROWS_KEY STOW_RESERVED_PREFIX "rows"
#define STOW_BLOCKS_KEY STOW_RESERVED_PREFIX "blocks"
#define STOW_LAYOUT_KEY STOW_RESERVED_PREFIX "layout"
#define STOW_FOLLOWS_KEY STOW_RESERVED_PREFIX "follows"

typedef struct stow_name {
    char text[STOW_MAX_NAME + 1];
} stow_name;

stow_status stow_check_name(const char *bare_name);
stow_status stow_check_key(const char *key);
bool stow_is_reserved_key(const char *key);

/* The kind tag and the geometry: reserved, but about the data and not about how it is stored. */
bool stow_is_descriptive_key(const char *key);
bool stow_is_table_key(const char *key);

/* The caller's are those whose keys are not reserved. */
int64_t stow_count_callers(const stow_attributes *list);
stow_attribute *stow_callers_at(const stow_attributes *list, int64_t position);

#endif
