/* Datasets whose bytes rank 0 has no array for: they come from memory, a function or a file. */
#ifndef STOW_SHELF_IO_SOURCE_H
#define STOW_SHELF_IO_SOURCE_H

#include "shelf/io/io.h"

#include <stowage/pack.h>

/* Takes each byte of a dataset once. In order is fastest: otherwise they are read back to be
 * hashed.
 */
typedef struct stow_sink stow_sink;
stow_status stow_sink_write(stow_sink *sink, int64_t offset, const void *data, int64_t bytes);

/* The beginning of a larger struct, from malloc. */
typedef struct stow_source {
    stow_status (*write)(const struct stow_source *source, const stow_spec *spec, stow_sink *sink);
    void (*release)(struct stow_source *source); /* of what it holds; may be NULL */
} stow_source;

/* These give NULL if there is no memory. The source holds `pack`, which may be NULL. */
stow_source *stow_source_of_reader(stow_cell_reader *read, void *context);
stow_source *stow_source_of_view(const stow_view *view, const stow_pack *pack);
void stow_source_free(stow_source *source);

/* Writes the data and its checksums to a file that is laid out, and open for reading too. */
stow_status stow_source_write(const stow_source *source, const stow_io *io,
                              const stow_dataset *dataset, const stow_file *file);

#endif
