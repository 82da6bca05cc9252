/* Finding devices. */
#include "device/device.h"

#include "core/base/settings.h"
#include "core/base/text.h"
#include "device/affinity/machine.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* What a back end had to say when it was first asked. */
typedef struct census {
    const char *name, *way_round; /* for when it is broken */
    const stow_operations *ops;
    bool is_taken, is_broken;
    int count;
    stow_device *devices;
    stow_text why_none;
} census;

static census censuses[] = {
    [STOW_CUDA] = {.name = "CUDA",
                   .way_round = "STOW_BACKEND=opencl runs without it",
                   .ops = &stow_cuda},
    [STOW_OPENCL] = {.name = "OpenCL",
                     .way_round = "OCL_ICD_VENDORS can name a platform that works",
                     .ops = &stow_opencl}};
static STOW_LIST(stow_device *) adopted;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void complete(stow_device *device, stow_backend backend, int ordinal) {
    device->ops = censuses[backend].ops;
    device->info.backend = backend;
    device->info.ordinal = ordinal;
    snprintf(device->info.name, sizeof device->info.name, "%.127s",
             stow_printable(device->info.name).text);
    if (device->lacks_pci_domain) stow_find_pci_domain(&device->info);
    pthread_mutex_init(&device->mutex, NULL);
    pthread_mutex_init(&device->queues_mutex, NULL);
}

static const census *take_census(stow_backend backend) {
    census *c = &censuses[backend];
    pthread_mutex_lock(&mutex);
    if (!c->is_taken) {
        c->devices = calloc(STOW_MAX_DEVICES, sizeof *c->devices);
        stow_status status =
            c->devices ? c->ops->discover(c->devices, &c->count) : STOW_NO_MEMORY();
        if (status != STOW_OK) {
            c->count = 0;
            c->is_broken = status != STOW_ERR_NOT_FOUND;
            c->why_none = stow_printable(stow_error_message());
        }
        for (int i = 0; i < c->count; i++) complete(&c->devices[i], backend, i);
    }
    c->is_taken = true;
    pthread_mutex_unlock(&mutex);
    return c;
}

static stow_status resolve_backend(stow_backend *backend) {
    if ((unsigned)*backend > STOW_OPENCL)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "%d is not a back end", (int)*backend);
    int named = -1;
    if (*backend == STOW_ANY_BACKEND)
        STOW_TRY(stow_read_choice("STOW_BACKEND", "cuda|opencl", &named));
    if (named >= 0) *backend = named == 0 ? STOW_CUDA : STOW_OPENCL;
    return STOW_OK;
}

/* CUDA's driver says that there is no device also when a mask or a control group hides them all,
 * and when its kernel module is not loaded. */
static bool are_cuda_gpus_hidden(void) { return stow_cuda.library() && stow_has_nvidia_gpu(); }

static stow_status refuse_cpus(void) {
    const char *mask = getenv("CUDA_VISIBLE_DEVICES");
    return STOW_FAIL(
        STOW_ERR_NOT_FOUND,
        "host %s has NVIDIA GPUs, but CUDA shows no device; check CUDA_VISIBLE_DEVICES "
        "(%s), the job's GPUs and nvidia-smi. STOW_BACKEND=opencl runs on the CPUs",
        stow_host_text().text,
        !mask   ? "unset"
        : *mask ? stow_printable(mask).text
                : "empty");
}

stow_status stow_devices_find(stow_backend backend, stow_device_list *found) {
    STOW_NEED(found);
    *found = (stow_device_list){0};
    STOW_TRY(resolve_backend(&backend));
    char reasons[STOW_MESSAGE_BYTES / 2] = "";
    for (stow_backend each = STOW_CUDA; each <= STOW_OPENCL; each++) {
        if (backend != STOW_ANY_BACKEND && backend != each) continue;
        const census *c = take_census(each);
        if (c->is_broken)
            return STOW_FAIL(STOW_ERR_DEVICE, "the %s driver on host %s does not work: %s; %s",
                             c->name, stow_host_text().text, c->why_none.text, c->way_round);
        if (backend != each && c->count > 0 && c->devices->runs_on_cpus && are_cuda_gpus_hidden())
            return refuse_cpus();
        for (; found->count < c->count; found->count++)
            found->devices[found->count] = &c->devices[found->count];
        if (found->count > 0) return STOW_OK;
        size_t used = strlen(reasons);
        snprintf(reasons + used, sizeof reasons - used, "; %s: %s", c->name, c->why_none.text);
    }
    return STOW_FAIL(STOW_ERR_NOT_FOUND, "there is no device on host %s%s", stow_host_text().text,
                     reasons);
}

static stow_status adopt(void *context, void *native, stow_device **out) {
    for (int64_t i = 0; i < adopted.count; i++) {
        *out = adopted.items[i];
        if ((*out)->context == context && (*out)->info.native == native) return STOW_OK;
    }
    *out = STOW_RESERVE(&adopted, adopted.count + 1) ? calloc(1, sizeof **out) : NULL;
    stow_status status = *out ? stow_opencl_adopt(context, native, *out) : STOW_NO_MEMORY();
    if (status == STOW_OK) {
        complete(*out, STOW_OPENCL, -1);
        adopted.items[adopted.count++] = *out;
    } else {
        free(*out);
        *out = NULL;
    }
    return status;
}

stow_status stow_device_adopt_opencl(void *context, void *native_device, stow_device **out) {
    STOW_CLEAR_OUT(out);
    STOW_NEED(context);
    STOW_NEED(native_device);
    pthread_mutex_lock(&mutex);
    stow_status status = adopt(context, native_device, out);
    pthread_mutex_unlock(&mutex);
    return stow_explain(status, "cannot adopt the OpenCL context");
}

const stow_device_info *stow_device_info_of(const stow_device *device) {
    return device ? &device->info : NULL;
}

stow_driver_function *stow_device_function(const stow_device *device, const char *name) {
    void *address = device && name ? dlsym(device->ops->library(), name) : NULL;
    stow_driver_function *function = NULL;
    memcpy(&function, &address, sizeof function);
    return function;
}

stow_text stow_device_text(const stow_device *device) {
    const stow_device_info *info = &device->info;
    stow_text out;
    if (info->ordinal < 0)
        snprintf(out.text, sizeof out.text, "the adopted device (%s)", info->name);
    else
        snprintf(out.text, sizeof out.text, "%s device %d (%s)", censuses[info->backend].name,
                 info->ordinal, info->name);
    return out;
}
