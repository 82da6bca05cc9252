/* Where the caller's own memory lies, for stow_array_wrap() and stow_shelf_buffer(). */
#ifndef STOWAGE_DEVICE_MEMORY_H
#define STOWAGE_DEVICE_MEMORY_H

#include <stowage/device.h>

/* Zeroed, it serves the host's memory, and CUDA's with the
 * legacy default stream, since the driver is asked where a pointer lies. */
typedef struct stow_device_memory {
    /* What the caller's work on it is ordered on, and so the library's: a cudaStream_t of the
     * device's primary context, or an in-order cl_command_queue. It is borrowed with the memory. */
    void *stream;
    /* STOW_OPENCL says that the pointer is a cl_mem. STOW_CUDA, or a stream, makes managed memory
     * count as the device's. */
    stow_backend backend;
    int64_t offset; /* added to the pointer, in bytes, as a cl_mem needs */
} stow_device_memory;

#endif
