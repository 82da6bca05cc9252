/* The table of operations that a back end provides, and what it is given. */
#ifndef STOW_DEVICE_BACKEND_BACKEND_H
#define STOW_DEVICE_BACKEND_BACKEND_H

#include "core/list.h"

#include <pthread.h>
#include <stowage/device.h>

enum { STOW_SPARE_BLOCKS = 4 };

struct stow_device {
    stow_device_info info;
    const struct stow_operations *ops;
    int64_t largest_buffer, largest_pitch;
    bool lacks_pci_domain; /* the driver does not tell, so `info.pci` has 0 for it */
    bool runs_on_cpus;     /* it is no GPU or accelerator */

    pthread_mutex_t queues_mutex; /* held while they are waited for, so transfers do not take it */
    STOW_LIST(stow_queue *) queues;

    pthread_mutex_t mutex; /* for the rest */
    void *context;
    stow_queue *own_queue; /* NULL until it is opened */
    stow_pinned *spares[STOW_SPARE_BLOCKS];
    _Atomic int64_t allocated;
};

struct stow_queue {
    stow_device *device;
    void *native;
    bool is_borrowed;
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

/* At most one side is on the host. */
typedef struct stow_rect {
    stow_rect_side to, from;
    int64_t width, height, depth; /* in bytes, rows and slices */
} stow_rect;

static inline char *stow_side_address(const stow_rect_side *side) {
    return (char *)side->base + side->offset;
}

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

    bool buffers_are_addresses;
} stow_operations;

extern const stow_operations stow_cuda, stow_opencl;

/* Fills in a zeroed device that works in the caller's context. */
stow_status stow_opencl_adopt(void *context, void *native, stow_device *device);

/* Loading a driver. `slot` points to a function pointer. */
typedef struct stow_symbol {
    const char *name;
    void *slot;
} stow_symbol;

stow_status stow_driver_load(const char *file, const stow_symbol *symbols, size_t count,
                             void **library);

void stow_uuid_text(const unsigned char bytes[16], char text[40]);

#endif
