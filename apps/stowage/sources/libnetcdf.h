/* libnetcdf, loaded only when a file needs it. It brings dozens of libraries along, among them an
 * HDF5 that need not be Stowage's, and would slow the start of every subcommand. */
#ifndef COMMAND_LIBNETCDF_H
#define COMMAND_LIBNETCDF_H

#include <netcdf.h>

#define NETCDF_FUNCTIONS(X)                                                                        \
    X(open)                                                                                        \
    X(close) X(strerror) X(inq) X(inq_var) X(inq_varid) X(inq_dim) X(inq_att) X(inq_attname)       \
        X(get_att) X(get_vara)

typedef struct libnetcdf {
#define MEMBER(name) __typeof__(nc_##name) *name; /* NOLINT(bugprone-macro-parentheses) */
    NETCDF_FUNCTIONS(MEMBER)
#undef MEMBER
} libnetcdf;

/* NULL after failing. */
const libnetcdf *load_libnetcdf(void);

#endif
