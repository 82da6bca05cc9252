/* An aggregator's writing into the files of a draft. It needs neither MPI nor HDF5. */
#ifndef STOW_SHELF_IO_WRITER_H
#define STOW_SHELF_IO_WRITER_H

#include "shelf/io/schedule.h"

/* Starts as {{io}}. It keeps the last file open, and syncs each that it leaves. */
typedef struct stow_writer {
    stow_reader reader; /* of what is carried; a quiet one makes the writer quiet too */
    /* A background writer leaves the cores and the page cache to the program. */
    bool bypasses_cache;
    /* Hosts must not share pages of the table, so the other aggregators keep their hashes for rank
     * 0. */
    bool writes_table;
    STOW_LIST(uint64_t) hashes;

    stow_file_id id;
    stow_file file, direct;
    bool is_dirty;
    char *block;
} stow_writer;

stow_status stow_writer_open(stow_writer *writer, const stow_file_id *id);
stow_segment_taker stow_writer_put;

/* Writes the checksums of a segment that some other aggregator wrote. */
stow_status stow_writer_put_hashes(stow_writer *writer, const stow_io_segment *segment,
                                   const uint64_t *hashes);

/* Makes it all durable, unless `status` is a failure, and closes the files. */
stow_status stow_writer_finish(stow_writer *writer, stow_status status);
void stow_writer_free(stow_writer *writer);

#endif
