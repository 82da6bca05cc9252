/* The streams and the buffers that a program on a GPU has of its own: see own.f90. */
#include "cuda_stand_in/stand_in.h"

#include <stowage/device_array.h>

void *own_stream(int ordinal);
void *own_buffer(int ordinal, int64_t bytes);
void own_move(int ordinal, void *stream, void *buffer, int64_t offset, double *host, int64_t count,
              bool is_upload);
int64_t own_waits(void);
void own_free_all(void);

enum { MOST = 32 };

static stow_queue *queues[MOST];
static stow_device_array *buffers[MOST];
static int queue_count, buffer_count;

static stow_device *device_at(int ordinal) {
    stow_device_list found;
    STOW_CHECK(stow_devices_find(STOW_ANY_BACKEND, &found));
    return found.devices[ordinal];
}

void *own_stream(int ordinal) {
    stow_queue **queue = &queues[queue_count++];
    STOW_CHECK(stow_queue_create(device_at(ordinal), queue));
    return stow_queue_native(*queue);
}

void *own_buffer(int ordinal, int64_t bytes) {
    const stow_form form = {.dtype = STOW_U8, .ndim = 1, .shape = {bytes}};
    stow_device_array **buffer = &buffers[buffer_count++];
    STOW_CHECK(stow_device_array_create(device_at(ordinal), &form, NULL, NULL, buffer));
    return stow_device_array_view(*buffer).buffer;
}

void own_move(int ordinal, void *stream, void *buffer, int64_t offset, double *host, int64_t count,
              bool is_upload) {
    stow_device *device = device_at(ordinal);
    const stow_form form = {.dtype = STOW_F64, .ndim = 1, .shape = {count}};
    const stow_device_options options = {.offset = offset};
    stow_view view;
    stow_queue *queue = NULL;
    stow_device_array *cells = NULL;
    STOW_CHECK(stow_view_wrap(host, STOW_F64, 0, 1, &count, STOW_ROW_MAJOR, &view));
    STOW_CHECK(stow_queue_wrap(device, stream, &queue));
    STOW_CHECK(stow_device_array_wrap(device, buffer, 0, &form, &options, &cells));
    STOW_CHECK(is_upload ? stow_device_array_set(cells, &view, queue)
                         : stow_device_array_get(cells, &view, queue));
    stow_queue_destroy(queue);
    stow_device_array_destroy(cells);
}

int64_t own_waits(void) {
    __typeof__(stand_in_take_counts) *take = STAND_IN(device_at(0), stand_in_take_counts);
    return take ? take().waits : 0;
}

void own_free_all(void) {
    while (buffer_count > 0) stow_device_array_destroy(buffers[--buffer_count]);
    while (queue_count > 0) stow_queue_destroy(queues[--queue_count]);
}
