#include "shelf/reader.h"

#include "shelf/shelf.h"

#include <fcntl.h>

stow_status stow_reader_open(stow_reader *reader, const stow_volume *volume) {
    const stow_shelf *shelf = reader->shelf;
    if (reader->file && stow_same_volume(&reader->volume, volume)) return STOW_OK;
    stow_reader_close(reader);
    reader->volume = *volume;
    if (shelf->held.is_open && stow_same_volume(&shelf->catalog.generation.file, volume)) {
        reader->file = &shelf->held;
        return STOW_OK;
    }
    stow_path path = stow_volume_path(&shelf->directory, volume);
    STOW_TRY(stow_shelf_open_file(shelf, &reader->own, &path, O_RDONLY));
    STOW_TRY(stow_format_check_volume(&reader->own, volume));
    reader->file = &reader->own;
    return STOW_OK;
}

/* What was read is verified, however closing goes. */
void stow_reader_close(stow_reader *reader) {
    stow_file_drop(&reader->own);
    reader->file = NULL;
}

stow_status stow_reader_fetch(stow_reader *reader, const stow_berth *berth, int64_t start,
                              int64_t bytes, void *data) {
    STOW_TRY(stow_reader_open(reader, &berth->volume));
    STOW_TRY(stow_file_read(reader->file, data, bytes, berth->offset + start));
    if (!reader->is_quiet) stow_shelf_advance(reader->shelf, bytes);
    return STOW_OK;
}

stow_status stow_reader_rows(stow_reader *reader, const stow_berth *berth, int64_t first_block,
                             int64_t count, stow_checksum *rows) {
    STOW_TRY(stow_reader_open(reader, &berth->volume));
    return stow_file_read(reader->file, rows, count * (int64_t)sizeof *rows,
                          stow_row_offset(berth, first_block));
}

stow_status stow_reader_judge(const stow_reader *reader, const stow_entry *entry,
                              const stow_berth *berth, int64_t block, stow_checksum row,
                              uint64_t hash) {
    bool row_is_whole = stow_row_is_whole(row, berth->first_row + block);
    if (row_is_whole && hash == row.of_block) return STOW_OK;
    return STOW_FAIL(STOW_ERR_DAMAGED, "%s is damaged: block %" PRId64 " of \"%s\" %s",
                     reader->file->path.text, block, entry->name,
                     row_is_whole ? "fails its checksum" : "has a damaged checksum");
}

stow_status stow_reader_block(stow_reader *reader, const stow_entry *entry, int64_t block,
                              char *data, uint64_t *hash) {
    int64_t bytes = stow_block_bytes(entry, block);
    stow_checksum row;
    STOW_TRY(stow_reader_rows(reader, &entry->berth, block, 1, &row));
    STOW_TRY(stow_reader_fetch(reader, &entry->berth, block * STOW_BLOCK_BYTES, bytes, data));
    if (hash) *hash = row.of_block;
    return stow_reader_judge(reader, entry, &entry->berth, block, row,
                             stow_hash(data, (size_t)bytes, 0));
}
