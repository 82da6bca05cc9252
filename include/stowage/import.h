/* Reading files that are not on a shelf: HDF5, which includes netCDF-4 and MATLAB 7.3, and NumPy's
 * .npy. A file's contents tell which it is. A .npy file holds one array, whose `dataset` is NULL or
 * "", and which arrives with the shape and the indices that NumPy gives it in either order. */
#ifndef STOWAGE_IMPORT_H
#define STOWAGE_IMPORT_H

#include <stowage/shelf.h>

/* `obstacle` is NULL if the thing can be imported, and otherwise says why not. Both strings are
 * printable UTF-8, and last for the call. */
typedef void stow_import_visitor(void *context, const char *name, const char *obstacle);

/* Local. Calls `visit` with the path of each dataset in the file, without a leading slash. A second
 * name for a dataset, a soft link and a link that leads nowhere come with an obstacle. */
STOW_CHECKED stow_status stow_import_list(const char *path, stow_import_visitor *visit,
                                          void *context);

/* Collective. Sets `spec` to the dtype and the shape of a dataset, row-major, with defaults for
 * everything else. Strings, long double and records other than complex numbers are refused. */
STOW_CHECKED stow_status stow_import_spec(stow_team *team, const char *path, const char *dataset,
                                          stow_spec *spec);

/* Collective. Fills `array` from a dataset in any byte order, layout or filter that HDF5 can read;
 * every rank must see the file. The shapes must match; a column-major array matches the dataset's
 * shape reversed. So must the dtypes, except that a STOW_F64 array takes any real dataset whose
 * values it holds exactly. After a failure to read, the array's contents are unspecified. */
STOW_CHECKED stow_status stow_import(stow_array *array, const char *path, const char *dataset);

/* Collective. Has the next commit copy a dataset, with its attributes, onto the shelf, in place of
 * whatever is stored under `name`. Rank 0 streams it during that call, so it needs no array.
 * `skipped`, if not NULL, is called on rank 0 for each attribute that a shelf cannot hold. */
STOW_CHECKED stow_status stow_shelf_import(stow_shelf *shelf, const char *name, const char *path,
                                           const char *dataset, stow_import_visitor *skipped,
                                           void *context);

#endif
