/* Streaming an entry's feed into a draft. */
#ifndef STOW_SHELF_IMPORT_POUR_H
#define STOW_SHELF_IMPORT_POUR_H

#include "shelf/shelf.h"

/* Writes the item's data and its checksums to a file that is laid out, and open for reading too. */
stow_status stow_pour(const stow_shelf *shelf, const stow_item *item, const stow_file *file);

#endif
