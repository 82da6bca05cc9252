/* The rivals' own calls of a device's driver, for one device at a time. A failure ends the job. */
#ifndef BENCH_DEVICE_DRIVER_H
#define BENCH_DEVICE_DRIVER_H

#include "cube.h"
#include "work.h"

typedef struct device_driver {
    /* Loads the kernels of rivals.cl. Gives NULL, or why the device cannot run them. */
    const char *(*open)(stow_device *device, void *queue);
    void (*close)(void);
    bool (*is_gpu)(void);
    bool (*shares_host_memory)(void);
    void *(*kernel)(const char *name); /* it lasts until the close */

    /* These only enqueue. Offsets are in bytes. */
    void (*launch)(void *kernel, int64_t groups, const cube *c, void *to, void *from);
    void (*copy)(void *to, void *from, size_t offset, size_t bytes);
    void (*download)(void *to, void *from, size_t bytes);

    void (*finish)(void);
} device_driver;

extern const device_driver cuda_driver, opencl_driver;

#endif
