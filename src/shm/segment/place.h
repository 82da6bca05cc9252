/* Where a segment is: the file stowage-UID-SPACE:NAME in a directory. */
#ifndef STOW_SHM_SEGMENT_PLACE_H
#define STOW_SHM_SEGMENT_PLACE_H

#include "core/base/list.h"
#include "core/os/system.h"

#include <stowage/shm.h>

enum { STOW_PARCEL_PREFIX_BYTES = 23 }; /* ".IDENTITY-SLOT-" */

typedef struct stow_place {
    char directory[PATH_MAX - NAME_MAX - 1]; /* absolute, so that a later chdir changes nothing */
    char space[STOW_MAX_SHM_SPACE + 1];
    char name[STOW_PARCEL_PREFIX_BYTES + STOW_MAX_SHM_NAME + 1];
} stow_place;

/* NULL becomes the defaults. */
const stow_shm_options *stow_shm_options_or_defaults(const stow_shm_options *options);

/* Checks the options too. The first leaves the name empty; the last generates one for NULL. */
stow_status stow_place_of_options(const stow_shm_options *options, stow_place *place);
stow_status stow_place_of_name(const char *name, const stow_shm_options *options,
                               stow_place *place);
stow_status stow_place_for_new(const char *name, const stow_shm_options *options,
                               stow_place *place);

/* Names it KIND-NUMBER. */
void stow_place_number(stow_place *place, const char *kind, uint64_t number);

stow_path stow_place_path(const stow_place *place);
uint64_t stow_place_hash(const stow_place *place);

/* A parcel is a second name for a pack, which keeps it alive while it waits in a channel. */
stow_place stow_parcel_place(const stow_place *channel, uint64_t identity, int64_t slot);

/* NULL if it is no parcel. */
const char *stow_parcel_channel(const stow_place *place);

typedef stow_status stow_place_visitor(void *context, const stow_place *place);

/* Visits this user's segments in the directory, by namespace and name. */
stow_status stow_places_visit(const stow_place *within, stow_place_visitor *visit, void *context);

#endif
