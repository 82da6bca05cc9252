/* Entries that rank 0 fills at the next commit, from a file or from memory. */
#ifndef STOW_SHELF_IMPORT_FEED_H
#define STOW_SHELF_IMPORT_FEED_H

#include "shelf/shelf.h"

typedef bool stow_entry_test(const void *context, const stow_entry *entry);

/* Collective; all or nothing. Moves in the entries of rank 0's `found`, each with its feed, in
 * place of those with the same names and of any that `is_replaced`, which may be NULL. */
stow_status stow_shelf_feed(stow_shelf *shelf, stow_catalog *found, stow_entry_test *is_replaced,
                            const void *context);

#endif
