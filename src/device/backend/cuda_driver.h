/* The part of CUDA's driver interface that the back end uses, so that building needs no toolkit. A
 * test compares it with cuda.h where that is installed. */
#ifndef STOW_DEVICE_BACKEND_CUDA_DRIVER_H
#define STOW_DEVICE_BACKEND_CUDA_DRIVER_H

#include <stddef.h>

enum {
    STOW_CU_INVALID_VALUE = 1,
    STOW_CU_OUT_OF_MEMORY = 2,
    STOW_CU_NOT_READY = 600,
    STOW_CU_PEER_ACCESS_ALREADY_ENABLED = 704,
    STOW_CU_ATTRIBUTE_MAX_PITCH = 11,
    STOW_CU_ATTRIBUTE_MULTIPROCESSORS = 16,
    STOW_CU_POINTER_MEMORY_TYPE = 2,
    STOW_CU_POINTER_IS_MANAGED = 8,
    STOW_CU_POINTER_DEVICE_ORDINAL = 9,
    STOW_CU_POINTER_RANGE_START = 11,
    STOW_CU_HOST_ALLOC_PORTABLE = 1,
    STOW_CU_STREAM_NON_BLOCKING = 1,
    STOW_CU_STREAM_PER_THREAD = 2, /* a handle */
    STOW_CU_EVENT_DISABLE_TIMING = 2,
    STOW_CU_EVENT_INTERPROCESS = 4,
    STOW_CU_IPC_LAZY_PEER_ACCESS = 1,
    STOW_CU_MEMORY_HOST = 1,
    STOW_CU_MEMORY_DEVICE = 2
};

typedef unsigned long long stow_cu_address;

typedef struct stow_cu_side {
    size_t x, y, z, level;
    int memory_type;
    void *host;
    stow_cu_address device;
    void *array, *reserved;
    size_t pitch, height;
} stow_cu_side;

/* CUDA_MEMCPY3D */
typedef struct stow_cu_copy {
    stow_cu_side from, to;
    size_t width, height, depth;
} stow_cu_copy;

/* CUipcMemHandle and CUipcEventHandle */
typedef struct stow_cu_handle {
    char bytes[64];
} stow_cu_handle;

/* Each returns a CUresult. */
#define STOW_CU_FUNCTIONS(X)                                                                       \
    X(cuInit, unsigned)                                                                            \
    X(cuGetErrorString, int, const char **)                                                        \
    X(cuDeviceGetCount, int *)                                                                     \
    X(cuDeviceGet, int *, int)                                                                     \
    X(cuDeviceGetName, char *, int, int)                                                           \
    X(cuDeviceGetPCIBusId, char *, int, int)                                                       \
    X(cuDeviceGetUuid_v2, void *, int)                                                             \
    X(cuDeviceTotalMem_v2, size_t *, int)                                                          \
    X(cuDeviceGetAttribute, int *, int, int)                                                       \
    X(cuDevicePrimaryCtxRetain, void **, int)                                                      \
    X(cuCtxPushCurrent_v2, void *)                                                                 \
    X(cuCtxPopCurrent_v2, void **)                                                                 \
    X(cuMemAlloc_v2, stow_cu_address *, size_t)                                                    \
    X(cuMemFree_v2, stow_cu_address)                                                               \
    X(cuMemGetAddressRange_v2, stow_cu_address *, size_t *, stow_cu_address)                       \
    X(cuPointerGetAttribute, void *, int, stow_cu_address)                                         \
    X(cuMemHostAlloc, void **, size_t, unsigned)                                                   \
    X(cuMemFreeHost, void *)                                                                       \
    X(cuStreamCreate, void **, unsigned)                                                           \
    X(cuStreamGetCtx, void *, void **)                                                             \
    X(cuStreamDestroy_v2, void *)                                                                  \
    X(cuStreamSynchronize, void *)                                                                 \
    X(cuMemsetD8Async, stow_cu_address, unsigned char, size_t, void *)                             \
    X(cuMemcpyHtoDAsync_v2, stow_cu_address, const void *, size_t, void *)                         \
    X(cuMemcpyDtoHAsync_v2, void *, stow_cu_address, size_t, void *)                               \
    X(cuMemcpy3DAsync_v2, const stow_cu_copy *, void *)                                            \
    X(cuEventCreate, void **, unsigned)                                                            \
    X(cuEventDestroy_v2, void *)                                                                   \
    X(cuEventRecord, void *, void *)                                                               \
    X(cuEventQuery, void *)                                                                        \
    X(cuEventSynchronize, void *)                                                                  \
    X(cuStreamWaitEvent, void *, void *, unsigned)                                                 \
    X(cuDeviceCanAccessPeer, int *, int, int)                                                      \
    X(cuCtxEnablePeerAccess, void *, unsigned)                                                     \
    X(cuIpcGetMemHandle, stow_cu_handle *, stow_cu_address)                                        \
    X(cuIpcOpenMemHandle_v2, stow_cu_address *, stow_cu_handle, unsigned)                          \
    X(cuIpcCloseMemHandle, stow_cu_address)                                                        \
    X(cuIpcGetEventHandle, stow_cu_handle *, void *)                                               \
    X(cuIpcOpenEventHandle, void **, stow_cu_handle)                                               \
    X(cuModuleLoadData, void **, const void *)                                                     \
    X(cuModuleGetFunction, void **, void *, const char *)                                          \
    X(cuLaunchKernel, void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,          \
      unsigned, void *, void **, void **)

#endif
