/* The HDF5 files of a shelf, and places in them. */
#ifndef STOW_SHELF_STORAGE_VOLUME_H
#define STOW_SHELF_STORAGE_VOLUME_H

#include "core/base/list.h"

/* A generation's own file, or one that generations link. */
typedef struct stow_volume {
    int64_t generation; /* whose commit wrote it; 0: there is no such volume */
    uint64_t identity;  /* random; tells this file from any other of the same name */
    bool is_linked;
    int64_t table_offset; /* of the checksums */
    int64_t bytes;
} stow_volume;

/* Where a dataset lies. */
typedef struct stow_berth {
    stow_volume volume;
    int64_t offset;    /* of its bytes */
    int64_t first_row; /* of its checksums, in the table */
    bool is_checked;   /* this run has written or verified it */
} stow_berth;

typedef STOW_LIST(stow_volume) stow_volumes;
typedef STOW_LIST(int64_t) stow_numbers;

static inline bool stow_same_volume(const stow_volume *a, const stow_volume *b) {
    return a->generation == b->generation && a->identity == b->identity;
}

static inline bool stow_numbers_have(const stow_numbers *list, int64_t number) {
    for (int64_t i = 0; i < list->count; i++)
        if (list->items[i] == number) return true;
    return false;
}

#endif
