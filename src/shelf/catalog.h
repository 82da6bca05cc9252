/* What a generation holds, or will hold: entries sorted by name, each with its attributes. */
#ifndef STOW_SHELF_CATALOG_H
#define STOW_SHELF_CATALOG_H

#include "core/geometry/box.h"
#include "shelf/lineage.h"
#include "shelf/storage/volume.h"

#include <stowage/pack.h>
#include <stowage/shelf.h>

typedef struct stow_attribute {
    char key[STOW_MAX_NAME + 1];
    stow_dtype dtype; /* STOW_NO_DTYPE: this run removed it */
    bool is_edited;   /* by this run, so that it outlives a change of generation */
    int64_t count;
    _Alignas(16) char data[]; /* and a NUL */
} stow_attribute;

typedef STOW_LIST(stow_attribute *) stow_attributes; /* sorted by key */

/* What the next commit copies: a dataset in another file, or a view. Only rank 0's says which. */
typedef struct stow_feed {
    stow_pack *pack; /* held, if the view is one of its own */
    stow_view view;
    stow_cell_reader *read;
    void *context;
    const char *dataset; /* points behind the path; NULL for a view */
    char path[];
} stow_feed;

typedef struct stow_entry {
    char name[STOW_MAX_NAME + 1];
    stow_attributes attributes;

    bool is_stored;
    stow_spec stored; /* with no pointers in it */
    stow_berth berth;
    stow_berth spare;     /* of a linked entry: the other copy, if there is one */
    uint64_t fingerprint; /* of a linked entry's spec and attributes, as both copies have them */
    stow_feed *feed;      /* if set, `stored` describes that instead */

    stow_array *array; /* if declared; for a value, a hidden array */
    void *value;       /* the caller's variable or per-rank state */
    int64_t value_bytes;
    stow_rank_policy rank_policy;
    void *const *pointer; /* to the caller's buffer, which a hidden array wraps */
    void *fixed_buffer;   /* what `pointer` points to if the caller has no variable */
    bool is_optional, is_restored, is_steady;
    bool is_in_flight; /* a commit that is under way refers to the entry */
    bool is_current;   /* restored or committed, so that a commit loses nothing */
    bool is_wanted;    /* by the restore that is under way */
    bool is_this_runs; /* what is stored was committed by this run */
} stow_entry;

typedef struct stow_generation {
    stow_volume file;
    int64_t parent; /* 0: none */
    int64_t keep, made, ranks, step, restarts;
    char job[64]; /* Slurm's; may be empty */
    double time;
    bool has_step, has_time;
    bool starts_afresh; /* its ancestors belong to a run that was given up */
    stow_spans passed_over;
} stow_generation;

typedef struct stow_catalog {
    stow_generation generation;
    STOW_LIST(stow_entry *) entries;
} stow_catalog;

static inline int64_t stow_catalog_number(const stow_catalog *catalog) {
    return catalog->generation.file.generation;
}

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
/* The same for one that exists already, which the list takes over. It needs room reserved. */
void stow_attributes_adopt(stow_attributes *list, stow_attribute *attribute);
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

/* Deletes the entries that are neither stored nor on their way there. */
void stow_catalog_drop_vacant(stow_catalog *catalog);

/* Refuses a name that would be a group of another, or the other way round. */
stow_status stow_catalog_check_nesting(const stow_catalog *catalog, const char *name);

void stow_entry_drop_feed(stow_entry *entry);

/* What the next commit would record. */
const stow_spec *stow_entry_spec(const stow_entry *entry);

/* Collective. Gives the other ranks, whose catalogs are empty, what rank 0 has read from a file. */
stow_status stow_catalog_share(const stow_team *team, stow_catalog *catalog);

#endif
