/* Loading CUDA's driver, and finding its devices. */
#include "device/backend/cuda.h"

#include <ctype.h>

#define SYMBOL(name, ...) {#name, &stow_cu.name},

enum { STUB_LIBRARY = 34, NO_DEVICE = 100, INVALID_DEVICE = 101 };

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

/* The stub is meant for linking. It hides the real driver, and cannot put its error into words. */
static stow_status initialise(void) {
    const int result = stow_cu.cuInit(0);
    if (result == STUB_LIBRARY)
        return STOW_FAIL(STOW_ERR_DEVICE, "libcuda.so.1 is the toolkit's stub (error 34), so its "
                                          "folder must come off LD_LIBRARY_PATH and the RPATH");
    stow_status status = stow_cu_verdict(result, "cuInit");
    /* The second is for a mask that names a device twice, and so hides all. */
    return result == NO_DEVICE || result == INVALID_DEVICE ? STOW_ERR_NOT_FOUND : status;
}

stow_status stow_cuda_discover(stow_device *devices, int *count) {
    static const stow_symbol symbols[] = {STOW_CU_FUNCTIONS(SYMBOL)};
    STOW_TRY(stow_driver_load("libcuda.so.1", symbols, sizeof symbols / sizeof *symbols,
                              &stow_cu.library));
    STOW_TRY(initialise());
    STOW_TRY(STOW_CU(cuDeviceGetCount, count));
    if (*count > STOW_MAX_DEVICES) *count = STOW_MAX_DEVICES;
    for (int i = 0; i < *count; i++) STOW_TRY(describe(&devices[i], i));
    return *count > 0 ? STOW_OK : STOW_FAIL(STOW_ERR_NOT_FOUND, "the driver shows no device");
}
