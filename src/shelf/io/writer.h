/* An aggregator's writing into the files of a draft. It needs neither MPI nor HDF5. */
#ifndef STOW_SHELF_IO_WRITER_H
#define STOW_SHELF_IO_WRITER_H

#include "core/os/task.h"
#include "shelf/io/schedule.h"

typedef struct stow_write {
    stow_task task;
    struct stow_writer *writer;
    const char *data;
    int64_t bytes, offset;
} stow_write;

/* Starts as {{io}}. It keeps the last file open, and syncs each that it leaves. */
typedef struct stow_writer {
    stow_reader reader; /* of what is carried; a quiet one makes the writer quiet too */
    /* That saves a copy, leaves the page cache to the program, and the sync little to do. */
    atomic_bool bypasses_cache;
    /* Threads then keep the disk busy while the next segments are gathered and hashed. */
    bool writes_behind;
    stow_write behind[STOW_WRITES_BEHIND];
    int64_t taken;
    /* A commit keeps the hashes until the end: hosts must not share pages of the table, and a write
     * to it would wait for all the direct ones. */
    STOW_LIST(uint64_t) hashes;

    stow_file_id id;
    stow_file file, direct;
    bool is_dirty;
    char *block;
} stow_writer;

stow_status stow_writer_open(stow_writer *writer, const stow_file_id *id);
stow_segment_taker stow_writer_put;

/* Waits for the writes that are behind. */
stow_status stow_writer_settle(void *writer);

/* Writes the checksums of a segment that some other aggregator wrote. */
stow_status stow_writer_put_hashes(stow_writer *writer, const stow_io_segment *segment,
                                   const uint64_t *hashes);

/* Makes it all durable, unless `status` is a failure, and closes the files. */
stow_status stow_writer_finish(stow_writer *writer, stow_status status);
void stow_writer_free(stow_writer *writer);

#endif
