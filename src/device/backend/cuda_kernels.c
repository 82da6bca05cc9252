/* Running the library's kernels on CUDA. The driver compiles their PTX, and caches the result. */
#include "device/backend/cuda.h"
#include "device/kernels/arguments.h"

#include "kernel_ptx.inc"

stow_status stow_cuda_describe_threads(stow_device *device) {
    device->group = STOW_GPU_GROUP;
    device->computes = true;
    return STOW_CU(cuDeviceGetAttribute, &device->units, STOW_CU_ATTRIBUTE_MULTIPROCESSORS,
                   stow_cu_device(device));
}

stow_status stow_cuda_load(stow_device *device, stow_program program, void **loaded) {
    (void)device;
    return STOW_CU(cuModuleLoadData, loaded, program_texts[program]);
}

stow_status stow_cuda_find_kernel(void *program, const char *name, void **kernel) {
    return STOW_CU(cuModuleGetFunction, kernel, program, name);
}

stow_status stow_cuda_launch(void *queue, const stow_device *device, void *kernel,
                             const stow_launch *launch) {
    void *parameters[1 + STOW_MOST_LAUNCH_BUFFERS] = {(void *)launch->arguments};
    for (int i = 0; i < launch->buffer_count; i++) parameters[1 + i] = (void *)&launch->buffers[i];
    return STOW_CU(cuLaunchKernel, kernel, (unsigned)launch->groups, 1, 1, (unsigned)device->group,
                   1, 1, 0, queue, parameters, NULL);
}
