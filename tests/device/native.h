/* What a caller does with the native handles, straight through the driver. */
#ifndef TESTS_DEVICE_NATIVE_H
#define TESTS_DEVICE_NATIVE_H

#include <stowage/device.h>

/* A function of the driver, with the type of its declaration. */
#define DRIVER(device, name) ((__typeof__(name) *)stow_device_function(device, #name))

typedef struct native_operations {
    bool (*is_gpu)(stow_device *device);
    void *(*allocate)(stow_device *device, int64_t bytes);
    void (*release)(stow_device *device, void *buffer);
    void *(*create_queue)(stow_device *device);
    void (*destroy_queue)(stow_device *device, void *queue);
    void (*finish)(stow_device *device, void *queue);

    /* These only enqueue. */
    void (*write)(stow_device *device, void *queue, void *buffer, const void *from, int64_t bytes);
    void (*read)(stow_device *device, void *queue, void *buffer, void *to, int64_t bytes);
    void (*fill)(stow_device *device, void *queue, void *buffer, int64_t offset, int64_t bytes,
                 unsigned char value);

    /* Keeps later work on the queue from starting, and gives what let_go() takes; or else NULL. */
    void *(*hold)(stow_device *device, void *queue);
    void (*let_go)(stow_device *device, void *held);
} native_operations;

extern const native_operations native_cuda, native_opencl, *native;

/* Chooses `native`, and makes a queue on each device for the two below, which so wait for nothing
 * that the library has left undone. */
void start_native(const stow_device_list *list);
void write_buffer(stow_device *device, void *buffer, const void *from, int64_t bytes);
void read_buffer(stow_device *device, void *buffer, void *to, int64_t bytes);

void *context_of(stow_device *device);

void *current_cuda_context(stow_device *device);
void set_cuda_context(stow_device *device, void *context);
void *primary_cuda_context(stow_device *device);

/* A new context with only that device, and queues for it. The caller releases the context. */
void *create_opencl_context(stow_device *device);
void release_opencl_context(stow_device *device, void *context);
void *create_unordered_opencl_queue(stow_device *device); /* NULL if the device has none */

#endif
