/* Choosing the current generation, and loading from it. */
#ifndef STOW_SHELF_RESTORE_RESTORE_H
#define STOW_SHELF_RESTORE_RESTORE_H

#include "shelf/run/shelf.h"

/* A generation whose metadata has been read. */
typedef struct stow_opened {
    stow_catalog catalog;
    stow_file held; /* on rank 0 of a reader */
} stow_opened;

void stow_opened_free(stow_opened *opened);

/* Collective. Opens the generation that the options ask for, or else the newest of the last
 * commit's line whose metadata is intact; none if the shelf is empty. */
stow_status stow_open_wanted(stow_shelf *shelf, stow_opened *opened);

/* Collective. The same once the current one has turned out damaged, as the message says. */
stow_status stow_open_older(stow_shelf *shelf, stow_opened *opened);

/* Collective. Makes it current, and gives the one that was. This run's changes stay. */
stow_status stow_swap_generation(stow_shelf *shelf, stow_opened *opened);

/* Collective. Loads the declared names that are not current yet, or just `only`, all from one
 * generation. */
stow_status stow_restore(stow_shelf *shelf, stow_entry *only);

/* Collective. Falls back now, if need be, from a generation that an earlier run could not leave. */
stow_status stow_verify_if_suspect(stow_shelf *shelf);

/* For a name that is about to be declared. A lazy shelf finds damage in its metadata only now, and
 * falls back as opening would have. */
stow_status stow_restore_description(stow_shelf *shelf, const char *name);

#endif
