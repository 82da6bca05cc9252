/* Making a draft a generation. One rank does this. */
#ifndef STOW_SHELF_STORAGE_PUBLISH_H
#define STOW_SHELF_STORAGE_PUBLISH_H

#include "shelf/storage/directory.h"

/* Refuses to go on if generation `number`, or a later one, exists. */
stow_status stow_check_unclaimed(const stow_path *directory, int64_t number);

/* Publishes a durable draft, and durably so. It never replaces a file. `has_draft` becomes false
 * once the draft has left its name, even if that is then undone. */
stow_status stow_publish(const stow_path *directory, const stow_volume *draft, bool pinned,
                         bool *has_draft);

/* Points latest.h5 at generation `number`, or removes it for 0. Nothing depends on success. */
void stow_point_at_latest(const stow_path *directory, int64_t number);

/* Not yet durably. */
stow_status stow_set_pin(const stow_path *directory, int64_t number, bool pinned);

#endif
