/* Reading stored blocks and their checksums, from whichever volume has them. It needs neither MPI
 * nor HDF5, so any thread can have one. */
#ifndef STOW_SHELF_READER_H
#define STOW_SHELF_READER_H

#include "shelf/format/format.h"

/* Starts as {shelf}. It keeps the last volume open. */
typedef struct stow_reader {
    const stow_shelf *shelf;
    bool is_quiet; /* it reports no progress */
    stow_volume volume;
    const stow_file *file; /* NULL, `own`, or the one that the shelf holds */
    stow_file own;
} stow_reader;

stow_status stow_reader_open(stow_reader *reader, const stow_volume *volume);
void stow_reader_close(stow_reader *reader);

/* Unverified. `start` counts from the beginning of the dataset. */
stow_status stow_reader_fetch(stow_reader *reader, const stow_berth *berth, int64_t start,
                              int64_t bytes, void *data);
stow_status stow_reader_rows(stow_reader *reader, const stow_berth *berth, int64_t first_block,
                             int64_t count, stow_checksum *rows);

/* Refuses a block, just read, whose hash is not what its row says. */
stow_status stow_reader_judge(const stow_reader *reader, const stow_entry *entry,
                              const stow_berth *berth, int64_t block, stow_checksum row,
                              uint64_t hash);

/* The bytes in a block of what is stored. */
static inline int64_t stow_block_bytes(const stow_entry *entry, int64_t block) {
    return stow_min64(STOW_BLOCK_BYTES, stow_spec_bytes(&entry->stored) - block * STOW_BLOCK_BYTES);
}

/* Reads and verifies one block of what is stored. `hash` may be NULL. */
stow_status stow_reader_block(stow_reader *reader, const stow_entry *entry, int64_t block,
                              char *data, uint64_t *hash);

#endif
