/* What the public calls on a shelf share. */
#ifndef STOW_SHELF_API_API_H
#define STOW_SHELF_API_API_H

#include "core/base/text.h"
#include "shelf/commit/commit.h"

/* Begins a collective one, which waits for a commit that is under way. */
#define STOW_SHELF_ENTER(shelf)                                                                    \
    STOW_NEED(shelf);                                                                              \
    STOW_SHELF_COLLECTIVE(shelf);                                                                  \
    STOW_TRY(stow_commit_wait(shelf))

/* Collective. Sets an attribute; `status` says whether its key and its value are valid. */
stow_status stow_shelf_put_attr(stow_shelf *shelf, const char *name, const stow_attr *attr,
                                stow_status status);

/* By its position, or by its key. */
#define STOW_BY_KEY INT64_MIN
stow_status stow_shelf_find_attr(const stow_shelf *shelf, const char *name, const char *key,
                                 int64_t position, stow_attribute **found);

/* Datasets that rank 0 has sources for. */
typedef struct stow_puts {
    stow_catalog catalog;
    STOW_LIST(stow_source *) sources; /* in the same order */
} stow_puts;

/* It takes over the attributes and the source, whatever the status. A NULL source has failed. */
stow_status stow_puts_add(stow_puts *puts, const char *name, const stow_spec *spec,
                          stow_attributes *attributes, stow_source *source);

typedef bool stow_name_test(const char *group, const char *name);

/* Collective; all or nothing. First agrees on `status`, and frees the puts. They take the place of
 * what has their names, and of the names that start with `group` and a slash and pass the test,
 * unless that is NULL. */
stow_status stow_shelf_put(stow_shelf *shelf, stow_puts *puts, const char *group,
                           stow_name_test *is_replaced, stow_status status);

#endif
