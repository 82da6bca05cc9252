/* The table of operations that a back end provides, and what it is given. */
#ifndef STOW_DEVICE_BACKEND_BACKEND_H
#define STOW_DEVICE_BACKEND_BACKEND_H

#include "core/base/list.h"

#include <pthread.h>
#include <stowage/device.h>

enum { STOW_SPARE_BLOCKS = 8 };

/* Each is a source in device/kernels/, which a device compiles when it first needs it. */
typedef enum stow_program {
    STOW_MOVE_PROGRAM,
    STOW_COMPUTE_PROGRAM,
    STOW_REDUCE_PROGRAM,
    STOW_PROGRAMS
} stow_program;

typedef enum stow_kernel {
    STOW_MOVE_KERNEL,
    STOW_MOVE_TABLE_KERNEL,
    STOW_COMBINE_KERNEL,
    STOW_ADD_TABLE_KERNEL,
    STOW_CONVERT_KERNEL,
    STOW_SUM_KERNEL,
    STOW_SEARCH_KERNEL,
    STOW_KERNELS
} stow_kernel;

typedef enum stow_direction { STOW_UPLOAD, STOW_DOWNLOAD } stow_direction;

struct stow_device {
    stow_device_info info;
    const struct stow_operations *ops;
    int64_t largest_buffer, largest_pitch;
    bool lacks_pci_domain; /* the driver does not tell, so `info.pci` has 0 for it */
    bool runs_on_cpus;     /* it is no GPU or accelerator */

    pthread_mutex_t queues_mutex; /* held while they are waited for, so transfers do not take it */
    STOW_LIST(stow_queue *) queues;
    stow_queue *copy_queues[2]; /* by direction */

    pthread_mutex_t mutex; /* for the rest */
    int units, group; /* its multiprocessors, and the threads in a group of the library's kernels */
    bool computes;    /* it has the arithmetic that gives the host's bits */
    void *programs[STOW_PROGRAMS], *kernels[STOW_KERNELS];
    struct stow_scratch *spare_scratch[STOW_SPARE_BLOCKS];
    void *context;
    stow_queue *own_queue; /* NULL until it is opened */
    _Atomic bool is_open;
    struct stow_device *opened_before;
    stow_pinned *spares[STOW_SPARE_BLOCKS];
    STOW_LIST(stow_pinned *) result_slabs;
    STOW_LIST(void *) vacant_results;   /* slots in those */
    _Atomic int64_t allocated, buffers; /* of arrays: the library's bytes, and everybody's count */
};

struct stow_queue {
    stow_device *device;
    void *native;
    bool is_borrowed;
    bool is_of_array; /* which destroys it */
};

struct stow_pinned {
    stow_device *device;
    void *data, *token; /* the token is the back end's */
    int64_t bytes;
};

/* One side of a rectangle. */
typedef struct stow_rect_side {
    void *base; /* a buffer, or host memory */
    bool is_host;
    int64_t offset;
    int64_t row_pitch,
        slice_pitch; /* the second is a multiple of the first, and neither overlaps */
} stow_rect_side;

/* One side is on the host. Within a device, kernels copy. */
typedef struct stow_rect {
    stow_rect_side to, from;
    int64_t width, height, depth; /* in bytes, rows and slices */
} stow_rect;

static inline char *stow_side_address(const stow_rect_side *side) {
    return (char *)side->base + side->offset;
}

/* A kernel's parameters are a struct and then some buffers, any of which may be NULL. */
typedef struct stow_launch {
    int64_t groups;
    const void *arguments;
    size_t argument_bytes;
    void *const *buffers;
    int buffer_count;
} stow_launch;

enum { STOW_MOST_LAUNCH_BUFFERS = 9 };

/* Names a buffer or an event to another process of the host. */
typedef struct stow_ipc_handle {
    char bytes[64];
} stow_ipc_handle;

/* Only CUDA has these. Kernels can then read what another device or process has allocated. */
typedef struct stow_sharing {
    bool (*reach)(stow_device *device, stow_device *other);
    stow_status (*export_buffer)(void *buffer, stow_ipc_handle *handle);
    stow_status (*import_buffer)(const stow_ipc_handle *handle, void **buffer);
    void (*close_import)(void *buffer);
    stow_status (*export_event)(void **event, stow_ipc_handle *handle); /* creates it if NULL */
    stow_status (*import_event)(const stow_ipc_handle *handle, void **event);
} stow_sharing;

/* All but the first three are called between `enter` and `leave`. */
typedef struct stow_operations {
    /* Loads the driver, and fills in zeroed devices. With none, it fails and says why: with
     * STOW_ERR_NOT_FOUND only if the driver is absent, or works and has no device. */
    stow_status (*discover)(stow_device *devices, int *count);
    void *(*library)(void);
    stow_status (*open)(stow_device *device); /* sets the context */
    stow_status (*enter)(stow_device *device);
    void (*leave)(void);

    stow_status (*allocate)(stow_device *device, int64_t bytes, void **buffer);
    void (*release)(void *buffer);
    /* Refuses another device's. `bytes` is -1 if the driver cannot tell, and need not be counted
     * beyond `enough`. */
    stow_status (*measure)(stow_device *device, void *buffer, int64_t enough, int64_t *bytes);
    stow_status (*pin)(stow_pinned *pinned);
    void (*unpin)(stow_pinned *pinned);

    stow_status (*create_queue)(stow_device *device, bool is_own, void **queue);
    stow_status (*check_queue)(stow_device *device, void *queue);
    void (*destroy_queue)(void *queue);
    stow_status (*finish)(void *queue);

    /* These only enqueue. */
    stow_status (*zero)(void *queue, void *buffer, int64_t bytes);
    stow_status (*copy)(void *queue, const stow_rect *rect);

    stow_status (*launch)(void *queue, const stow_device *device, void *kernel,
                          const stow_launch *launch);
    stow_status (*record)(void *queue, void **event); /* creates or replaces it as need be */
    stow_status (*await)(void *queue, void *event);

    stow_status (*poll)(void *event, bool *is_done);
    stow_status (*synchronize)(void *event);
    void (*destroy_event)(void *event);

    stow_status (*describe_threads)(stow_device *device); /* sets units, group and computes */
    stow_status (*load)(stow_device *device, stow_program program, void **loaded);
    stow_status (*find_kernel)(void *program, const char *name, void **kernel);

    const stow_sharing *sharing; /* or NULL */
    bool buffers_are_addresses;
} stow_operations;

extern const stow_operations stow_cuda, stow_opencl;

/* Fills in a zeroed device that works in the caller's context. */
stow_status stow_opencl_adopt(void *context, void *native, stow_device *device);

stow_status stow_opencl_examine_queue(void *queue, void **context, void **native);

/* Loading a driver. `slot` points to a function pointer. */
typedef struct stow_symbol {
    const char *name;
    void *slot;
} stow_symbol;

stow_status stow_driver_load(const char *file, const stow_symbol *symbols, size_t count,
                             void **library);

void stow_uuid_text(const unsigned char bytes[16], char text[40]);

#endif
