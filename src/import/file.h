/* Opening somebody else's file, or finding it held open. */
#ifndef STOW_IMPORT_FILE_H
#define STOW_IMPORT_FILE_H

#include "core/os/file.h"
#include "hdf5/h5.h"

#include <stowage/import.h>

/* An unlimited dimension of netCDF, whose length takes a look at all its variables. */
typedef struct stow_record_dimension {
    hobj_ref_t scale;
    int64_t length;
} stow_record_dimension;

struct stow_held_file {
    stow_held_file *next;
    stow_path path; /* absolute */
    hid_t handle;   /* invalid for a .npy file */
    STOW_LIST(stow_record_dimension) dimensions;
    stow_shelf *shelf; /* once it has been found to be an export */
};

/* With its directory resolved, so that a later chdir changes nothing. Its last part stays, since
 * the files that it links may lie beside a symbolic link. */
stow_path stow_absolute_path(const char *path);

/* NULL unless it is a held HDF5 file. Call it within an HDF5 scope, which guards the list. */
stow_held_file *stow_find_held_file(const char *path);

/* Gives an HDF5 file's handle. If it is a .npy file and `npy` is not NULL, opens that instead. */
hid_t stow_open_foreign_file(stow_h5 *h5, const char *path, stow_file *npy);

/* The path with which the file of an object was opened. */
stow_path stow_file_of_object(stow_h5 *h5, hid_t object);

#endif
