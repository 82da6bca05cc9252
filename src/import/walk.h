/* A walk through the groups of an HDF5 file, each once, in the order of the names. */
#ifndef STOW_IMPORT_WALK_H
#define STOW_IMPORT_WALK_H

#include "hdf5/h5.h"

/* Paths have no leading slash, so the root's is empty. Either function may be NULL. */
typedef struct stow_walk_visitor {
    stow_status (*group)(void *context, stow_h5 *h5, const char *path, hid_t group);
    /* Each dataset and external link; and with an obstacle, what the walk does not follow. */
    stow_status (*member)(void *context, const char *path, const char *obstacle);
    void *context;
} stow_walk_visitor;

/* A .npy file has one member, whose path is empty, and no group. */
stow_status stow_walk_file(const char *path, const stow_walk_visitor *visitor);

#endif
