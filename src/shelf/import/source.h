/* An array in somebody else's file. */
#ifndef STOW_SHELF_IMPORT_SOURCE_H
#define STOW_SHELF_IMPORT_SOURCE_H

#include "shelf/format/h5.h"
#include "shelf/import/npy.h"

typedef struct stow_source {
    stow_h5 h5;     /* has the status, for either kind */
    stow_spec spec; /* dtype and shape, row-major */
    hid_t dataset, memory_type;
    stow_file npy_file; /* open if it is that kind */
    stow_npy npy;
} stow_source;

/* Close the source whatever the status. Refuses a dataset whose data lies in another file that is
 * missing, for which HDF5 would quietly read fill values or some other file. */
stow_status stow_source_open(stow_source *source, const char *path, const char *name);

/* Gives its first failure. */
stow_status stow_source_close(stow_source *source);

/* Puts "cannot read PATH:NAME: " before a failure's message. */
stow_status stow_source_explain(stow_status status, const char *path, const char *name);

/* Opens `file`, and leaves it open only if it is a .npy file. */
stow_status stow_source_sniff(const char *path, stow_file *file);
hid_t stow_source_open_hdf5(stow_h5 *h5, const char *path);

/* Gets a packed part of the source, in either order, with its indices in `start`. */
typedef stow_status stow_slab_taker(void *context, const stow_view *slab);

/* Reads the cells in `box`, a bounded slab at a time. */
stow_status stow_source_scan(stow_source *source, const stow_box *box, stow_slab_taker *take,
                             void *context);

/* Reads or writes a packed part, as above, of an array that lies at `offset` in the part's order.
 */
stow_status stow_transfer_slab(const stow_file *file, int64_t offset, const stow_spec *whole,
                               const stow_view *slab, bool writes);

#endif
