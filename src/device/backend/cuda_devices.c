/* Loading CUDA's driver, and finding its devices. */
#include "device/backend/cuda.h"

#include <ctype.h>

#define SYMBOL(name, ...) {#name, &stow_cu.name},

struct stow_cu stow_cu;

stow_status stow_cu_verdict(int result, const char *function) {
    if (result == 0) return STOW_OK;
    const char *text = NULL;
    stow_cu.cuGetErrorString(result, &text);
    return STOW_FAIL(result == STOW_CU_OUT_OF_MEMORY ? STOW_ERR_MEMORY : STOW_ERR_DEVICE,
                     "%s failed: %s (error %d)", function, text ? text : "unknown error", result);
}

static stow_status describe(stow_device *device, int ordinal) {
    stow_device_info *info = &device->info;
    int handle = 0, pitch = 0;
    size_t bytes = 0;
    unsigned char uuid[16] = {0};
    STOW_TRY(STOW_CU(cuDeviceGet, &handle, ordinal));
    STOW_TRY(STOW_CU(cuDeviceGetName, info->name, sizeof info->name - 1, handle));
    STOW_TRY(STOW_CU(cuDeviceTotalMem_v2, &bytes, handle));
    STOW_TRY(STOW_CU(cuDeviceGetAttribute, &pitch, STOW_CU_ATTRIBUTE_MAX_PITCH, handle));
    if (stow_cu.cuDeviceGetPCIBusId(info->pci, sizeof info->pci - 1, handle) != 0)
        *info->pci = '\0';
    for (char *at = info->pci; *at; at++) *at = (char)tolower((unsigned char)*at);
    if (stow_cu.cuDeviceGetUuid_v2(uuid, handle) == 0) stow_uuid_text(uuid, info->uuid);
    info->native = stow_cu_pointer((stow_cu_address)handle);
    info->memory_bytes = device->largest_buffer = (int64_t)bytes;
    device->largest_pitch = pitch;
    return STOW_OK;
}

stow_status stow_cuda_discover(stow_device *devices, int *count) {
    static const stow_symbol symbols[] = {STOW_CU_FUNCTIONS(SYMBOL)};
    STOW_TRY(stow_driver_load("libcuda.so.1", symbols, sizeof symbols / sizeof *symbols,
                              &stow_cu.library));
    STOW_TRY(STOW_CU(cuInit, 0));
    STOW_TRY(STOW_CU(cuDeviceGetCount, count));
    if (*count > STOW_MAX_DEVICES) *count = STOW_MAX_DEVICES;
    for (int i = 0; i < *count; i++) STOW_TRY(describe(&devices[i], i));
    return *count > 0 ? STOW_OK : STOW_FAIL(STOW_ERR_NOT_FOUND, "the driver shows no device");
}
