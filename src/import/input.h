/* An array in somebody else's file. */
#ifndef STOW_IMPORT_INPUT_H
#define STOW_IMPORT_INPUT_H

#include "import/npy.h"
#include "shelf/format/h5.h"

typedef struct stow_input {
    stow_h5 h5;     /* has the status, for either kind */
    stow_spec spec; /* dtype and shape, row-major */
    hid_t dataset, memory_type;
    stow_file npy_file; /* open if it is that kind */
    stow_npy npy;
} stow_input;

/* Close the source whatever the status. Refuses a dataset whose data lies in another file that is
 * missing, for which HDF5 would quietly read fill values or some other file. */
stow_status stow_input_open(stow_input *input, const char *path, const char *name);

/* Gives its first failure. */
stow_status stow_input_close(stow_input *input);

/* Puts "cannot read PATH:NAME: " before a failure's message. */
stow_status stow_input_explain(stow_status status, const char *path, const char *name);

/* Opens `file`, and leaves it open only if it is a .npy file. */
stow_status stow_input_sniff(const char *path, stow_file *file);
hid_t stow_input_open_hdf5(stow_h5 *h5, const char *path);

/* Gets a packed part of the input, in either order, with its indices in `start`. */
typedef stow_status stow_slab_taker(void *context, const stow_view *slab);

/* Reads the cells in `box`, a bounded slab at a time. */
stow_status stow_input_scan(stow_input *input, const stow_box *box, stow_slab_taker *take,
                            void *context);

/* Reads or writes a packed part, as above, of an array that lies at `offset` in the part's order.
 */
stow_status stow_transfer_slab(const stow_file *file, int64_t offset, const stow_spec *whole,
                               const stow_view *slab, bool writes);

#endif
