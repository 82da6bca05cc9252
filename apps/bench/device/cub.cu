#include "cub.h"

#include <cstdio>
#include <cub/device/device_reduce.cuh>
#include <cub/version.cuh>

const char *cub_version(void) {
    static char text[32];
    snprintf(text, sizeof text, "CUB %d.%d.%d", CUB_MAJOR_VERSION, CUB_MINOR_VERSION,
             CUB_SUBMINOR_VERSION);
    return text;
}

int cub_enqueue_sum(void *scratch, size_t *scratch_bytes, const double *terms, int count,
                    double *sum, void *stream) {
    return cub::DeviceReduce::Sum(scratch, *scratch_bytes, terms, sum, count,
                                  static_cast<cudaStream_t>(stream));
}

const char *cub_obstacle(void) {
    int devices = 0;
    size_t bytes = 0;
    int error = cudaGetDeviceCount(&devices);
    if (!error) error = cub_enqueue_sum(nullptr, &bytes, nullptr, 1, nullptr, nullptr);
    return error ? cudaGetErrorString(static_cast<cudaError_t>(error)) : nullptr;
}
