/* Memory of the CUDA stand-in, to offer to calls that read and write on the host. */
#ifndef TESTS_DEVICE_POINTERS_FIXTURE_H
#define TESTS_DEVICE_POINTERS_FIXTURE_H

#include "support/check.h"

#include <stowage/stowage.h>

enum { LENGTH = 4 };

#define assert_turned_away(call, what)                                                             \
    assert_refused(call, STOW_ERR_ARGUMENT, what " lies in the memory of CUDA device", "pinned")

/* Both hold LENGTH int64s. The pinned ones are 0, 1, 2, ..., and so also serve as indices. */
typedef struct offer {
    stow_device *device;
    stow_device_array *owner;
    stow_pinned *pinning;
    int64_t *far, *pinned;
    stow_view far_view, pinned_view;
} offer;

offer make_offer(void);
void end_offer(offer *o);

/* Of int64s. */
stow_view view_of(void *data, int64_t length);

/* Element i of a view of one dimension must be step * (its global index). */
void assert_steps(stow_view view, int64_t step);

#endif
