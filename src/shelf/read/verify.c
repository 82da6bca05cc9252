/* Finding every damaged block of what is stored. */
#include "shelf/run/shelf.h"

#include <stdio.h>
#include <stdlib.h>
#include <stowage/stored.h>

/* Only of the copy that other programs would read: a spare does not make up for it here. */
static stow_status verify_blocks(stow_reader *reader, const stow_dataset *dataset, char *data,
                                 stow_damage_visitor *visit, void *context) {
    const stow_directory *directory = &reader->io->directory;
    const stow_stored stored = {dataset->name, stow_dataset_bytes(dataset), {dataset->copies[0]}};
    const stow_path path =
        stow_member_path(directory, stow_member_name(directory, &stored.copies[0].file).text);
    char first_finding[STOW_MESSAGE_BYTES] = "";
    int64_t damaged = 0;
    for (int64_t block = 0; block < stow_block_count(stored.bytes); block++) {
        stow_status status = stow_reader_block(reader, &stored, block, data, NULL);
        if (status == STOW_OK) continue;
        if (status != STOW_ERR_DAMAGED) return status;
        if (damaged++ == 0)
            snprintf(first_finding, sizeof first_finding, "%s", stow_error_message());
        stow_damage damage = {path.text, block, block * STOW_BLOCK_BYTES,
                              .bytes = stow_block_bytes(stored.bytes, block)};
        if (visit) visit(context, &damage);
    }
    if (damaged == 0) return STOW_OK;
    if (damaged == 1) return STOW_FAIL(STOW_ERR_DAMAGED, "%s", first_finding);
    return STOW_FAIL(STOW_ERR_DAMAGED, "%s, and %" PRId64 " more", first_finding, damaged - 1);
}

stow_status stow_shelf_verify(const stow_shelf *shelf, const char *name, stow_damage_visitor *visit,
                              void *context) {
    STOW_NEED(shelf);
    stow_dataset *dataset = NULL;
    stow_reader reader = {.io = &shelf->io};
    char *data = malloc(STOW_BLOCK_BYTES);
    stow_status status = data ? stow_shelf_lookup_stored(shelf, name, &dataset) : STOW_NO_MEMORY();
    if (status == STOW_OK) status = verify_blocks(&reader, dataset, data, visit, context);
    stow_reader_close(&reader);
    free(data);
    return stow_shelf_explain(status, shelf, "verify", name);
}
