/* How netCDF-4 and MATLAB 7.3 put their variables into HDF5 datasets. */
#ifndef STOW_IMPORT_CONVENTIONS_H
#define STOW_IMPORT_CONVENTIONS_H

#include "import/input.h"

/* netCDF puts this before the name of a variable that shares it with a dimension, unless the
 * variable is that dimension's coordinate. */
#define STOW_NETCDF_ALIAS "_nc4_non_coord_"

/* If the dataset of `member` stands for a dimension, opens the variable of that name instead, or
 * refuses it. */
void stow_netcdf_find_variable(stow_input *input, const stow_member *member);

bool stow_netcdf_is_variable(stow_input *input, stow_dtype dtype);

/* Lengthens a record variable to its unlimited dimensions, and sets its padding. */
void stow_netcdf_pad_records(stow_input *input, stow_spec *spec);

/* What a variable with no _FillValue holds where it was never written. False if there is none. */
bool stow_netcdf_default_fill(stow_dtype dtype, uint64_t *element);

/* Attributes that netCDF hides from its users, and that mean nothing in another file. */
bool stow_netcdf_is_bookkeeping(stow_h5 *h5, hid_t object, const char *key);

/* Refuses text and objects, which are stored as integers, and gives an empty array its spec. */
stow_status stow_matlab_interpret(stow_input *input, stow_spec *spec);

/* Why the members of this group of the root are no variables; or NULL. */
const char *stow_matlab_group_obstacle(const char *name);

#endif
