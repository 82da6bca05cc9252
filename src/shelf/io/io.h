/* What every reading and writing of a shelf's data needs. */
#ifndef STOW_SHELF_IO_IO_H
#define STOW_SHELF_IO_IO_H

#include "shelf/format/checksums.h"
#include "shelf/storage/directory.h"
#include "team/agree.h"

typedef struct stow_io {
    stow_team *team;
    stow_directory directory;
    stow_shelf_options options;
    /* On rank 0 of a reader: the current generation's file, which this keeps from being pruned. */
    stow_file held;
    stow_file_id held_id;
} stow_io;

/* Opens a member that rank 0 is known to have seen. */
stow_status stow_io_open(const stow_io *io, const char *name, int flags, stow_file *file);

/* Tells the caller's hook of progress. */
void stow_io_advance(const stow_io *io, int64_t bytes);

/* Collective. The free bytes on the disk. */
int64_t stow_io_room(const stow_io *io);

/* Whether a commit reads so much again each time, before it returns. */
bool stow_io_rereads(const stow_io *io, int64_t names, int64_t bytes);

/* Collective; first agrees on `status`. Gives rank 0's catalog to the others, whose are empty. */
stow_status stow_share_catalog(const stow_team *team, stow_catalog *catalog, stow_status status);

#endif
