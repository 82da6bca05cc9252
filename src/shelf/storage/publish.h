/* Making a draft a generation. One rank does this. */
#ifndef STOW_SHELF_STORAGE_PUBLISH_H
#define STOW_SHELF_STORAGE_PUBLISH_H

#include "shelf/storage/listing.h"

typedef struct stow_draft {
    stow_file_id id;
    int64_t parent; /* 0 if it begins a line */
    bool is_pinned;
    bool exists; /* it was created, and has not left its name */
} stow_draft;

/* Refuses to go on if generation `number`, or a later one, exists. */
stow_status stow_check_unclaimed(const stow_directory *directory, int64_t number);

/* Publishes a durable draft, and durably so. It never replaces a file. */
stow_status stow_publish(const stow_directory *directory, stow_draft *draft);

/* Renames a member, but never over another. */
stow_status stow_member_rename(const stow_directory *directory, const char *from, const char *to);

/* Points latest.h5 at generation `number`, or removes it for 0. A real file of that name is moved
 * aside. */
void stow_point_at_latest(const stow_directory *directory, int64_t number);

#endif
