#include "shelf/io/reader.h"

#include <fcntl.h>
#include <stdio.h>

stow_status stow_reader_open(stow_reader *reader, const stow_location *location) {
    const stow_io *io = reader->io;
    if (location->file_bytes && reader->file && stow_same_file_id(&reader->id, &location->file))
        return STOW_OK;
    stow_reader_close(reader);
    reader->id = location->file;
    if (io->held.is_open && stow_same_file_id(&io->held_id, &location->file)) {
        reader->file = &io->held;
        return STOW_OK;
    }
    const stow_text name = stow_member_name(&io->directory, &location->file);
    if (location->file_bytes == 0)
        return STOW_FAIL(STOW_ERR_DAMAGED, "%s is missing, or its metadata is damaged",
                         stow_member_path(&io->directory, name.text).text);
    STOW_TRY(stow_io_open(io, name.text, O_RDONLY, &reader->own));
    if (reader->is_uncached) stow_file_drop_cache(&reader->own);
    STOW_TRY(stow_check_file(&reader->own, location));
    reader->file = &reader->own;
    return STOW_OK;
}

/* What was read is verified, however closing goes. */
void stow_reader_close(stow_reader *reader) {
    if (reader->is_uncached && reader->own.is_open) stow_file_drop_cache(&reader->own);
    stow_file_drop(&reader->own);
    reader->file = NULL;
}

stow_status stow_reader_fetch(stow_reader *reader, const stow_location *location, int64_t start,
                              int64_t bytes, void *data) {
    STOW_TRY(stow_reader_open(reader, location));
    STOW_TRY(stow_file_read(reader->file, data, bytes, location->offset + start));
    if (!reader->is_quiet) stow_io_advance(reader->io, bytes);
    return STOW_OK;
}

stow_status stow_reader_checksums(stow_reader *reader, const stow_location *location, int64_t block,
                                  int64_t count, stow_checksum *checksums) {
    STOW_TRY(stow_reader_open(reader, location));
    return stow_read_checksums(reader->file, location, block, count, checksums);
}

stow_status stow_reader_judge(const stow_reader *reader, const char *name,
                              const stow_location *location, int64_t block, stow_checksum checksum,
                              uint64_t hash) {
    bool is_intact = stow_checksum_is_intact(checksum, location, block);
    if (is_intact && hash == checksum.of_block) return STOW_OK;
    return STOW_FAIL(STOW_ERR_DAMAGED, "%s is damaged: block %" PRId64 " of \"%s\" %s",
                     reader->file->path.text, block, name,
                     is_intact ? "fails its checksum" : "has a damaged checksum");
}

bool stow_reader_turns_to_spare(stow_reader *reader, const stow_stored *stored,
                                stow_status status) {
    if (status != STOW_ERR_DAMAGED || stored->copies[1].file_bytes == 0) return false;
    if (!reader->has_used_spare)
        fprintf(stderr, "stowage: warning: %s; trying the spare copy of \"%s\"\n",
                stow_error_message(), stored->name);
    return reader->has_used_spare = true;
}

static stow_status read_copy(stow_reader *reader, const stow_stored *stored, int copy,
                             int64_t block, char *data, uint64_t *hash) {
    const stow_location *location = &stored->copies[copy];
    const int64_t bytes = stow_block_bytes(stored->bytes, block);
    stow_checksum checksum;
    STOW_TRY(stow_reader_checksums(reader, location, block, 1, &checksum));
    STOW_TRY(stow_reader_fetch(reader, location, block * STOW_BLOCK_BYTES, bytes, data));
    if (hash) *hash = checksum.of_block;
    return stow_reader_judge(reader, stored->name, location, block, checksum,
                             stow_hash(data, (size_t)bytes, 0));
}

stow_status stow_reader_block(stow_reader *reader, const stow_stored *stored, int64_t block,
                              char *data, uint64_t *hash) {
    stow_status status = read_copy(reader, stored, 0, block, data, hash);
    if (!stow_reader_turns_to_spare(reader, stored, status)) return status;
    return read_copy(reader, stored, 1, block, data, hash);
}
