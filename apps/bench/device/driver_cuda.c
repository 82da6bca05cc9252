#include "driver.h"

#include <stdlib.h>
#include <unistd.h>

#include "rivals_ptx.inc"

/* As the driver declares them, with handles and addresses as plain pointers. */
#define FUNCTIONS(X)                                                                               \
    X(cuCtxSetCurrent, void *)                                                                     \
    X(cuModuleLoadData, void **, const void *)                                                     \
    X(cuModuleGetFunction, void **, void *, const char *)                                          \
    X(cuModuleUnload, void *)                                                                      \
    X(cuLaunchKernel, void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,          \
      unsigned, void *, void **, void **)                                                          \
    X(cuMemcpyDtoDAsync_v2, void *, void *, size_t, void *)                                        \
    X(cuMemcpyDtoHAsync_v2, void *, void *, size_t, void *)                                        \
    X(cuStreamSynchronize, void *)

/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define DECLARE(name, ...) int (*name)(__VA_ARGS__);
#define FIND(name, ...)                                                                            \
    cu.name = (__typeof__(cu.name))stow_device_function(device, #name);                            \
    REQUIRE(cu.name);

static struct {
    void *stream, *module;
    int64_t memory_bytes;
    FUNCTIONS(DECLARE)
} cu;

static const char *open_driver(stow_device *device, void *queue) {
    FUNCTIONS(FIND)
    void *context = NULL;
    cu.stream = queue;
    cu.memory_bytes = stow_device_info_of(device)->memory_bytes;
    STOW_CHECK(stow_device_context(device, &context));
    REQUIRE(cu.cuCtxSetCurrent(context) == 0);
    REQUIRE(cu.cuModuleLoadData(&cu.module, program_texts[0]) == 0);
    return NULL;
}

static void close_driver(void) {
    REQUIRE(cu.cuModuleUnload(cu.module) == 0);
    REQUIRE(cu.cuCtxSetCurrent(NULL) == 0);
}

static bool is_gpu(void) { return true; }

/* An integrated GPU reports the host's memory as its own. */
static bool shares_host_memory(void) {
    const int64_t host_bytes = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    return llabs(cu.memory_bytes - host_bytes) < host_bytes / 100;
}

static void *find_kernel(const char *name) {
    void *kernel = NULL;
    REQUIRE(cu.cuModuleGetFunction(&kernel, cu.module, name) == 0);
    return kernel;
}

static void launch(void *kernel, int64_t groups, const cube *c, void *to, void *from) {
    void *arguments[] = {(void *)c, &to, &from};
    REQUIRE(cu.cuLaunchKernel(kernel, (unsigned)groups, 1, 1, CUBE_GROUP, 1, 1, 0, cu.stream,
                              arguments, NULL) == 0);
}

static void copy(void *to, void *from, size_t offset, size_t bytes) {
    REQUIRE(cu.cuMemcpyDtoDAsync_v2((char *)to + offset, (char *)from + offset, bytes, cu.stream) ==
            0);
}

static void download(void *to, void *from, size_t bytes) {
    REQUIRE(cu.cuMemcpyDtoHAsync_v2(to, from, bytes, cu.stream) == 0);
}

static void finish(void) { REQUIRE(cu.cuStreamSynchronize(cu.stream) == 0); }

const device_driver cuda_driver = {open_driver, close_driver, is_gpu, shares_host_memory,
                                   find_kernel, launch,       copy,   download,
                                   finish};
