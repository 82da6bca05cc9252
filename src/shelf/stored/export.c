/* A generation as one file that links to no other. It is a whole shelf's generation itself. */
#include "shelf/shelf.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <stowage/stored.h>
#include <sys/stat.h>
#include <unistd.h>

static stow_status copy_item(stow_reader *reader, const stow_item *item, const stow_file *file,
                             char *data) {
    for (int64_t block = 0; block < stow_block_count(stow_spec_bytes(&item->spec)); block++) {
        uint64_t hash = 0;
        int64_t bytes = stow_block_bytes(item->entry, block);
        int64_t offset = item->berth.offset + block * STOW_BLOCK_BYTES;
        STOW_TRY(stow_reader_block(reader, item->entry, block, data, &hash));
        STOW_TRY(stow_file_write(file, data, bytes, offset));
        if (bytes == STOW_BLOCK_BYTES) stow_file_start_writeback(file, bytes, offset);
        STOW_TRY(stow_format_write_rows(file, &item->berth, block, 1, &hash));
    }
    return STOW_OK;
}

static stow_status fill(const stow_shelf *shelf, stow_catalog *catalog, stow_manifest *manifest,
                        const stow_file *file) {
    for (int64_t i = 0; i < catalog->entries.count; i++)
        STOW_TRY(stow_manifest_add(manifest, catalog->entries.items[i]));
    STOW_TRY(stow_format_write(file, manifest, &manifest->generation.file, NULL));
    stow_reader reader = {.shelf = shelf};
    char *data = malloc(STOW_BLOCK_BYTES);
    stow_status status = data ? STOW_OK : STOW_NO_MEMORY();
    for (int64_t i = 0; i < manifest->items.count && status == STOW_OK; i++)
        status = copy_item(&reader, &manifest->items.items[i], file, data);
    stow_reader_close(&reader);
    free(data);
    return status == STOW_OK ? stow_file_sync(file) : status;
}

static stow_status check_export(const stow_shelf *shelf, const char *path) {
    struct stat info;
    STOW_TRY(stow_shelf_check_sound(shelf));
    if (stow_catalog_number(&shelf->catalog) == 0)
        return STOW_FAIL(STOW_ERR_NOT_FOUND, "it has no generation");
    if (stow_directory_owns(&shelf->directory, path))
        return STOW_FAIL(STOW_ERR_ARGUMENT, "that name belongs to the shelf itself");
    if (stat(path, &info) == 0 && !S_ISREG(info.st_mode))
        return STOW_FAIL(STOW_ERR_ARGUMENT, "that exists, and is not a regular file");
    return STOW_OK;
}

/* Where the file system allows it the draft has no name until it is whole, so a kill leaves
 * nothing. */
static bool open_nameless(stow_file *file, const stow_path *parent, const stow_path *draft) {
    if (access("/proc/self/fd", X_OK) != 0 ||
        stow_file_open(file, parent->text, O_WRONLY | O_TMPFILE) != STOW_OK)
        return false;
    file->path = *draft;
    return true;
}

static stow_status give_name(const stow_file *file) {
    char opened[64];
    snprintf(opened, sizeof opened, "/proc/self/fd/%d", file->descriptor);
    return linkat(AT_FDCWD, opened, AT_FDCWD, file->path.text, AT_SYMLINK_FOLLOW) == 0
               ? STOW_OK
               : stow_io_error("create", file->path.text);
}

static stow_status write_out(const stow_shelf *shelf, stow_catalog *catalog, const char *path) {
    stow_manifest manifest = {.generation = catalog->generation};
    manifest.generation.file.identity = stow_random_identity();
    manifest.generation.parent = manifest.generation.passed_over.count = 0;
    char name[64];
    snprintf(name, sizeof name, ".export-%016" PRIx64, manifest.generation.file.identity);
    stow_path parent = stow_parent_path(path), draft = stow_member_path(&parent, name);
    stow_file file;
    bool is_nameless = open_nameless(&file, &parent, &draft);
    if (!is_nameless) STOW_TRY(stow_file_open(&file, draft.text, O_WRONLY | O_CREAT | O_EXCL));
    stow_status status = fill(shelf, catalog, &manifest, &file);
    if (status == STOW_OK && is_nameless) status = give_name(&file);
    status = stow_file_close(&file, status);
    stow_manifest_free(&manifest);
    if (status == STOW_OK && rename(draft.text, path) != 0) status = stow_io_error("replace", path);
    if (status != STOW_OK) unlink(draft.text);
    return status == STOW_OK ? stow_sync_directory(parent.text) : status;
}

/* The shelf's own catalog has changes that are not committed. */
static stow_status export(const stow_shelf *shelf, const char *path) {
    STOW_TRY(check_export(shelf, path));
    stow_catalog catalog = {0};
    STOW_TRY(stow_shelf_read_catalog(shelf, stow_catalog_number(&shelf->catalog), false, &catalog,
                                     NULL));
    stow_status status = write_out(shelf, &catalog, path);
    stow_catalog_free(&catalog);
    return status;
}

stow_status stow_shelf_export(const stow_shelf *shelf, const char *path) {
    STOW_NEED(shelf);
    STOW_NEED(path);
    return stow_explain(export(shelf, path), "cannot export shelf %s to %s", shelf->directory.text,
                        path);
}
