/* The attributes that come onto a shelf with a dataset. */
#ifndef STOW_IMPORT_ATTRIBUTES_H
#define STOW_IMPORT_ATTRIBUTES_H

#include "hdf5/h5_attributes.h"
#include "import/input.h"

/* Tells `skipped`, unless it is NULL, of all that is left out but the file's own bookkeeping. */
stow_status stow_input_attributes(stow_input *input, stow_attributes *list,
                                  stow_import_visitor *skipped, void *context);

#endif
