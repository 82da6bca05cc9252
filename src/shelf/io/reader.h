/* Reading stored blocks and their checksums, from whichever file has them. It needs neither MPI nor
 * HDF5, so any thread can have one. */
#ifndef STOW_SHELF_IO_READER_H
#define STOW_SHELF_IO_READER_H

#include "shelf/io/io.h"

/* A dataset's bytes. Without a spare, only the first copy counts. */
typedef struct stow_stored {
    const char *name;
    int64_t bytes;
    stow_location copies[2];
} stow_stored;

static inline stow_stored stow_stored_of(const stow_dataset *dataset) {
    return (stow_stored){
        dataset->name, stow_dataset_bytes(dataset), {dataset->copies[0], dataset->copies[1]}};
}

static inline int64_t stow_block_bytes(int64_t bytes, int64_t block) {
    return stow_min64(STOW_BLOCK_BYTES, bytes - block * STOW_BLOCK_BYTES);
}

/* Starts as {io}. It keeps the last file open. */
typedef struct stow_reader {
    const stow_io *io;
    bool is_quiet;    /* it reports no progress */
    bool is_uncached; /* it reads the disk, and leaves the page cache to the program */
    bool has_used_spare;
    stow_file_id id;
    const stow_file *file; /* NULL, `own`, or the one that the shelf holds */
    stow_file own;
} stow_reader;

stow_status stow_reader_open(stow_reader *reader, const stow_location *location);
void stow_reader_close(stow_reader *reader);

/* Unverified. `start` counts from the beginning of the dataset. */
stow_status stow_reader_fetch(stow_reader *reader, const stow_location *location, int64_t start,
                              int64_t bytes, void *data);
stow_status stow_reader_checksums(stow_reader *reader, const stow_location *location, int64_t block,
                                  int64_t count, stow_checksum *checksums);

/* Refuses a block, just read, whose hash is not what its checksum says. */
stow_status stow_reader_judge(const stow_reader *reader, const char *name,
                              const stow_location *location, int64_t block, stow_checksum checksum,
                              uint64_t hash);

/* Whether reading the first copy has found damage, and there is a spare to turn to. */
bool stow_reader_turns_to_spare(stow_reader *reader, const stow_stored *stored, stow_status status);

/* Reads and verifies one block, of either copy. `hash` may be NULL. */
stow_status stow_reader_block(stow_reader *reader, const stow_stored *stored, int64_t block,
                              char *data, uint64_t *hash);

#endif
