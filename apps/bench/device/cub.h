/* CUB's sum, which nvcc compiles. It works in the current context. */
#ifndef BENCH_DEVICE_CUB_H
#define BENCH_DEVICE_CUB_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

const char *cub_version(void);

/* NULL, or why the runtime cannot work with this driver or this GPU. */
const char *cub_obstacle(void);

/* Enqueues it, and gives a cudaError_t. With no scratch memory it only sets the bytes needed. */
int cub_enqueue_sum(void *scratch, size_t *scratch_bytes, const double *terms, int count,
                    double *sum, void *stream);

#ifdef __cplusplus
}
#endif

#endif
