/* Named arrays, shared by the processes of a node. shm.h has the rules for names, lifetimes and
 * failures. Nothing orders one process's reads against another's writes: that is the caller's. */
#ifndef STOWAGE_NAMED_H
#define STOWAGE_NAMED_H

#include <stowage/shm.h>

typedef struct stow_named stow_named;

/* A packed array: zero, or a copy of `from`, which nobody sees half made. Either `form` or `from`
 * may be NULL; if both are given, their dtypes and shapes must be equal. */
STOW_CHECKED stow_status stow_named_create(const char *name, const stow_form *form,
                                           const stow_view *from, const stow_shm_options *options,
                                           stow_named **out);

/* `form` may be NULL. Otherwise another dtype, shape or order is STOW_ERR_MISMATCH. */
STOW_CHECKED stow_status stow_named_attach(const char *name, const stow_form *form,
                                           const stow_shm_options *options, stow_named **out);

/* Creates it, or attaches if it is in use, kept or handed over. It waits for a rival creator to
 * finish: for the timeout, or for a minute if that is 0. `created` may be NULL. */
STOW_CHECKED stow_status stow_named_open(const char *name, const stow_form *form,
                                         const stow_view *from, const stow_shm_options *options,
                                         stow_named **out, bool *created);

/* Its views become invalid. */
STOW_API void stow_named_close(stow_named *array);

/* The rest is thread-safe. Writing through the view of a read-only handle raises SIGSEGV. */
STOW_API const char *stow_named_name(const stow_named *array);
STOW_API stow_view stow_named_view(const stow_named *array);

/* The extent of axis 0; 1 for an array of no dimensions. */
STOW_API int64_t stow_named_length(const stow_named *array);

/* to = array[slices] and array[slices] = from, with subscripts as for stow_view_slice(). Dtypes and
 * shapes must match, except that a `from` of no dimensions goes to every element. After a failure
 * nothing has been written. Setting through a read-only handle is STOW_ERR_STATE. */
STOW_CHECKED stow_status stow_named_get(const stow_named *array, int count,
                                        const stow_slice *slices, const stow_view *to);
STOW_CHECKED stow_status stow_named_set(stow_named *array, int count, const stow_slice *slices,
                                        const stow_view *from);

/* The same for a list of indices on axis 0. Negative ones count from the end, and of repeated ones
 * the last is what stays. */
STOW_CHECKED stow_status stow_named_get_rows(const stow_named *array, int64_t count,
                                             const int64_t *rows, const stow_view *to);
STOW_CHECKED stow_status stow_named_set_rows(stow_named *array, int64_t count, const int64_t *rows,
                                             const stow_view *from);

/* The same for one element, with an index on each axis. `dtype` is that of the caller's variable,
 * and must be the array's. */
STOW_CHECKED stow_status stow_named_get_at(const stow_named *array, const int64_t *index,
                                           stow_dtype dtype, void *value);
STOW_CHECKED stow_status stow_named_set_at(stow_named *array, const int64_t *index,
                                           stow_dtype dtype, const void *value);

#endif
