#include "rig.h"

#include <stdio.h>
#include <stdlib.h>

/* At once: two for each of two contenders, and a little more. */
enum { MOST_CUBES = 5 };

static const char *device_name;

static const char *name_device(void) { return device_name; }

const library device_library = {.version = name_device};

/* The first of those that the rank would be dealt, so that STOW_DEVICES counts. */
static stow_status find_device(stow_device **device) {
    stow_team *team = NULL;
    STOW_CHECK(stow_team_create(MPI_COMM_SELF, NULL, &team));
    const stow_status status = stow_team_choose_devices(team, NULL);
    if (status == STOW_OK) *device = stow_team_devices(team)->devices[0];
    stow_team_destroy(team);
    return status;
}

static stow_team *team_on(const stow_device *device) {
    label list;
    snprintf(list.text, sizeof list.text, "%d", stow_device_info_of(device)->ordinal);
    stow_team *team = NULL;
    STOW_CHECK(stow_team_create(MPI_COMM_SELF, NULL, &team));
    STOW_CHECK(stow_team_choose_devices(team, &(stow_affinity_options){.devices = list.text}));
    return team;
}

static const device_driver *driver_of(const stow_device *device) {
#ifdef HAVE_OPENCL
    if (stow_device_info_of(device)->backend == STOW_OPENCL) return &opencl_driver;
#endif
    (void)device;
    return &cuda_driver;
}

/* A rival for CUDA is none on OpenCL, but on CUDA it is missing if it cannot run. */
static void fit_case(bench_case *c, const work *w) {
    if (c->last_rival_needs_cuda && w->rig->driver != &cuda_driver)
        c->rivals[rival_count(c) - 1] = (rival){0};
    for (rival *r = c->rivals; r < c->rivals + rival_count(c); r++) {
        const char *why = r->contender && r->contender->obstacle ? r->contender->obstacle(w) : NULL;
        if (!why) continue;
        fprintf(stderr, "stowage-bench: %s: leaving out %s: %s\n", c->name, r->name, why);
        r->contender = NULL;
    }
    if (c->target_needs_gpu && !w->rig->driver->is_gpu()) c->target = 0;
}

const char *rig_open(bench_case *c, work *w) {
    const int64_t side = w->shape[0] + 2, bytes = side * side * side * (int64_t)sizeof(double);
    rig r = {0};
    stow_queue *queue = NULL;
    if (find_device(&r.device) != STOW_OK || stow_device_queue(r.device, &queue) != STOW_OK)
        return stow_error_message();
    if (stow_device_info_of(r.device)->memory_bytes < MOST_CUBES * bytes)
        return "the device has too little memory";
    r.queue = stow_queue_native(queue);
    r.driver = driver_of(r.device);
    const char *obstacle = r.driver->open(r.device, r.queue);
    if (obstacle) return obstacle;
    device_name = stow_device_info_of(r.device)->name;
    r.staging = allocate((size_t)bytes);
    w->rig = allocate(sizeof r);
    *w->rig = r;
    w->team = team_on(r.device);
    fit_case(c, w);
    return NULL;
}

void rig_close(work *w) {
    STOW_CHECK(stow_team_finish(w->team));
    w->rig->driver->close();
    stow_team_destroy(w->team);
    free(w->rig->staging);
    free(w->rig);
}

int64_t rig_groups(const work *w, int64_t lines) {
    return w->rig->driver->is_gpu() ? lines * w->shape[0] / CUBE_GROUP : lines;
}
