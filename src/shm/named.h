#ifndef STOW_SHM_NAMED_H
#define STOW_SHM_NAMED_H

#include "core/copy/form.h"
#include "shm/segment/segment.h"

#include <stowage/named.h>

/* The segment's table is the form. */
struct stow_named {
    stow_segment *segment;
    stow_view view;
};

#endif
