/* What a new generation holds, and in which of its files. */
#ifndef STOW_SHELF_FORMAT_MANIFEST_H
#define STOW_SHELF_FORMAT_MANIFEST_H

#include "shelf/catalog.h"

typedef enum stow_origin {
    STOW_FROM_MEMORY,
    STOW_FROM_SHELF, /* copied from the entry's berth */
    STOW_FROM_FEED,
    STOW_RELINKED /* already in its berth */
} stow_origin;

/* An entry as it was when the commit began. */
typedef struct stow_item {
    stow_entry *entry;
    stow_spec spec;
    stow_attribute *rows; /* of a ragged array */
    stow_origin origin;
    bool is_declared;
    uint64_t fingerprint; /* if it is linked */
    stow_berth berth, spare;
} stow_item;

typedef struct stow_manifest {
    stow_generation generation;
    STOW_LIST(stow_item) items; /* by name */
    stow_volumes linked;        /* that this commit writes */
    int64_t stripe_bytes;       /* or 0 */
} stow_manifest;

/* Adds the entry as it is now, for the generation's own file. */
stow_status stow_manifest_add(stow_manifest *manifest, stow_entry *entry);
void stow_manifest_free(stow_manifest *manifest);

/* The files to write, for `which` from 0 to linked.count: the generation's own comes first. */
static inline stow_volume *stow_manifest_volume(stow_manifest *manifest, int64_t which) {
    return which == 0 ? &manifest->generation.file : &manifest->linked.items[which - 1];
}

#endif
