/* A file that one commit after another overwrites. Fresh pages cost several times the copy, so it
 * keeps its own, and one in memory stays mapped. */
#ifndef STOW_LOCAL_RECYCLED_H
#define STOW_LOCAL_RECYCLED_H

#include "core/os/file.h"

typedef struct stow_recycled {
    stow_file file;
    int64_t capacity;
    char *mapping; /* or NULL */
} stow_recycled;

/* Makes it the file at `path`, with room set aside for `bytes`. `sharers` ranks of this host may be
 * doing the same. */
stow_status stow_recycled_prepare(stow_recycled *recycled, const char *path, int64_t bytes,
                                  int sharers);

/* Also extends the chain of hashes in `hash`, unless that is NULL. */
stow_status stow_recycled_put(const stow_recycled *recycled, int64_t offset, const void *data,
                              int64_t bytes, uint64_t *hash);

/* Points `data` at the bytes, which are read into `buffer` if they are not mapped. */
stow_status stow_recycled_get(const stow_recycled *recycled, int64_t offset, int64_t bytes,
                              char *buffer, const char **data);

void stow_recycled_close(stow_recycled *recycled);

/* The same chain, for data that is read in the same portions. */
uint64_t stow_extend_chain(uint64_t chain, const void *data, int64_t bytes);

#endif
