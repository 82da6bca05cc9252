#include "shelf/commit/writer.h"

#include "shelf/shelf.h"

#include <fcntl.h>
#include <stdlib.h>

static stow_status leave_volume(stow_writer *w, stow_status status) {
    if (w->is_dirty && status == STOW_OK) status = stow_file_sync(&w->file);
    w->is_dirty = false;
    return stow_file_close(&w->file, stow_file_close(&w->direct, status));
}

/* It never creates the file, which on a host with another directory would be one full of holes. */
stow_status stow_writer_open(stow_writer *w, const stow_volume *volume) {
    if (w->file.is_open && stow_same_volume(&w->volume, volume)) return STOW_OK;
    STOW_TRY(leave_volume(w, STOW_OK));
    w->volume = *volume;
    stow_path path = stow_draft_path(&w->reader.shelf->directory, volume);
    return stow_shelf_open_file(w->reader.shelf, &w->file, &path, O_WRONLY);
}

/* Returns how much it wrote. O_DIRECT may be refused at any point; if there is a real fault, the
 * ordinary write meets it too. */
static int64_t write_directly(stow_writer *w, const char *data, int64_t bytes, int64_t offset) {
    bytes -= bytes % STOW_ALIGNED_BYTES;
    if (!w->bypasses_cache || bytes == 0) return 0;
    w->bypasses_cache = (w->direct.is_open || stow_file_open(&w->direct, w->file.path.text,
                                                             O_WRONLY | O_DIRECT) == STOW_OK) &&
                        stow_file_write(&w->direct, data, bytes, offset) == STOW_OK;
    return w->bypasses_cache ? bytes : 0;
}

static stow_status write_data(stow_writer *w, const char *data, int64_t bytes, int64_t offset) {
    int64_t done = write_directly(w, data, bytes, offset);
    STOW_TRY(stow_file_write(&w->file, data + done, bytes - done, offset + done));
    if (bytes - done >= STOW_BLOCK_BYTES)
        stow_file_start_writeback(&w->file, bytes - done, offset + done);
    return STOW_OK;
}

static stow_status write_from_memory(stow_writer *w, const stow_portion *s, const char *data,
                                     uint64_t *hashes) {
    for (int64_t at = 0; at < s->bytes; at += STOW_BLOCK_BYTES)
        *hashes++ = stow_hash(data + at, (size_t)stow_min64(STOW_BLOCK_BYTES, s->bytes - at), 0);
    if (!w->reader.is_quiet) stow_shelf_advance(w->reader.shelf, s->bytes);
    return write_data(w, data, s->bytes, s->cargo->berth.offset + s->start);
}

static stow_status carry_over(stow_writer *w, const stow_portion *s, uint64_t *hashes) {
    const stow_entry *entry = s->cargo->entry;
    if (!w->block && !(w->block = aligned_alloc(STOW_ALIGNED_BYTES, STOW_BLOCK_BYTES)))
        return STOW_NO_MEMORY();
    for (int64_t at = s->start; at < s->start + s->bytes; at += STOW_BLOCK_BYTES) {
        int64_t block = at / STOW_BLOCK_BYTES;
        STOW_TRY(stow_explain(stow_reader_block(&w->reader, entry, block, w->block, hashes++),
                              "cannot carry \"%s\" forward (removing it would give it up)",
                              entry->name));
        STOW_TRY(
            write_data(w, w->block, stow_block_bytes(entry, block), s->cargo->berth.offset + at));
    }
    return STOW_OK;
}

stow_status stow_writer_put_hashes(stow_writer *writer, const stow_portion *portion,
                                   const uint64_t *hashes) {
    const stow_berth *berth = &portion->cargo->berth;
    STOW_TRY(stow_writer_open(writer, &berth->volume));
    writer->is_dirty = true;
    return stow_format_write_rows(&writer->file, berth, portion->start / STOW_BLOCK_BYTES,
                                  stow_block_count(portion->bytes), hashes);
}

stow_status stow_writer_put(void *context, const stow_portion *portion, const char *data) {
    stow_writer *w = context;
    int64_t count = w->hashes.count + stow_block_count(portion->bytes);
    if (!STOW_RESERVE(&w->hashes, count)) return STOW_NO_MEMORY();
    uint64_t *hashes = w->hashes.items + w->hashes.count;
    STOW_TRY(stow_writer_open(w, &portion->cargo->berth.volume));
    w->is_dirty = true;
    STOW_TRY(data ? write_from_memory(w, portion, data, hashes) : carry_over(w, portion, hashes));
    if (w->writes_table) return stow_writer_put_hashes(w, portion, hashes);
    w->hashes.count = count;
    return STOW_OK;
}

stow_status stow_writer_finish(stow_writer *w, stow_status status) {
    stow_reader_close(&w->reader);
    return leave_volume(w, status);
}

void stow_writer_free(stow_writer *w) {
    (void)stow_writer_finish(w, STOW_ERR_IO);
    free(w->hashes.items);
    free(w->block);
}
