#include "import/exported.h"

#include "core/copy/view.h"
#include "import/file.h"
#include "shelf/format/format.h"
#include "shelf/run/shelf.h"

#include <stowage/stored.h>

/* One that another tool has rewritten, as by compressing it, is a file like any other. */
stow_status stow_exported_open(stow_input *input, hid_t file, const char *path, const char *name) {
    if (H5Lexists(file, STOW_BOOKKEEPING, H5P_DEFAULT) <= 0) return STOW_OK;
    stow_held_file *held = stow_find_held_file(path);
    stow_shelf **shelf = held ? &held->shelf : &input->own_shelf;
    stow_status status =
        *shelf ? STOW_OK
               : stow_shelf_open(NULL, path, &(stow_shelf_options){.read_only = true}, shelf);
    input->shelf = *shelf;
    if (status == STOW_OK) status = stow_shelf_lookup_stored(*shelf, name, &input->stored);
    if (status == STOW_OK) return STOW_OK;
    input->stored = NULL;
    return status == STOW_ERR_UNSUPPORTED || status == STOW_ERR_NOT_FOUND ||
                   status == STOW_ERR_ARGUMENT
               ? STOW_OK
               : status;
}

stow_status stow_exported_read(const stow_input *input, const stow_view *slab) {
    stow_view cells = *slab;
    if (input->stored->description->spec.order == STOW_COLUMN_MAJOR)
        STOW_TRY(stow_view_transpose(slab, NULL, &cells));
    const stow_box box = stow_view_box(&cells);
    return stow_shelf_read(input->shelf, input->stored->name, &box, &cells);
}
