/* The work's cube on the rig's device. Rivals get their memory from Stowage too, so that it has the
 * same layout, but they use only the buffer. */
#ifndef BENCH_DEVICE_FIELD_H
#define BENCH_DEVICE_FIELD_H

#include "rig.h"

typedef struct field {
    const work *work;
    stow_array *array; /* the caller destroys it */
    void *buffer;
    cube cube;
    stow_view staged; /* the cells in the rig's staging memory, which all fields share */
} field;

/* With periodic ghosts of width 1, or else packed. */
field field_create(const work *w, bool has_ghosts);

/* Gives the cells what `fill` makes, or else spoils them. It spoils the ghosts. */
void field_load(const field *f, void (*fill)(const work *w, stow_view cells));

/* The cells, with the ghosts around them, until the next load or fetch of any field. */
stow_view field_fetch(const field *f);

#endif
