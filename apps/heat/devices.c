#include "devices.h"

#include "stencil.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

bool explain(trouble *why, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(why->text, sizeof why->text, format, arguments);
    va_end(arguments);
    return false;
}

static bool blame(const kernel *k, const char *verb, trouble *why) {
    const stow_device_info *info = stow_device_info_of(k->device);
    const trouble cause = *why;
    return explain(why, "cannot %s the kernel on device %d (%s): %s", verb, info->ordinal,
                   info->name, cause.text);
}

static const kernel_backend *backend_of(const kernel *k) {
#ifdef HEAT_HAVE_OPENCL
    if (stow_device_info_of(k->device)->backend == STOW_OPENCL) return &opencl_kernels;
#endif
    (void)k;
    return &cuda_kernels;
}

static stow_device_view tile_of(const stow_array *array, int position) {
    return stow_device_array_view(stow_array_device_tile(array, position));
}

bool build_kernels(kernels *all, const stow_array *u, trouble *why) {
    for (int i = 0; i < stow_array_device_tile_count(u); i++) {
        kernel k = {.device = tile_of(u, i).device};
        if (stow_device_context(k.device, &k.context) != STOW_OK)
            return explain(why, "%s", stow_error_message());
        k.queue = stow_queue_native(stow_array_queue(u, i));
        bool built = backend_of(&k)->build(&k, why);
        all->of_tile[all->count++] = k;
        if (!built) return blame(&k, "build", why);
    }
    return true;
}

void release_kernels(kernels *all) {
    for (int i = 0; i < all->count; i++) backend_of(&all->of_tile[i])->release(&all->of_tile[i]);
    all->count = 0;
}

bool initialise_on_devices(stow_array *u, trouble *why) {
    for (int i = 0; i < stow_array_device_tile_count(u); i++) {
        stow_view field = tile_of(u, i).cells;
        int64_t bytes = field.itemsize;
        for (int a = field.ndim - 1; a >= 0; a--) {
            field.strides[a] = bytes;
            bytes *= field.shape[a];
        }
        field.data = malloc((size_t)bytes);
        if (!field.data) return explain(why, "the host has no memory for a tile's first field");
        initialise(field, stow_array_spec(u)->shape);
        stow_status status = stow_device_array_set(stow_array_device_tile(u, i), &field, NULL);
        free(field.data);
        if (status != STOW_OK) return explain(why, "%s", stow_error_message());
    }
    return true;
}

static sweep sweep_of(stow_device_view u, stow_device_view next) {
    const stow_view *cells = &u.cells;
    const int64_t n = cells->ndim, size = cells->itemsize;
    int64_t rows = n > 1 ? cells->shape[n - 2] : 1, columns = cells->shape[n - 1];
    int64_t plane_stride = n > 2 ? cells->strides[n - 3] / size : 0;
    int64_t row_stride = n > 1 ? cells->strides[n - 2] / size : 0;
    return (sweep){
        u.buffer,
        next.buffer,
        {u.offset / size, stow_view_count(cells), rows, columns, plane_stride, row_stride, n}};
}

bool diffuse_on_devices(const kernels *all, const stow_array *u, stow_array *next, trouble *why) {
    for (int i = 0; i < all->count; i++) {
        const kernel *k = &all->of_tile[i];
        sweep s = sweep_of(tile_of(u, i), tile_of(next, i));
        if (!backend_of(k)->launch(k, &s, why)) return blame(k, "launch", why);
    }
    return true;
}
