/* A libOpenCL.so.1 that passes everything on to the real loader, but lies about platforms and
 * devices. It depends on that loader, so dlsym() finds there whatever is not defined here.
 *
 *   OPENCL_SHIM_TYPE             What a platform's devices are, with commas between; the last goes
 *                                for the rest. Each is cpu, gpu, accelerator, emulator (oneAPI's,
 *                                of an FPGA), or broken (a GPU that tells only its type).
 *   OPENCL_SHIM_NO_FLOAT64=1     CL_DEVICE_DOUBLE_FP_CONFIG is 0.
 *   OPENCL_SHIM_SPOIL            A program that has this text is compiled with an #error.
 *   OPENCL_SHIM_PLATFORM_ERROR   There is another platform, ahead of the real ones, for which
 *                                clGetDeviceIDs() returns this number. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_DEVICES = 64 };

typedef struct role {
    const char *word;
    cl_device_type type;
    const char *name; /* NULL for the real one */
    bool is_broken;
} role;

static const role roles[] = {
    {"cpu", CL_DEVICE_TYPE_CPU, NULL, false},
    {"gpu", CL_DEVICE_TYPE_GPU, NULL, false},
    {"accelerator", CL_DEVICE_TYPE_ACCELERATOR, NULL, false},
    {"emulator", CL_DEVICE_TYPE_ACCELERATOR, "Intel(R) FPGA Emulation Device", false},
    {"broken", CL_DEVICE_TYPE_GPU, NULL, true}};

static struct {
    __typeof__(clGetPlatformIDs) *platforms;
    __typeof__(clGetDeviceIDs) *devices;
    __typeof__(clGetDeviceInfo) *info;
    __typeof__(clCreateProgramWithSource) *program;
} real;

static char extra_platform;

static void look_up(const char *name, void *slot) {
    void *address = dlsym(dlopen(LOADER_PATH, RTLD_NOW), name);
    memcpy(slot, &address, sizeof address);
}

__attribute__((constructor)) static void find_real_functions(void) {
    look_up("clGetPlatformIDs", &real.platforms);
    look_up("clGetDeviceIDs", &real.devices);
    look_up("clGetDeviceInfo", &real.info);
    look_up("clCreateProgramWithSource", &real.program);
}

/* NULL if it is unset or empty. */
static const char *setting(const char *name) {
    const char *text = getenv(name);
    return text && *text ? text : NULL;
}

static const role *role_at(const char *list, cl_uint position) {
    for (; position > 0 && strchr(list, ','); position--) list = strchr(list, ',') + 1;
    const size_t length = strcspn(list, ",");
    for (const role *r = roles; r < roles + sizeof roles / sizeof *roles; r++)
        if (strlen(r->word) == length && strncmp(r->word, list, length) == 0) return r;
    fprintf(stderr, "OpenCL shim: OPENCL_SHIM_TYPE has no type \"%.*s\"\n", (int)length, list);
    abort();
}

static cl_uint list_devices(cl_platform_id platform, cl_device_id ids[MOST_DEVICES]) {
    cl_uint count = 0;
    if (real.devices(platform, CL_DEVICE_TYPE_ALL, MOST_DEVICES, ids, &count) != CL_SUCCESS)
        return 0;
    return count < MOST_DEVICES ? count : MOST_DEVICES;
}

/* NULL if it plays none. */
static const role *role_of(cl_device_id device) {
    const char *list = setting("OPENCL_SHIM_TYPE");
    cl_platform_id platform = NULL;
    cl_device_id ids[MOST_DEVICES];
    if (!list || real.info(device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL) !=
                     CL_SUCCESS)
        return NULL;
    for (cl_uint i = 0, count = list_devices(platform, ids); i < count; i++)
        if (ids[i] == device) return role_at(list, i);
    return NULL;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
cl_int clGetPlatformIDs(cl_uint room, cl_platform_id *platforms, cl_uint *count) {
    if (!setting("OPENCL_SHIM_PLATFORM_ERROR")) return real.platforms(room, platforms, count);
    cl_uint others = 0;
    if (room > 0) platforms[0] = (cl_platform_id)&extra_platform;
    real.platforms(room > 1 ? room - 1 : 0, room > 1 ? platforms + 1 : NULL, &others);
    if (count) *count = others + 1;
    return CL_SUCCESS;
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint room,
                      cl_device_id *devices, cl_uint *count) {
    const char *list = setting("OPENCL_SHIM_TYPE"), *error = setting("OPENCL_SHIM_PLATFORM_ERROR");
    if (error && platform == (cl_platform_id)&extra_platform)
        return (cl_int)strtol(error, NULL, 10);
    if (!list || type == CL_DEVICE_TYPE_DEFAULT)
        return real.devices(platform, type, room, devices, count);
    cl_device_id ids[MOST_DEVICES];
    cl_uint found = 0;
    for (cl_uint i = 0, all = list_devices(platform, ids); i < all; i++) {
        if (!(role_at(list, i)->type & type)) continue;
        if (found < room) devices[found] = ids[i];
        found++;
    }
    if (count) *count = found;
    return found > 0 ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

static cl_int answer(const void *lie, size_t size, size_t room, void *value, size_t *bytes) {
    if (value && room < size) return CL_INVALID_VALUE;
    if (value) memcpy(value, lie, size);
    if (bytes) *bytes = size;
    return CL_SUCCESS;
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info what, size_t room, void *value,
                       size_t *bytes) {
    const role *r = role_of(device);
    if (r && what == CL_DEVICE_TYPE) return answer(&r->type, sizeof r->type, room, value, bytes);
    if (r && r->is_broken) return CL_OUT_OF_RESOURCES;
    if (r && r->name && what == CL_DEVICE_NAME)
        return answer(r->name, strlen(r->name) + 1, room, value, bytes);
    if (what == CL_DEVICE_DOUBLE_FP_CONFIG && setting("OPENCL_SHIM_NO_FLOAT64"))
        return answer(&(cl_device_fp_config){0}, sizeof(cl_device_fp_config), room, value, bytes);
    return real.info(device, what, room, value, bytes);
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **texts,
                                     const size_t *lengths, cl_int *result) {
    const char *mark = setting("OPENCL_SHIM_SPOIL"), *spoilt = "#error spoilt by the shim\n";
    if (mark && !lengths && strstr(texts[0], mark))
        return real.program(context, 1, &spoilt, NULL, result);
    return real.program(context, count, texts, lengths, result);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
