/* In place of the OpenCL back end, for a build that found no OpenCL headers. */
#include "device/backend/backend.h"

#ifndef STOW_HAVE_OPENCL

static stow_status absent(void) {
    return STOW_FAIL(STOW_ERR_NOT_FOUND, "Stowage was built without CL/cl.h");
}

static stow_status discover(stow_device *devices, int *count) {
    (void)devices, (void)count;
    return absent();
}

stow_status stow_opencl_adopt(void *context, void *native, stow_device *device) {
    (void)context, (void)native, (void)device;
    return absent();
}

stow_status stow_opencl_examine_queue(void *queue, void **context, void **native) {
    (void)queue, (void)context, (void)native;
    return absent();
}

const stow_operations stow_opencl = {.discover = discover};

#endif
