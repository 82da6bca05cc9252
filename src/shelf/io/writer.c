#include "shelf/io/writer.h"

#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>

enum { SECTOR_BYTES = 512 };

static stow_status finish_write(stow_write *write) {
    const stow_status status = stow_task_finish(&write->task);
    write->task.work = NULL;
    write->task.status = STOW_OK;
    return status;
}

stow_status stow_writer_settle(void *writer) {
    stow_writer *w = writer;
    stow_status status = STOW_OK;
    for (stow_write *write = w->behind; write < w->behind + STOW_WRITES_BEHIND; write++) {
        const stow_status written = finish_write(write);
        if (written != STOW_OK) status = written;
    }
    return status;
}

static stow_status leave_file(stow_writer *w, stow_status status) {
    const stow_status settled = stow_writer_settle(w);
    if (settled != STOW_OK) status = settled;
    if (w->is_dirty && status == STOW_OK) status = stow_file_sync(&w->file);
    w->is_dirty = false;
    return stow_file_close(&w->file, stow_file_close(&w->direct, status));
}

/* It never creates the file, which on a host with another directory would be one full of holes. */
stow_status stow_writer_open(stow_writer *w, const stow_file_id *id) {
    if (w->file.is_open && stow_same_file_id(&w->id, id)) return STOW_OK;
    STOW_TRY(leave_file(w, STOW_OK));
    w->id = *id;
    return stow_io_open(w->reader.io, stow_draft_name(id).text, O_WRONLY, &w->file);
}

/* O_DIRECT may be refused at any point; if there is a real fault, the ordinary write meets it too.
 */
static void open_directly(stow_writer *w, int64_t bytes) {
    if (w->bypasses_cache && !w->direct.is_open && bytes >= STOW_ALIGNED_BYTES &&
        stow_io_open(w->reader.io, stow_draft_name(&w->id).text, O_WRONLY | O_DIRECT, &w->direct) !=
            STOW_OK)
        w->bypasses_cache = false;
}

/* Returns how much it wrote. */
static int64_t write_directly(stow_writer *w, const char *data, int64_t bytes, int64_t offset) {
    bytes -= bytes % STOW_ALIGNED_BYTES;
    if (!w->bypasses_cache || bytes == 0 || (uintptr_t)data % SECTOR_BYTES != 0) return 0;
    if (stow_file_write(&w->direct, data, bytes, offset) == STOW_OK) return bytes;
    w->bypasses_cache = false;
    return 0;
}

static stow_status write_data(stow_writer *w, const char *data, int64_t bytes, int64_t offset) {
    int64_t done = write_directly(w, data, bytes, offset);
    STOW_TRY(stow_file_write(&w->file, data + done, bytes - done, offset + done));
    if (bytes - done >= STOW_BLOCK_BYTES)
        stow_file_start_writeback(&w->file, bytes - done, offset + done);
    return STOW_OK;
}

static stow_status run_write(void *context) {
    const stow_write *write = context;
    return write_data(write->writer, write->data, write->bytes, write->offset);
}

/* Without a thread it happens when its turn comes round again. */
static stow_status start_write(stow_writer *w, const char *data, int64_t bytes, int64_t offset) {
    if (!w->writes_behind || bytes < STOW_MIB) return write_data(w, data, bytes, offset);
    stow_write *write = &w->behind[w->taken % STOW_WRITES_BEHIND];
    *write = (stow_write){{run_write, .context = write}, w, data, bytes, offset};
    if (stow_task_start(&write->task)) sched_yield(); /* a bound rank has no other core for it */
    return STOW_OK;
}

static stow_status write_from_memory(stow_writer *w, const stow_io_segment *s, const char *data,
                                     uint64_t *hashes) {
    for (int64_t at = 0; at < s->bytes; at += STOW_BLOCK_BYTES)
        *hashes++ = stow_hash(data + at, (size_t)stow_min64(STOW_BLOCK_BYTES, s->bytes - at), 0);
    if (!w->reader.is_quiet) stow_io_advance(w->reader.io, s->bytes);
    return start_write(w, data, s->bytes, s->extent->target.offset + s->start);
}

static stow_status carry_over(stow_writer *w, const stow_io_segment *s, uint64_t *hashes) {
    const stow_stored *stored = &s->extent->stored;
    if (!w->block && !(w->block = aligned_alloc(STOW_ALIGNED_BYTES, STOW_BLOCK_BYTES)))
        return STOW_NO_MEMORY();
    for (int64_t at = s->start; at < s->start + s->bytes; at += STOW_BLOCK_BYTES) {
        int64_t block = at / STOW_BLOCK_BYTES;
        STOW_TRY(stow_explain(stow_reader_block(&w->reader, stored, block, w->block, hashes++),
                              "cannot carry \"%s\" forward (removing it would give it up)",
                              stored->name));
        STOW_TRY(write_data(w, w->block, stow_block_bytes(stored->bytes, block),
                            s->extent->target.offset + at));
    }
    return STOW_OK;
}

stow_status stow_writer_put_hashes(stow_writer *writer, const stow_io_segment *segment,
                                   const uint64_t *hashes) {
    const stow_location *location = &segment->extent->target;
    STOW_TRY(stow_writer_open(writer, &location->file));
    writer->is_dirty = true;
    return stow_write_checksums(&writer->file, location, segment->start / STOW_BLOCK_BYTES,
                                stow_block_count(segment->bytes), hashes);
}

stow_status stow_writer_put(void *context, const stow_io_segment *segment, const char *data) {
    stow_writer *w = context;
    int64_t count = w->hashes.count + stow_block_count(segment->bytes);
    if (!STOW_RESERVE(&w->hashes, count)) return STOW_NO_MEMORY();
    uint64_t *hashes = w->hashes.items + w->hashes.count;
    STOW_TRY(finish_write(&w->behind[++w->taken % STOW_WRITES_BEHIND]));
    STOW_TRY(stow_writer_open(w, &segment->extent->target.file));
    open_directly(w, segment->bytes);
    w->is_dirty = true;
    STOW_TRY(data ? write_from_memory(w, segment, data, hashes) : carry_over(w, segment, hashes));
    w->hashes.count = count;
    return STOW_OK;
}

stow_status stow_writer_finish(stow_writer *w, stow_status status) {
    stow_reader_close(&w->reader);
    return leave_file(w, status);
}

void stow_writer_free(stow_writer *w) {
    (void)stow_writer_finish(w, STOW_ERR_IO);
    free(w->hashes.items);
    free(w->block);
    *w = (stow_writer){0};
}
