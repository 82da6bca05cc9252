/* CUDA's peer access between devices, and its IPC between processes. */
#include "device/backend/cuda.h"

#include <string.h>

_Static_assert(sizeof(stow_cu_handle) == sizeof(stow_ipc_handle), "a handle is CUDA's");

static bool reach(stow_device *device, stow_device *other) {
    int can = 0;
    if (stow_cu.cuDeviceCanAccessPeer(&can, stow_cu_device(device), stow_cu_device(other)) || !can)
        return false;
    int result = stow_cu.cuCtxEnablePeerAccess(other->context, 0);
    return result == 0 || result == STOW_CU_PEER_ACCESS_ALREADY_ENABLED;
}

static stow_cu_handle as_cudas(const stow_ipc_handle *handle) {
    stow_cu_handle same;
    memcpy(&same, handle, sizeof same);
    return same;
}

static stow_status export_buffer(void *buffer, stow_ipc_handle *handle) {
    return STOW_CU(cuIpcGetMemHandle, (stow_cu_handle *)handle, (uintptr_t)buffer);
}

static stow_status import_buffer(const stow_ipc_handle *handle, void **buffer) {
    stow_cu_address address = 0;
    STOW_TRY(
        STOW_CU(cuIpcOpenMemHandle_v2, &address, as_cudas(handle), STOW_CU_IPC_LAZY_PEER_ACCESS));
    *buffer = stow_cu_pointer(address);
    return STOW_OK;
}

static void close_import(void *buffer) { stow_cu.cuIpcCloseMemHandle((uintptr_t)buffer); }

static stow_status export_event(void **event, stow_ipc_handle *handle) {
    if (!*event)
        STOW_TRY(STOW_CU(cuEventCreate, event,
                         STOW_CU_EVENT_DISABLE_TIMING | STOW_CU_EVENT_INTERPROCESS));
    return STOW_CU(cuIpcGetEventHandle, (stow_cu_handle *)handle, *event);
}

static stow_status import_event(const stow_ipc_handle *handle, void **event) {
    return STOW_CU(cuIpcOpenEventHandle, event, as_cudas(handle));
}

const stow_sharing stow_cuda_sharing = {reach,        export_buffer, import_buffer,
                                        close_import, export_event,  import_event};
