/* What a generation holds. Whoever reads or commits one fills in its records, each once, and then
 * they never change: a run's edits are kept apart, and the next commit makes a new catalog. */
#ifndef STOW_SHELF_CATALOG_CATALOG_H
#define STOW_SHELF_CATALOG_CATALOG_H

#include "hdf5/attributes.h"
#include "hdf5/shape.h"
#include "shelf/catalog/generation.h"
#include "shelf/catalog/names.h"

/* Generations in which a dataset has not changed share this. */
typedef struct stow_description {
    int references;
    stow_spec spec; /* with no pointers in it */
    stow_attributes attributes;
    uint64_t fingerprint; /* equal for datasets whose metadata would be the same */
} stow_description;

/* Where a dataset lies. */
typedef struct stow_location {
    stow_file_id file;
    int64_t file_bytes;   /* 0 until the file's metadata has been read, and if that is damaged */
    int64_t table_offset; /* of the file's checksums */
    int64_t offset;       /* of the dataset's bytes */
    int64_t first_row;    /* of its checksums, in the table */
} stow_location;

typedef struct stow_dataset {
    const char *name;
    stow_description *description; /* NULL until it has been read */
    /* A linked dataset may have a spare: the same bytes in another file. */
    stow_location copies[2];
    bool is_local;         /* a local commit has it; the copies are an older state's, or none */
    _Atomic bool is_shown; /* the caller has been given some of its cells */
} stow_dataset;

/* Bytes of metadata, as a commit wrote them. */
typedef struct stow_byte_range {
    int64_t offset, bytes;
    uint64_t hash;
} stow_byte_range;

typedef STOW_LIST(stow_byte_range) stow_byte_ranges;

typedef struct stow_catalog {
    stow_generation generation;
    STOW_LIST(stow_dataset *) datasets; /* by name */
    stow_byte_ranges metadata;          /* of its own file, on the rank that wrote that */
} stow_catalog;

static inline int64_t stow_dataset_bytes(const stow_dataset *dataset) {
    return stow_spec_bytes(&dataset->description->spec);
}

static inline bool stow_dataset_is_linked(const stow_dataset *dataset) {
    return dataset->copies[0].file.is_linked;
}

static inline int64_t stow_catalog_number(const stow_catalog *catalog) {
    return catalog->generation.id.generation;
}

/* It takes the attributes over, whatever the status. */
stow_status stow_description_make(const stow_spec *spec, stow_attributes *attributes,
                                  stow_description **out);
stow_description *stow_description_hold(stow_description *description);
void stow_description_drop(stow_description *description);

/* Finds the dataset, or adds one that has only its name. */
stow_status stow_catalog_enter(stow_catalog *catalog, const char *name, stow_dataset **out);

/* The same for a dataset that lies nowhere yet. */
stow_status stow_catalog_add(stow_catalog *catalog, const char *name, const stow_spec *spec,
                             stow_attributes *attributes);

/* Leaves it empty. */
void stow_catalog_free(stow_catalog *catalog);

#endif
