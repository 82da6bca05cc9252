/* A dataset of a generation or of an export is read as a shelf's, so that its checksums are
 * checked, by whichever name it is reached. */
#ifndef STOW_IMPORT_EXPORTED_H
#define STOW_IMPORT_EXPORTED_H

#include "import/links.h"
#include "shelf/catalog/catalog.h"

typedef struct stow_exported {
    stow_dataset *stored;          /* NULL for a dataset like any other */
    stow_shelf *shelf, *own_shelf; /* the first is the second, or a held file's */
} stow_exported;

/* `dataset` is the member, opened. Close `out` whatever the status. */
stow_status stow_exported_open(stow_h5 *h5, const stow_member *member, hid_t dataset,
                               stow_exported *out);
void stow_exported_close(stow_exported *exported);

/* The slab has the dataset's axes. */
stow_status stow_exported_read(const stow_exported *exported, const stow_view *slab);

/* For a caller that reads the selection with HDF5. Fails if the dataset is Stowage's, and HDF5
 * would give other cells than were committed. */
stow_status stow_exported_verify(stow_h5 *h5, const stow_member *member, hid_t dataset,
                                 hid_t selection);

#endif
