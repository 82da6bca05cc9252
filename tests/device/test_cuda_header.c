/* The back end's own declarations against the toolkit's cuda.h. Compiling this is most of the test.
 */
#include "device/backend/cuda_driver.h"
#include "support/check.h"

#ifdef HAVE_CUDA_H
#include <cuda.h>
#endif

#if CUDA_VERSION >= 11040

#define SAME_VALUE(ours, theirs) _Static_assert((int)(ours) == (int)(theirs), #theirs);
SAME_VALUE(0, CUDA_SUCCESS)
SAME_VALUE(STOW_CU_INVALID_VALUE, CUDA_ERROR_INVALID_VALUE)
SAME_VALUE(STOW_CU_OUT_OF_MEMORY, CUDA_ERROR_OUT_OF_MEMORY)
SAME_VALUE(STOW_CU_ATTRIBUTE_MAX_PITCH, CU_DEVICE_ATTRIBUTE_MAX_PITCH)
SAME_VALUE(STOW_CU_POINTER_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL)
SAME_VALUE(STOW_CU_POINTER_RANGE_START, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR)
SAME_VALUE(STOW_CU_HOST_ALLOC_PORTABLE, CU_MEMHOSTALLOC_PORTABLE)
SAME_VALUE(STOW_CU_STREAM_NON_BLOCKING, CU_STREAM_NON_BLOCKING)
SAME_VALUE(STOW_CU_MEMORY_HOST, CU_MEMORYTYPE_HOST)
SAME_VALUE(STOW_CU_MEMORY_DEVICE, CU_MEMORYTYPE_DEVICE)
SAME_VALUE(STOW_CU_NOT_READY, CUDA_ERROR_NOT_READY)
SAME_VALUE(STOW_CU_PEER_ACCESS_ALREADY_ENABLED, CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED)
SAME_VALUE(STOW_CU_ATTRIBUTE_MULTIPROCESSORS, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)
SAME_VALUE(STOW_CU_POINTER_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_MEMORY_TYPE)
SAME_VALUE(STOW_CU_POINTER_IS_MANAGED, CU_POINTER_ATTRIBUTE_IS_MANAGED)
SAME_VALUE(STOW_CU_EVENT_DISABLE_TIMING, CU_EVENT_DISABLE_TIMING)
SAME_VALUE(STOW_CU_EVENT_INTERPROCESS, CU_EVENT_INTERPROCESS)
SAME_VALUE(STOW_CU_IPC_LAZY_PEER_ACCESS, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS)
SAME_VALUE(16, sizeof(CUuuid))

#define SAME_MEMBER(ours, theirs)                                                                  \
    SAME_VALUE(offsetof(stow_cu_copy, ours), offsetof(CUDA_MEMCPY3D, theirs))                      \
    SAME_VALUE(sizeof(__typeof__((stow_cu_copy){0}.ours)),                                         \
               sizeof(__typeof__((CUDA_MEMCPY3D){0}.theirs)))
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define SAME_SIDE(side, prefix, spare)                                                             \
    SAME_MEMBER(side.x, prefix##XInBytes)                                                          \
    SAME_MEMBER(side.y, prefix##Y)                                                                 \
    SAME_MEMBER(side.z, prefix##Z)                                                                 \
    SAME_MEMBER(side.level, prefix##LOD)                                                           \
    SAME_MEMBER(side.memory_type, prefix##MemoryType)                                              \
    SAME_MEMBER(side.host, prefix##Host)                                                           \
    SAME_MEMBER(side.device, prefix##Device)                                                       \
    SAME_MEMBER(side.array, prefix##Array)                                                         \
    SAME_MEMBER(side.reserved, spare)                                                              \
    SAME_MEMBER(side.pitch, prefix##Pitch)                                                         \
    SAME_MEMBER(side.height, prefix##Height)
/* NOLINTEND(bugprone-macro-parentheses) */
SAME_SIDE(from, src, reserved0)
SAME_SIDE(to, dst, reserved1)
SAME_MEMBER(width, WidthInBytes)
SAME_MEMBER(height, Height)
SAME_MEMBER(depth, Depth)

/* What the back end writes for each of the toolkit's types. */
#define STANDS_FOR(ours, theirs)                                                                   \
    typedef ours our_##theirs;                                                                     \
    SAME_VALUE(sizeof(__typeof__(ours)), sizeof(__typeof__(theirs)))
STANDS_FOR(int, CUresult)
STANDS_FOR(int, CUdevice)
STANDS_FOR(int, CUdevice_attribute)
STANDS_FOR(int, CUpointer_attribute)
STANDS_FOR(void *, CUcontext)
STANDS_FOR(void *, CUstream)
STANDS_FOR(void *, CUevent)
STANDS_FOR(void *, CUmodule)
STANDS_FOR(void *, CUfunction)
STANDS_FOR(stow_cu_handle, CUipcMemHandle)
STANDS_FOR(stow_cu_handle, CUipcEventHandle)
STANDS_FOR(stow_cu_address, CUdeviceptr)
STANDS_FOR(stow_cu_copy, CUDA_MEMCPY3D)
typedef void our_CUuuid;

/* Each signature must be the toolkit's with its types, and the back end's with the others. An
 * outdated _v2 would be undeclared. */
#define SIGNATURES(X, T)                                                                           \
    X(cuInit, unsigned)                                                                            \
    X(cuGetErrorString, T(CUresult), const char **)                                                \
    X(cuDeviceGetCount, int *)                                                                     \
    X(cuDeviceGet, T(CUdevice) *, int)                                                             \
    X(cuDeviceGetName, char *, int, T(CUdevice))                                                   \
    X(cuDeviceGetPCIBusId, char *, int, T(CUdevice))                                               \
    X(cuDeviceGetUuid_v2, T(CUuuid) *, T(CUdevice))                                                \
    X(cuDeviceTotalMem_v2, size_t *, T(CUdevice))                                                  \
    X(cuDeviceGetAttribute, int *, T(CUdevice_attribute), T(CUdevice))                             \
    X(cuDevicePrimaryCtxRetain, T(CUcontext) *, T(CUdevice))                                       \
    X(cuCtxPushCurrent_v2, T(CUcontext))                                                           \
    X(cuCtxPopCurrent_v2, T(CUcontext) *)                                                          \
    X(cuMemAlloc_v2, T(CUdeviceptr) *, size_t)                                                     \
    X(cuMemFree_v2, T(CUdeviceptr))                                                                \
    X(cuMemGetAddressRange_v2, T(CUdeviceptr) *, size_t *, T(CUdeviceptr))                         \
    X(cuPointerGetAttribute, void *, T(CUpointer_attribute), T(CUdeviceptr))                       \
    X(cuMemHostAlloc, void **, size_t, unsigned)                                                   \
    X(cuMemFreeHost, void *)                                                                       \
    X(cuStreamCreate, T(CUstream) *, unsigned)                                                     \
    X(cuStreamGetCtx, T(CUstream), T(CUcontext) *)                                                 \
    X(cuStreamDestroy_v2, T(CUstream))                                                             \
    X(cuStreamSynchronize, T(CUstream))                                                            \
    X(cuMemsetD8Async, T(CUdeviceptr), unsigned char, size_t, T(CUstream))                         \
    X(cuMemcpyHtoDAsync_v2, T(CUdeviceptr), const void *, size_t, T(CUstream))                     \
    X(cuMemcpyDtoHAsync_v2, void *, T(CUdeviceptr), size_t, T(CUstream))                           \
    X(cuMemcpy3DAsync_v2, const T(CUDA_MEMCPY3D) *, T(CUstream))                                   \
    X(cuEventCreate, T(CUevent) *, unsigned)                                                       \
    X(cuEventDestroy_v2, T(CUevent))                                                               \
    X(cuEventRecord, T(CUevent), T(CUstream))                                                      \
    X(cuEventQuery, T(CUevent))                                                                    \
    X(cuEventSynchronize, T(CUevent))                                                              \
    X(cuStreamWaitEvent, T(CUstream), T(CUevent), unsigned)                                        \
    X(cuDeviceCanAccessPeer, int *, T(CUdevice), T(CUdevice))                                      \
    X(cuCtxEnablePeerAccess, T(CUcontext), unsigned)                                               \
    X(cuIpcGetMemHandle, T(CUipcMemHandle) *, T(CUdeviceptr))                                      \
    X(cuIpcOpenMemHandle_v2, T(CUdeviceptr) *, T(CUipcMemHandle), unsigned)                        \
    X(cuIpcCloseMemHandle, T(CUdeviceptr))                                                         \
    X(cuIpcGetEventHandle, T(CUipcEventHandle) *, T(CUevent))                                      \
    X(cuIpcOpenEventHandle, T(CUevent) *, T(CUipcEventHandle))                                     \
    X(cuModuleLoadData, T(CUmodule) *, const void *)                                               \
    X(cuModuleGetFunction, T(CUfunction) *, T(CUmodule), const char *)                             \
    X(cuLaunchKernel, T(CUfunction), unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,   \
      unsigned, T(CUstream), void **, void **)

#define THEIRS(type) type
#define OURS(type) our_##type
#define IS_THEIRS(name, ...)                                                                       \
    _Static_assert(__builtin_types_compatible_p(__typeof__(name), CUresult(__VA_ARGS__)), #name);
#define DEFINE(name, ...) typedef our_CUresult checked_##name(__VA_ARGS__);
#define IS_OURS(name, ...)                                                                         \
    _Static_assert(__builtin_types_compatible_p(checked_##name, int(__VA_ARGS__)), #name);
SIGNATURES(IS_THEIRS, THEIRS)
SIGNATURES(DEFINE, OURS)
STOW_CU_FUNCTIONS(IS_OURS)

#define TEXT(name) #name
#define ASSERT_NOT_RENAMED(name, ...) assert_string_equal(#name, TEXT(name));

TEST(each_symbol_is_the_version_that_the_toolkit_would_link) {
    STOW_CU_FUNCTIONS(ASSERT_NOT_RENAMED)
    assert_int_equal(STOW_CU_STREAM_PER_THREAD, (uintptr_t)CU_STREAM_PER_THREAD);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_symbol_is_the_version_that_the_toolkit_would_link)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#else

int main(void) { return EXIT_SKIPPED; }

#endif
