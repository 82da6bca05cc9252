/* The small file on the shelf that makes a local commit count. The files on the hosts bear its
 * random number, so that what another run or shelf has left there is never taken. */
#ifndef STOW_SHELF_LOCAL_RECORD_H
#define STOW_SHELF_LOCAL_RECORD_H

#include "local/tier.h"
#include "shelf/catalog/encoding.h"
#include "shelf/history/history.h"
#include "shelf/storage/directory.h"

#include <stowage/local.h>

enum { STOW_RECORD_FORMAT = 1 };

/* The encoded catalog follows. */
typedef struct stow_local_record {
    char magic[8];
    uint64_t hash; /* of the rest of the file */
    int64_t format;
    stow_local_id id;
    int64_t sequence;
    uint64_t parent_identity;
    int64_t carried; /* names that only the generation has */
    stow_local_info info;
} stow_local_record;

/* Durably. After a failure the slot has none. */
stow_status stow_record_write(const stow_directory *directory, const stow_local_record *record,
                              const stow_catalog *catalog);
stow_status stow_record_delete(const stow_directory *directory, int slot);

/* The contents of the files, the newest first. One that is missing or damaged is empty. */
typedef struct stow_records {
    stow_bytes files[STOW_LOCAL_SLOTS];
    unsigned present; /* a bit for each slot that has a file */
    bool has_damage;  /* which the message names */
} stow_records;

/* Free them whatever the status. */
stow_status stow_records_read(const stow_directory *directory, stow_records *records);
void stow_records_free(stow_records *records);

/* Whether no generation has come after it, and its own has not been deleted on purpose. */
bool stow_record_is_live(const stow_local_record *record, const stow_history *history);

/* NULL if the file is empty. */
static inline const stow_local_record *stow_record_in(const stow_bytes *file) {
    return file->count > 0 ? (const stow_local_record *)(const void *)file->items : NULL;
}

#endif
