/* Letting processes outside the job look at a distributed array. viewer.h is their side. */
#ifndef STOWAGE_PUBLISH_H
#define STOWAGE_PUBLISH_H

#include <stowage/array.h>
#include <stowage/shm.h>

typedef struct stow_publisher stow_publisher;

/* Collective. Publishes the array under `name` on each of its hosts, in a segment of a few KiB. Of
 * the options only the directory and the namespace count. The name follows the handle through a
 * swap. A ragged array cannot be published. The caller destroys the result. */
STOW_CHECKED stow_status stow_publisher_create(stow_array *array, const char *name,
                                               const stow_shm_options *options,
                                               stow_publisher **out);

/* Collective, but without global access it waits for nobody. Says that the rank's own cells are now
 * those of `step`, and copies them if a viewer has asked for that. Nothing that a viewer does can
 * make it fail. */
STOW_CHECKED stow_status stow_publisher_offer(stow_publisher *publisher, int64_t step);

/* Collective, but waits for nobody. */
STOW_API void stow_publisher_destroy(stow_publisher *publisher);

#endif
