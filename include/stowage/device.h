/* Accelerators, and queues on them. Everything here is local and thread-safe, and works without
 * MPI. CUDA and OpenCL are loaded when first asked for, so a program also starts where they are
 * not.
 *
 * Native handles are passed as `void *`:
 *               OpenCL             CUDA
 *   device      cl_device_id       CUdevice, as an intptr_t
 *   context     cl_context         the device's primary CUcontext, which the runtime API uses too
 *   queue       cl_command_queue   CUstream, or cudaStream_t
 *   buffer      cl_mem             CUdeviceptr, or a pointer from cudaMalloc()
 * No call changes which CUDA context is current. */
#ifndef STOWAGE_DEVICE_H
#define STOWAGE_DEVICE_H

#include <stdbool.h>
#include <stdint.h>
#include <stowage/status.h>

#define STOW_MAX_DEVICES 64 /* on a node */

typedef enum stow_backend {
    /* What $STOW_BACKEND names ("cuda" or "opencl"); else CUDA if it has a device; else OpenCL.
     * That is never OpenCL where CUDA's driver is broken, nor OpenCL's CPU devices where that
     * driver shows none of the NVIDIA GPUs that the machine has. */
    STOW_ANY_BACKEND = 0,
    STOW_CUDA = 1,
    STOW_OPENCL = 2 /* its GPUs and accelerators or, if it has none, its other devices */
} stow_backend;

/* Devices belong to the library, and last as long as the process. */
typedef struct stow_device stow_device;
typedef struct stow_queue stow_queue;

typedef struct stow_device_list {
    int count;
    stow_device *devices[STOW_MAX_DEVICES];
} stow_device_list;

/* The devices that this process can see, in the runtime's order.
 *
 * STOW_ERR_NOT_FOUND: there are none. The message says why, for each back end.
 * STOW_ERR_DEVICE: a driver is installed, but cannot be loaded, is too old, or fails. */
STOW_CHECKED stow_status stow_devices_find(stow_backend backend, stow_device_list *found);

/* A device that works in the caller's own OpenCL context, which it retains. */
STOW_CHECKED stow_status stow_device_adopt_opencl(void *context, void *native_device,
                                                  stow_device **out);

typedef struct stow_device_info {
    stow_backend backend;
    int ordinal; /* its position in stow_devices_find(), which for CUDA is the runtime's; or -1 */
    char name[128];
    char pci[24];  /* such as "0000:d1:00.0", or "" */
    char uuid[40]; /* 8-4-4-4-12 hexadecimal digits, or "" */
    int64_t memory_bytes;
    void *native;
    int64_t reserved[16];
} stow_device_info;

/* It belongs to the device. */
STOW_API const stow_device_info *stow_device_info_of(const stow_device *device);

/* For the caller's own kernels and buffers. */
STOW_CHECKED stow_status stow_device_context(stow_device *device, void **context);

/* A function of the device's driver, such as "clBuildProgram" or "cuLaunchKernel", for a program
 * that does not link it either. NULL if there is none. Cast it to its type. The name is the
 * symbol's, which cuda.h may rename: "cuMemAlloc" is an obsolete function, so ask for
 * "cuMemAlloc_v2". */
typedef void stow_driver_function(void);
STOW_API stow_driver_function *stow_device_function(const stow_device *device, const char *name);

/* The device's own queue, which blocking calls and distributed arrays use: they come after whatever
 * the caller has put on it. With CUDA they also come after the legacy default stream. */
STOW_CHECKED stow_status stow_device_queue(stow_device *device, stow_queue **queue);

/* A queue runs its work in order. The caller destroys these two. The second borrows a native queue
 * of the device's context; NULL is CUDA's legacy default stream. */
STOW_CHECKED stow_status stow_queue_create(stow_device *device, stow_queue **out);
STOW_CHECKED stow_status stow_queue_wrap(stow_device *device, void *native, stow_queue **out);

STOW_API void *stow_queue_native(const stow_queue *queue);

/* Returns when all its work is done. Waiting on the native queue does as well. */
STOW_CHECKED stow_status stow_queue_finish(stow_queue *queue);

/* Finishes it first. It does nothing to a device's own queue. */
STOW_API void stow_queue_destroy(stow_queue *queue);

/* Page-locked host memory on the device's NUMA node, which transfers need in order to run at full
 * speed beside the host. The caller destroys the result, once no transfer uses it. */
typedef struct stow_pinned stow_pinned;

STOW_CHECKED stow_status stow_pinned_create(stow_device *device, int64_t bytes, stow_pinned **out);
STOW_API void *stow_pinned_data(const stow_pinned *pinned);
STOW_API void stow_pinned_destroy(stow_pinned *pinned);

#endif
