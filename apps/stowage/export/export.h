/* The formats that the command itself writes. */
#ifndef COMMAND_EXPORT_H
#define COMMAND_EXPORT_H

#include "arguments/place.h"
#include "cells/item.h"
#include "cells/selection.h"

bool export_npy(const item *it, const selection *cells, const char *path);

/* The series ends at the generation named, or at the newest that can be read. */
bool export_xdmf(place *where, const char *path);

#endif
