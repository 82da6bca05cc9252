/* One array over several devices of a process. Everything here is local, and works without MPI.
 *
 * `queues` is NULL, to return when the transfer is done, or has a queue for each device, in the
 * array's order, as for device_array.h. Either way the devices' transfers overlap, but for
 * parts below 1 MiB that the host must rearrange or relay, which go one device at a time. */
#ifndef STOWAGE_MULTI_ARRAY_H
#define STOWAGE_MULTI_ARRAY_H

#include <stowage/device_array.h>
#include <stowage/splay.h>

typedef struct stow_multi_array stow_multi_array;

typedef struct stow_multi_options {
    const stow_splay *splay; /* its parts are the devices; default: STOW_SPLAY_EQUAL */
    stow_allocator allocator;
    int64_t reserved[12];
} stow_multi_options;

/* As stow_device_array_create(), with a packed part on each device. No device may be there twice.
 */
STOW_CHECKED stow_status stow_multi_array_create(const stow_device_list *devices,
                                                 const stow_form *form, const stow_view *from,
                                                 const stow_multi_options *options,
                                                 stow_multi_array **out);

/* From existing parts, which must have the shapes that the splay gives `form`. It shares their
 * buffers, so the caller may destroy them at once. */
STOW_CHECKED stow_status stow_multi_array_assemble(int count, stow_device_array *const *parts,
                                                   const stow_form *form,
                                                   const stow_multi_options *options,
                                                   stow_multi_array **out);

STOW_API void stow_multi_array_destroy(stow_multi_array *array);

/* These belong to the array. A part's view has its shape, which may be empty, and in `start` its
 * place in the whole. stow_multi_array_part() gives NULL when `position` is out of range. */
STOW_API const stow_form *stow_multi_array_form(const stow_multi_array *array);
STOW_API const stow_device_list *stow_multi_array_devices(const stow_multi_array *array);
STOW_API stow_device_array *stow_multi_array_part(const stow_multi_array *array, int position);

/* Setting writes every clone, and getting reads the first. */
STOW_CHECKED stow_status stow_multi_array_set(stow_multi_array *to, const stow_view *from,
                                              stow_queue *const *queues);
STOW_CHECKED stow_status stow_multi_array_get(const stow_multi_array *from, const stow_view *to,
                                              stow_queue *const *queues);

/* Into new packed memory. The caller frees `out->data` with free(). */
STOW_CHECKED stow_status stow_multi_array_get_new(const stow_multi_array *from,
                                                  stow_queue *const *queues, stow_view *out);

/* The splays and the order of the devices may differ, and `queues` go by those of `to`. Another set
 * of devices is STOW_ERR_MISMATCH. The two arrays must not overlap. */
STOW_CHECKED stow_status stow_multi_array_copy(stow_multi_array *to, const stow_multi_array *from,
                                               stow_queue *const *queues);

#endif
