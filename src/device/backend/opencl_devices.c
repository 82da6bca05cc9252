/* Loading OpenCL, and finding its devices. */
#include "device/backend/opencl.h"

#include <stdio.h>
#include <string.h>

#define SYMBOL(name) {#name, &stow_cl.name},
#define ASK(id, what, into)                                                                        \
    (stow_cl.clGetDeviceInfo(id, what, sizeof(into), &(into), NULL) == CL_SUCCESS)

/* From extensions, which older headers lack. */
enum {
    UUID_KHR = 0x106a,
    PCI_BUS_INFO_KHR = 0x410f,
    PCI_BUS_ID_NV = 0x4008,
    PCI_SLOT_ID_NV = 0x4009,
    PCI_DOMAIN_ID_NV = 0x400a,
    TOPOLOGY_AMD = 0x4037,
    TOPOLOGY_IS_PCIE_AMD = 1,
    PLATFORM_NOT_FOUND_KHR = -1001
};

enum { MOST_PLATFORMS = 32 };

/* The kinds of device, from the best. Only the best kind that a machine has is offered. */
typedef enum tier { ACCELERATORS, OTHER_DEVICES, EMULATORS } tier;

struct stow_cl stow_cl;

stow_status stow_cl_verdict(cl_int result, const char *function) {
    if (result == CL_SUCCESS) return STOW_OK;
    bool lacks_memory = result == CL_MEM_OBJECT_ALLOCATION_FAILURE ||
                        result == CL_OUT_OF_HOST_MEMORY || result == CL_INVALID_BUFFER_SIZE;
    return STOW_FAIL(lacks_memory ? STOW_ERR_MEMORY : STOW_ERR_DEVICE,
                     "%s failed with OpenCL error %d%s", function, result,
                     lacks_memory ? ", for want of memory" : "");
}

static stow_status load(void) {
    static const stow_symbol symbols[] = {STOW_CL_FUNCTIONS(SYMBOL)};
    return stow_driver_load("libOpenCL.so.1", symbols, sizeof symbols / sizeof *symbols,
                            &stow_cl.library);
}

/* Domain, bus, device and function. */
static bool ask_for_pci(cl_device_id id, cl_uint *parts, bool *lacks_domain) {
    struct {
        cl_uint type;
        unsigned char unused[17], bus, device, function;
    } amd;
    cl_uint khr[4], slot = 0;
    if (ASK(id, PCI_BUS_INFO_KHR, khr)) return memcpy(parts, khr, sizeof khr);
    if (ASK(id, TOPOLOGY_AMD, amd) && amd.type == TOPOLOGY_IS_PCIE_AMD) {
        *lacks_domain = true;
        return memcpy(parts, (cl_uint[]){0, amd.bus, amd.device, amd.function}, sizeof khr);
    }
    if (!ASK(id, PCI_BUS_ID_NV, parts[1]) || !ASK(id, PCI_SLOT_ID_NV, slot)) return false;
    *lacks_domain = !ASK(id, PCI_DOMAIN_ID_NV, parts[0]);
    if (*lacks_domain) parts[0] = 0;
    parts[2] = slot >> 3;
    parts[3] = slot & 7;
    return true;
}

static stow_status describe(cl_device_id id, stow_device *device) {
    stow_device_info *info = &device->info;
    cl_ulong memory = 0, largest = 0;
    cl_uint pci[4] = {0};
    unsigned char uuid[16] = {0};
    char name[1024] = "";
    STOW_TRY(STOW_CL(clGetDeviceInfo, id, CL_DEVICE_GLOBAL_MEM_SIZE, sizeof memory, &memory, NULL));
    STOW_TRY(
        STOW_CL(clGetDeviceInfo, id, CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof largest, &largest, NULL));
    *info = (stow_device_info){.memory_bytes = (int64_t)memory, .native = id};
    if (ASK(id, CL_DEVICE_NAME, name)) snprintf(info->name, sizeof info->name, "%.127s", name);
    if (ASK(id, UUID_KHR, uuid)) stow_uuid_text(uuid, info->uuid);
    device->lacks_pci_domain = false;
    if (ask_for_pci(id, pci, &device->lacks_pci_domain))
        snprintf(info->pci, sizeof info->pci, "%04x:%02x:%02x.%x", pci[0], pci[1] & 0xff,
                 pci[2] & 0x1f, pci[3] & 7);
    device->largest_buffer = (int64_t)largest;
    device->largest_pitch = INT32_MAX; /* OpenCL names no limit, but GPUs have one */
    return STOW_OK;
}

/* Two platforms may drive one card. */
static bool is_among(const stow_device *device, const stow_device *others, int count) {
    for (int i = 0; i < count; i++)
        if (*device->info.pci && strcmp(device->info.pci, others[i].info.pci) == 0) return true;
    return false;
}

/* oneAPI's FPGA emulator runs on the CPUs, and has an accelerator's type. */
static bool is_emulator(const stow_device *device) {
    return strstr(device->info.name, "FPGA Emulation");
}

/* A platform that fails adds none. */
static stow_status add_devices(cl_platform_id platform, tier wanted, stow_device *devices,
                               int *count) {
    const cl_device_type type = wanted == ACCELERATORS
                                    ? CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_ACCELERATOR
                                    : CL_DEVICE_TYPE_ALL;
    cl_device_id ids[STOW_MAX_DEVICES];
    cl_uint found = 0;
    const cl_int result = stow_cl.clGetDeviceIDs(platform, type, STOW_MAX_DEVICES, ids, &found);
    if (result == CL_DEVICE_NOT_FOUND || result == CL_INVALID_DEVICE_TYPE) return STOW_OK;
    STOW_TRY(stow_cl_verdict(result, "clGetDeviceIDs"));
    int total = *count;
    for (cl_uint i = 0; i < found && i < STOW_MAX_DEVICES && total < STOW_MAX_DEVICES; i++) {
        stow_device *device = &devices[total];
        STOW_TRY(describe(ids[i], device));
        device->runs_on_cpus = wanted != ACCELERATORS;
        total += is_emulator(device) == (wanted == EMULATORS) && !is_among(device, devices, *count);
    }
    *count = total;
    return STOW_OK;
}

/* A platform that fails may be the one with the GPUs, so no worse kind takes their place. */
static stow_status add_tier(const cl_platform_id *platforms, int platform_count, tier wanted,
                            stow_device *devices, int *count) {
    stow_status failure = STOW_OK;
    for (int p = 0; p < platform_count; p++) {
        stow_status status = add_devices(platforms[p], wanted, devices, count);
        if (status != STOW_OK) failure = stow_explain(status, "platform %d", p);
    }
    return *count > 0 ? STOW_OK : failure;
}

stow_status stow_opencl_discover(stow_device *devices, int *count) {
    STOW_TRY(load());
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint found = 0;
    const cl_int result = stow_cl.clGetPlatformIDs(MOST_PLATFORMS, platforms, &found);
    if (result == PLATFORM_NOT_FOUND_KHR || (result == CL_SUCCESS && found == 0))
        return STOW_FAIL(STOW_ERR_NOT_FOUND, "no platform is installed");
    STOW_TRY(stow_cl_verdict(result, "clGetPlatformIDs"));
    if (found > MOST_PLATFORMS) found = MOST_PLATFORMS;
    for (tier each = ACCELERATORS; each <= EMULATORS && *count == 0; each++)
        STOW_TRY(add_tier(platforms, (int)found, each, devices, count));
    return *count > 0 ? STOW_OK : STOW_FAIL(STOW_ERR_NOT_FOUND, "no platform has a device");
}

stow_status stow_opencl_adopt(void *context, void *native, stow_device *device) {
    STOW_TRY(load());
    cl_device_id members[STOW_MAX_DEVICES];
    size_t bytes = 0;
    STOW_TRY(
        STOW_CL(clGetContextInfo, context, CL_CONTEXT_DEVICES, sizeof members, members, &bytes));
    bool is_member = false;
    for (size_t i = 0; i < bytes / sizeof(cl_device_id); i++) is_member |= members[i] == native;
    if (!is_member) return STOW_FAIL(STOW_ERR_ARGUMENT, "the device is not one of the context's");
    STOW_TRY(describe(native, device));
    device->context = context;
    return STOW_CL(clRetainContext, context);
}

stow_status stow_opencl_examine_queue(void *queue, void **context, void **native) {
    STOW_TRY(load());
    STOW_TRY(
        STOW_CL(clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT, sizeof *context, context, NULL));
    return STOW_CL(clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE, sizeof *native, native, NULL);
}
