/* What the files of the CUDA back end share. */
#ifndef STOW_DEVICE_BACKEND_CUDA_H
#define STOW_DEVICE_BACKEND_CUDA_H

#include "device/backend/backend.h"
#include "device/backend/cuda_driver.h"

#define STOW_CU_MEMBER(name, ...)                                                                  \
    int (*name)(__VA_ARGS__); /* NOLINT(bugprone-macro-parentheses)                                \
                               */

extern struct stow_cu {
    void *library;
    STOW_CU_FUNCTIONS(STOW_CU_MEMBER)
} stow_cu;

stow_status stow_cu_verdict(int result, const char *function);
#define STOW_CU(function, ...) stow_cu_verdict(stow_cu.function(__VA_ARGS__), #function)

static inline void *stow_cu_pointer(stow_cu_address number) {
    return (void *)(uintptr_t)number; /* NOLINT(performance-no-int-to-ptr) */
}

static inline int stow_cu_device(const stow_device *device) {
    return (int)(intptr_t)device->info.native;
}

stow_status stow_cuda_discover(stow_device *devices, int *count);

stow_status stow_cuda_describe_threads(stow_device *device);
stow_status stow_cuda_load(stow_device *device, stow_program program, void **loaded);
stow_status stow_cuda_find_kernel(void *program, const char *name, void **kernel);
stow_status stow_cuda_launch(void *queue, const stow_device *device, void *kernel,
                             const stow_launch *launch);

extern const stow_sharing stow_cuda_sharing;

#endif
