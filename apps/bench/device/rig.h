/* The one device of a `device-` case, as rank 0 holds it while the case runs. */
#ifndef BENCH_DEVICE_RIG_H
#define BENCH_DEVICE_RIG_H

#include "cases.h"
#include "driver.h"

typedef struct rig {
    stow_device *device;
    void *queue; /* the native one, of all the arrays */
    const device_driver *driver;
    double *staging; /* on the host: room for the cube with its ghosts */
} rig;

/* Local. Gives the work a rig and a team on its device, and drops from the case what does not fit
 * the device. Gives NULL, or why it cannot run, and then there is nothing to close. */
const char *rig_open(bench_case *c, work *w);
void rig_close(work *w);

/* The groups that cover so many lines of the cube's edge. */
int64_t rig_groups(const work *w, int64_t lines);

/* Its version is the device's name. */
extern const library device_library;

#endif
