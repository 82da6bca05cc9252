/* Reading HDF5 files that are not on a shelf. */
#ifndef STOWAGE_IMPORT_H
#define STOWAGE_IMPORT_H

#include <stowage/array.h>

/* Collective. Sets `spec` to the dtype and the shape of a dataset, row-major, with defaults for
 * everything else. Strings, long double and records other than complex numbers are refused. */
STOW_CHECKED stow_status stow_import_spec(stow_team *team, const char *path, const char *dataset,
                                          stow_spec *spec);

/* Collective. Fills `array` from a dataset in any byte order, layout or filter that HDF5 can read;
 * every rank must see the file. The shapes must match; a column-major array matches the dataset's
 * shape reversed. So must the dtypes, except that a STOW_F64 array takes any real dataset whose
 * values it holds exactly. After a failure to read, the array's contents are unspecified. */
STOW_CHECKED stow_status stow_import(stow_array *array, const char *path, const char *dataset);

#endif
