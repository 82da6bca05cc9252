/* What a generation holds, or will hold: entries sorted by name, each with its attributes. */
#ifndef STOW_SHELF_CATALOG_H
#define STOW_SHELF_CATALOG_H

#include "core/box.h"
#include "core/list.h"

#include <stowage/shelf.h>

typedef struct stow_attribute {
    char key[STOW_MAX_NAME + 1];
    stow_dtype dtype; /* STOW_NO_DTYPE: this run removed it */
    bool is_edited;   /* by this run, so that it outlives a change of generation */
    int64_t count;
    _Alignas(16) char data[]; /* and a NUL */
} stow_attribute;

typedef STOW_LIST(stow_attribute *) stow_attributes; /* sorted by key */

/* Where a dataset lies in a generation's file. */
typedef struct stow_berth {
    int64_t offset;    /* of its bytes */
    int64_t first_row; /* of its checksums, in the table */
} stow_berth;

typedef struct stow_entry {
    char name[STOW_MAX_NAME + 1];
    stow_attributes attributes;

    bool is_stored;
    stow_spec stored; /* with no pointers in it */
    stow_berth berth;

    stow_array *array; /* if declared; for a value, a hidden array */
    void *value;       /* the caller's variable or per-rank state */
    int64_t value_bytes;
    stow_rank_policy rank_policy;
    void *const *pointer; /* to the caller's buffer, which a hidden array wraps */
    void *fixed_buffer;   /* what `pointer` points to if the caller has no variable */
    int64_t ghost_bytes;  /* before the buffer's first cell */
    bool is_optional, is_restored;
    bool is_current;   /* restored or committed, so that a commit loses nothing */
    bool is_wanted;    /* by the restore that is under way */
    bool is_this_runs; /* what is stored was committed by this run */
} stow_entry;

typedef struct stow_generation {
    int64_t number, parent; /* 0: none */
    int64_t table_offset;   /* of the checksums */
    uint64_t identity;      /* random; tells this file from any other of the same name */
    bool starts_afresh;     /* its ancestors belong to a run that was given up */
} stow_generation;

typedef struct stow_catalog {
    stow_generation generation;
    STOW_LIST(stow_entry *) entries;
} stow_catalog;

static inline int64_t stow_attribute_bytes(const stow_attribute *attribute) {
    return attribute->count * stow_dtype_size(attribute->dtype);
}

static inline stow_attr stow_attribute_as_attr(const stow_attribute *attribute) {
    return (stow_attr){attribute->key, attribute->dtype, attribute->count, attribute->data};
}

/* Replaces any of the same key. NULL `data` leaves the value zero. Gives the new one in `out`, if
 * that is not NULL. */
stow_status stow_attributes_put(stow_attributes *list, const stow_attr *attr, bool is_edited,
                                stow_attribute **out);
/* Also finds removed ones. */
stow_attribute *stow_attributes_find(const stow_attributes *list, const char *key);
void stow_attributes_remove_if(stow_attributes *list, bool (*unwanted)(const stow_attribute *));
void stow_attributes_free(stow_attributes *list);

/* Where `name` is, or would be inserted. */
int64_t stow_catalog_position(const stow_catalog *catalog, const char *name);
stow_entry *stow_catalog_find(const stow_catalog *catalog, const char *name);

/* Finds the entry or adds a blank one. */
stow_status stow_catalog_enter(stow_catalog *catalog, const char *name, stow_entry **out);

/* These leave declared arrays to the caller. */
void stow_catalog_delete(stow_catalog *catalog, int64_t position);
void stow_catalog_free(stow_catalog *catalog);

/* Refuses a name that would be a group of another, or the other way round. */
stow_status stow_catalog_check_nesting(const stow_catalog *catalog, const char *name);

/* What the next commit would record. */
const stow_spec *stow_entry_spec(const stow_entry *entry);

/* Collective. Gives the other ranks, whose catalogs are empty, what rank 0 has read from a file. */
stow_status stow_catalog_share(const stow_team *team, stow_catalog *catalog);

#endif
