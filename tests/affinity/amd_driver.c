/* A libOpenCL.so.1 that only lists GPUs, as ROCm does: with no PCI domain. $AMD_BUSES has a digit
 * for each, which is its bus. The functions that do work are there, and fail. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { INVALID_VALUE = -30 };
enum { LARGEST_BUFFER = 0x1010, MEMORY = 0x101f, TOPOLOGY_AMD = 0x4037 };
enum { TOPOLOGY_BYTES = 24, TOPOLOGY_BUS_AT = 21 };

#pragma GCC visibility push(default)

int clGetPlatformIDs(unsigned room, void **platforms, unsigned *count);
int clGetDeviceIDs(void *platform, uint64_t type, unsigned room, char **ids, unsigned *count);
int clGetDeviceInfo(const char *id, unsigned what, size_t room, void *value, const size_t *bytes);

int clGetPlatformIDs(unsigned room, void **platforms, unsigned *count) {
    (void)room;
    *platforms = getenv("AMD_BUSES");
    *count = *platforms != NULL;
    return 0;
}

int clGetDeviceIDs(void *platform, uint64_t type, unsigned room, char **ids, unsigned *count) {
    (void)type;
    *count = 0;
    for (char *bus = platform; *bus && *count < room; bus++) ids[(*count)++] = bus;
    return 0;
}

int clGetDeviceInfo(const char *id, unsigned what, size_t room, void *value, const size_t *bytes) {
    (void)bytes;
    if (what == LARGEST_BUFFER || what == MEMORY) {
        *(uint64_t *)value = 1 << 30;
        return 0;
    }
    if (what != TOPOLOGY_AMD || room < TOPOLOGY_BYTES) return INVALID_VALUE;
    memset(value, 0, TOPOLOGY_BYTES);
    *(unsigned *)value = 1; /* PCIe */
    ((char *)value)[TOPOLOGY_BUS_AT] = (char)(*id - '0');
    return 0;
}

#define FAILS(name)                                                                                \
    int name(void);                                                                                \
    int name(void) { return INVALID_VALUE; }
FAILS(clCreateContext)
FAILS(clGetContextInfo)
FAILS(clRetainContext)
FAILS(clCreateBuffer)
FAILS(clGetMemObjectInfo)
FAILS(clReleaseMemObject)
FAILS(clCreateCommandQueue)
FAILS(clGetCommandQueueInfo)
FAILS(clReleaseCommandQueue)
FAILS(clFlush)
FAILS(clFinish)
FAILS(clEnqueueMapBuffer)
FAILS(clEnqueueUnmapMemObject)
FAILS(clEnqueueFillBuffer)
FAILS(clEnqueueReadBuffer)
FAILS(clEnqueueWriteBuffer)
FAILS(clEnqueueReadBufferRect)
FAILS(clEnqueueWriteBufferRect)
FAILS(clEnqueueMarkerWithWaitList)
FAILS(clEnqueueBarrierWithWaitList)
FAILS(clGetEventInfo)
FAILS(clWaitForEvents)
FAILS(clReleaseEvent)
FAILS(clCreateProgramWithSource)
FAILS(clBuildProgram)
FAILS(clGetProgramBuildInfo)
FAILS(clReleaseProgram)
FAILS(clCreateKernel)
FAILS(clSetKernelArg)
FAILS(clEnqueueNDRangeKernel)

#pragma GCC visibility pop
