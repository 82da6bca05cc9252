#include "shelf/format/checksums.h"

static stow_checksum make_row(uint64_t of_block, int64_t row) {
    return (stow_checksum){of_block, STOW_HASH(of_block, (uint64_t)row)};
}

static int64_t row_offset(const stow_location *location, int64_t block) {
    return location->table_offset + (location->first_row + block) * (int64_t)sizeof(stow_checksum);
}

bool stow_checksum_is_intact(stow_checksum checksum, const stow_location *location, int64_t block) {
    return make_row(checksum.of_block, location->first_row + block).of_row == checksum.of_row;
}

stow_status stow_read_checksums(const stow_file *file, const stow_location *location, int64_t block,
                                int64_t count, stow_checksum *checksums) {
    return stow_file_read(file, checksums, count * (int64_t)sizeof *checksums,
                          row_offset(location, block));
}

stow_status stow_write_checksums(const stow_file *file, const stow_location *location,
                                 int64_t block, int64_t count, const uint64_t *hashes) {
    enum { BATCH = 2048 };
    stow_checksum rows[BATCH];
    for (int64_t done = 0; done < count; done += BATCH) {
        int64_t batch = stow_min64(count - done, BATCH);
        for (int64_t i = 0; i < batch; i++)
            rows[i] = make_row(hashes[done + i], location->first_row + block + done + i);
        STOW_TRY(stow_file_write(file, rows, batch * (int64_t)sizeof *rows,
                                 row_offset(location, block + done)));
    }
    return STOW_OK;
}

stow_status stow_read_identity(const stow_file *file, int64_t table_offset, uint64_t *identity) {
    const stow_location table = {.table_offset = table_offset};
    stow_checksum row;
    STOW_TRY(stow_read_checksums(file, &table, 0, 1, &row));
    *identity = row.of_block;
    if (stow_checksum_is_intact(row, &table, 0)) return STOW_OK;
    return STOW_FAIL(STOW_ERR_DAMAGED, "the identity of %s has a damaged checksum",
                     file->path.text);
}

stow_status stow_check_file(const stow_file *file, const stow_location *location) {
    uint64_t identity = 0;
    STOW_TRY(stow_read_identity(file, location->table_offset, &identity));
    if (identity != location->file.identity)
        return STOW_FAIL(STOW_ERR_IO,
                         "on host %s, %s is not the file that the shelf opened: it was replaced, "
                         "or the shelf is not on a file system that all nodes share",
                         stow_host_text().text, file->path.text);
    return stow_file_read(file, &(char){0}, 1, location->file_bytes - 1);
}
