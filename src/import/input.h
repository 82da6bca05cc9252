/* An array in somebody else's file. */
#ifndef STOW_IMPORT_INPUT_H
#define STOW_IMPORT_INPUT_H

#include "import/exported.h"
#include "import/npy.h"
#include "import/storage.h"

typedef struct stow_input {
    stow_h5 h5;     /* has the status, for either kind */
    stow_spec spec; /* dtype and shape, row-major */
    stow_h5_dataset dataset;
    hid_t memory_type;
    /* A netCDF record variable may end before its dimension does. The cells beyond are padding. */
    int64_t stored_shape[STOW_MAX_DIMS];
    uint64_t padding[2];
    stow_file npy_file; /* open if it is that kind */
    stow_npy_header npy;
    stow_exported exported;
} stow_input;

/* Close the input whatever the status. */
stow_status stow_input_open(stow_input *input, const char *path, const char *name);

/* Refuses a virtual dataset that lacks a source, which otherwise only reading finds. */
stow_status stow_input_check(stow_input *input);

/* Gives its first failure. */
stow_status stow_input_close(stow_input *input);

/* Puts "cannot read PATH:NAME: " before a failure's message. */
stow_status stow_input_explain(stow_status status, const char *path, const char *name);

/* Gets a packed part of the input, in either order, with its indices in `start`. */
typedef stow_status stow_slab_taker(void *context, const stow_view *slab);

/* Reads the cells in `box` as they are stored, a bounded slab at a time. */
stow_status stow_input_scan(stow_input *input, const stow_box *box, stow_slab_taker *take,
                            void *context);

/* Calls `move` with each run of a packed part, as above, that is in one piece in an array of the
 * part's order, and with where it lies in that. */
typedef stow_status stow_run_mover(void *context, int64_t offset, void *data, int64_t bytes);
stow_status stow_move_slab(const stow_spec *whole, const stow_view *slab, stow_run_mover *move,
                           void *context);

#endif
