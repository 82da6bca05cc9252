/* A generation as one file that links to no other. It is a shelf of one generation itself. */
#include "core/os/replacement.h"
#include "shelf/format/format.h"
#include "shelf/run/shelf.h"

#include <stowage/stored.h>
#include <sys/stat.h>

static stow_status copy_dataset(stow_reader *reader, const stow_dataset *from,
                                const stow_location *to, const stow_file *file, char *data) {
    const stow_stored stored = stow_stored_of(from);
    for (int64_t block = 0; block < stow_block_count(stored.bytes); block++) {
        uint64_t hash = 0;
        int64_t bytes = stow_block_bytes(stored.bytes, block);
        int64_t offset = to->offset + block * STOW_BLOCK_BYTES;
        STOW_TRY(stow_reader_block(reader, &stored, block, data, &hash));
        STOW_TRY(stow_file_write(file, data, bytes, offset));
        if (bytes == STOW_BLOCK_BYTES) stow_file_start_writeback(file, bytes, offset);
        STOW_TRY(stow_write_checksums(file, to, block, 1, &hash));
    }
    return STOW_OK;
}

static stow_status fill(const stow_shelf *shelf, stow_catalog *copy, const stow_file *file) {
    STOW_FOR_EACH(stored, shelf->catalog.datasets) {
        stow_dataset *dataset = NULL;
        STOW_TRY(
            stow_shelf_read_description(shelf, &(stow_entry){(*stored)->name, .stored = *stored}));
        STOW_TRY(stow_catalog_enter(copy, (*stored)->name, &dataset));
        dataset->description = stow_description_hold((*stored)->description);
        dataset->copies[0].file = copy->generation.id;
    }
    STOW_TRY(stow_format_write(file, copy, &copy->generation.id, 0, NULL));
    stow_reader reader = {.io = &shelf->io};
    char *data = malloc(STOW_BLOCK_BYTES);
    stow_status status = data ? STOW_OK : STOW_NO_MEMORY();
    for (int64_t i = 0; i < copy->datasets.count && status == STOW_OK; i++)
        status = copy_dataset(&reader, shelf->catalog.datasets.items[i],
                              copy->datasets.items[i]->copies, file, data);
    stow_reader_close(&reader);
    free(data);
    return status;
}

static stow_status check_export(const stow_shelf *shelf, const char *path) {
    struct stat info;
    STOW_TRY(stow_shelf_check_sound(shelf));
    if (shelf->local.catalog.datasets.count > 0)
        return STOW_FAIL(
            STOW_ERR_STATE,
            "its last commit was local; commit to the shelf first, or open it read-only");
    if (stow_catalog_number(&shelf->catalog) == 0)
        return STOW_FAIL(STOW_ERR_NOT_FOUND, "it has no generation");
    if (stow_directory_owns(&shelf->io.directory, path))
        return STOW_FAIL(STOW_ERR_ARGUMENT, "that name belongs to the shelf itself");
    if (stat(path, &info) == 0 && !S_ISREG(info.st_mode))
        return STOW_FAIL(STOW_ERR_ARGUMENT, "that exists, and is not a regular file");
    return STOW_OK;
}

/* It has no ancestors where it goes. */
static stow_generation record_alone(stow_generation record) {
    record.id = (stow_file_id){1, stow_random_identity(), false};
    record.line = stow_random_identity() | 1;
    record.first = 1;
    record.parent = record.passed_over.count = record.damaged.count = 0;
    record.parent_identity = 0;
    return record;
}

static stow_status export(const stow_shelf *shelf, const char *path) {
    STOW_TRY(check_export(shelf, path));
    stow_catalog copy = {.generation = record_alone(shelf->catalog.generation)};
    stow_replacement out;
    STOW_TRY(stow_replacement_begin(&out, path));
    stow_status status = stow_replacement_end(&out, path, fill(shelf, &copy, &out.file));
    stow_catalog_free(&copy);
    return status;
}

stow_status stow_shelf_export(const stow_shelf *shelf, const char *path) {
    STOW_NEED(shelf);
    STOW_NEED(path);
    return stow_explain(export(shelf, path), "cannot export shelf %s to %s",
                        shelf->io.directory.path.text, path);
}
