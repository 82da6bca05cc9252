/* Which members a shelf's directory has. */
#ifndef STOW_SHELF_STORAGE_LISTING_H
#define STOW_SHELF_STORAGE_LISTING_H

#include "shelf/storage/directory.h"

/* Each list ascends. */
typedef struct stow_listing {
    stow_numbers generations, pins;
    stow_marks marks;
    int64_t latest;      /* as stow_latest_number() */
    bool latest_is_file; /* as after a copy that follows links */
} stow_listing;

/* These two fill an empty result, which the caller frees whatever the status. */
stow_status stow_list(const stow_directory *directory, stow_listing *listing);
stow_status stow_list_linked(const stow_directory *directory, stow_file_ids *ids);
void stow_listing_free(stow_listing *listing);

static inline int64_t stow_last_number(const stow_numbers *numbers) {
    return numbers->count > 0 ? numbers->items[numbers->count - 1] : 0;
}

/* The highest generation, or 0. */
stow_status stow_find_newest(const stow_directory *directory, int64_t *number);

/* Calls `visit` with each name in a directory of the shelf. */
typedef stow_status stow_member_visitor(void *context, const char *name);
stow_status stow_visit_members(const stow_directory *directory, const char *folder,
                               stow_member_visitor *visit, void *context);

/* True if writing to `path` could replace a file that the shelf relies on. */
bool stow_directory_owns(const stow_directory *directory, const char *path);

#endif
