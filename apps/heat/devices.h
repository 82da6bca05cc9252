/* stencil.h for arrays on devices. These calls are local: one rank may fail alone. */
#ifndef HEAT_DEVICES_H
#define HEAT_DEVICES_H

#include "kernel.h"

/* One for each of the rank's tiles. */
typedef struct kernels {
    int count;
    kernel of_tile[STOW_MAX_DEVICES];
} kernels;

/* They serve every array like `u`. Release them, even after a failure, once those arrays are
 * destroyed, which waits for the devices. */
bool build_kernels(kernels *all, const stow_array *u, trouble *why);
void release_kernels(kernels *all);

bool initialise_on_devices(stow_array *u, trouble *why);

/* It does not wait: the library's calls come after the work on the devices' own queues. */
bool diffuse_on_devices(const kernels *all, const stow_array *u, stow_array *next, trouble *why);

#endif
