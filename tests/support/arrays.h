/* Random distributed arrays, and comparing them with a serial model that every rank holds. */
#ifndef TESTS_SUPPORT_ARRAYS_H
#define TESTS_SUPPORT_ARRAYS_H

#include "support/cells.h"
#include "support/crew.h"
#include "support/generate.h"

#include <stowage/array.h>

/* Usually small; now and then large, if the crew's messages are. */
int64_t random_cell_limit(const crew *c);

void choose_ghosts(stow_spec *spec);

/* Everything but the type is random. */
stow_spec random_spec(const crew *c, const stow_view *type, splay_tables *tables);
stow_array *random_array(const crew *c, const stow_view *type);

stow_array *create_array(stow_team *team, stow_spec spec);

/* On all ranks, for a spec that must be refused. */
stow_status create_refused(stow_spec spec);

stow_box box_of_rank(const stow_array *array, int rank);

/* The view's box and its ghosts; empty if the view is. */
stow_box box_with_ghosts(const stow_array *array, const stow_view *view);

/* Local. Sets this rank's cells from the model. */
void load_array(const stow_array *array, const stow_view *model);

enum { PAINT = 0xa5 }; /* every byte of a marked element */

/* Collective. Marks the margin of every tile, to see later what wrote there. */
void paint_margin(const crew *c, stow_array *array);
bool is_painted(const char *element, int64_t itemsize);

/* Collective. Checks the whole tile and its painted margin, without waiting for anyone first. */
void assert_array_holds(stow_array *array, const stow_view *model);

#endif
