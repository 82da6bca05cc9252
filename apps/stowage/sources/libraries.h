/* libnetcdf and libzip, loaded only when a file needs them. They bring other libraries along, such
 * as an HDF5 or an OpenSSL that need not be the one that Stowage was built with. Linked, those
 * would slow the start of every subcommand, or prevent it. */
#ifndef COMMAND_LIBRARIES_H
#define COMMAND_LIBRARIES_H

#include <netcdf.h>
#include <zip.h>

/* clang-format off */
#define NETCDF_FUNCTIONS(X)                                                                        \
    X(nc, open) X(nc, close) X(nc, strerror) X(nc, inq) X(nc, inq_var) X(nc, inq_varid)            \
    X(nc, inq_dim) X(nc, inq_att) X(nc, inq_attname) X(nc, get_att) X(nc, get_vara)
#define ZIP_FUNCTIONS(X)                                                                           \
    X(zip, open) X(zip, discard) X(zip, strerror) X(zip, get_num_entries) X(zip, get_name)         \
    X(zip, stat_index) X(zip, fopen_index) X(zip, fread) X(zip, fclose) X(zip, file_strerror)      \
    X(zip, error_init_with_code) X(zip, error_strerror) X(zip, error_fini)
/* clang-format on */

/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define FUNCTION_POINTER(prefix, name) __typeof__(prefix##_##name) *name;

typedef struct libnetcdf {
    NETCDF_FUNCTIONS(FUNCTION_POINTER)
} libnetcdf;

typedef struct libzip {
    ZIP_FUNCTIONS(FUNCTION_POINTER)
} libzip;

/* NULL after failing. */
const libnetcdf *load_libnetcdf(void);
const libzip *load_libzip(void);

#endif
