/* Arrays in the memory of one device. Everything here is local, and works without MPI. Calls are
 * thread-safe, but nothing orders transfers on different queues.
 *
 * A transfer with a NULL queue uses the device's own, and returns when it is done. With a queue it
 * may return before: until that queue has finished, leave the host view alone. It does wait for the
 * queue where the host must rearrange the elements or pass them between devices. */
#ifndef STOWAGE_DEVICE_ARRAY_H
#define STOWAGE_DEVICE_ARRAY_H

#include <stowage/device.h>
#include <stowage/form.h>

typedef struct stow_device_array stow_device_array;

typedef struct stow_allocator {
    /* Gives a native buffer, or NULL. With CUDA the device's context is current. */
    void *(*allocate)(void *context, stow_device *device, int64_t bytes);
    /* Optional. Called when the buffer's last array has been destroyed and its transfers are done,
     * with the size that was asked for, or given to stow_device_array_wrap(). */
    void (*release)(void *context, stow_device *device, void *buffer, int64_t bytes);
    void *context;
    int64_t reserved[5];
} stow_allocator;

typedef struct stow_device_options {
    /* In bytes, of either sign, with no two elements overlapping. All zero: packed. */
    int64_t strides[STOW_MAX_DIMS];
    int64_t offset; /* of element (0, ..., 0) in the buffer, in bytes */
    stow_allocator allocator;
    int64_t reserved[12];
} stow_device_options;

/* A copy of `from`, or else zero; a buffer from the caller's allocator is not zeroed. Either `form`
 * or `from` may be NULL, and so may `options`. The caller destroys the result.
 *
 * STOW_ERR_MEMORY: the device has no room. */
STOW_CHECKED stow_status stow_device_array_create(stow_device *device, const stow_form *form,
                                                  const stow_view *from,
                                                  const stow_device_options *options,
                                                  stow_device_array **out);

/* An array in the caller's buffer, which it borrows; the options' `release` is called as above.
 * `bytes` is its size, or 0 to ask the driver. One that is too small is STOW_ERR_ARGUMENT. */
STOW_CHECKED stow_status stow_device_array_wrap(stow_device *device, void *buffer, int64_t bytes,
                                                const stow_form *form,
                                                const stow_device_options *options,
                                                stow_device_array **out);

/* As stow_view_slice(). The result shares the buffer and keeps it alive; the caller destroys it. */
STOW_CHECKED stow_status stow_device_array_slice(const stow_device_array *array, int count,
                                                 const stow_slice *slices, stow_device_array **out);

/* If a transfer of the buffer was ever given a queue, destroying its last array waits for all of
 * the device's queues, wrapped ones too. So destroy a wrapper before its native queue. */
STOW_API void stow_device_array_destroy(stow_device_array *array);

/* What a kernel needs: element i lies at byte offset + sum(i[a] * cells.strides[a]) of the buffer.
 */
typedef struct stow_device_view {
    stow_device *device;
    void *buffer; /* may be NULL if there are no elements */
    int64_t offset;
    stow_view cells; /* its `data` is NULL */
    int64_t reserved[4];
} stow_device_view;

STOW_API stow_device_view stow_device_array_view(const stow_device_array *array);

/* Both sides may have any strides. Another dtype or shape is STOW_ERR_MISMATCH, showing both. */
STOW_CHECKED stow_status stow_device_array_set(stow_device_array *to, const stow_view *from,
                                               stow_queue *queue);
STOW_CHECKED stow_status stow_device_array_get(const stow_device_array *from, const stow_view *to,
                                               stow_queue *queue);

/* Into new packed memory. The caller frees `out->data` with free(). */
STOW_CHECKED stow_status stow_device_array_get_new(const stow_device_array *from, stow_queue *queue,
                                                   stow_view *out);

/* The two may overlap, or be on different devices. The queue is of the device of `to`. */
STOW_CHECKED stow_status stow_device_array_copy(stow_device_array *to,
                                                const stow_device_array *from, stow_queue *queue);

#endif
