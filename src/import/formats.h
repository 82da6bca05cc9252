/* Telling the formats that the library does not read. */
#ifndef STOW_IMPORT_FORMATS_H
#define STOW_IMPORT_FORMATS_H

#include <stowage/status.h>

/* STOW_ERR_UNSUPPORTED, with the format's name and a way on, if a file or a directory is of such a
 * format. Ask only once HDF5 has refused it: an HDF5 file may start with anything. */
stow_status stow_refuse_known_format(const char *path);

#endif
