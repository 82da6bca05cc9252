/* Getting at stored data without declaring or restoring it.
 *
 * Everything here is local and never calls MPI. It reads the generation that was last opened,
 * restored or committed, and does not fall back to another. While an asynchronous commit is under
 * way it gives STOW_ERR_STATE. */
#ifndef STOWAGE_STORED_H
#define STOWAGE_STORED_H

#include <stowage/shelf.h>

typedef struct stow_mapping stow_mapping;

typedef struct stow_map_options {
    bool copy_on_write; /* the view may be written; the shelf never sees that. Default: read-only */
    bool verify; /* read it all once, and refuse damage; the default unless the shelf is trusting */
    bool unverified; /* read nothing, so that the time does not depend on the size */
    int64_t reserved[7];
} stow_map_options;

/* Maps an array or a value. `options` may be NULL. The caller destroys the result, which outlives
 * the shelf and later commits. An I/O error under the view raises SIGBUS. */
STOW_CHECKED stow_status stow_shelf_map(const stow_shelf *shelf, const char *name,
                                        const stow_map_options *options, stow_mapping **out);

/* Thread-safe. The whole array, packed in its stored order. It lasts as long as the mapping. */
STOW_API stow_view stow_mapping_view(const stow_mapping *mapping);

STOW_API void stow_mapping_destroy(stow_mapping *mapping);

/* Reads the cells in `box`, or all if that is NULL, into a view of the stored dtype and the box's
 * shape, with any strides. The axes are those of the array as it was committed. It reads and
 * verifies only the blocks that the box touches. After a failure the view's contents are
 * unspecified. */
STOW_CHECKED stow_status stow_shelf_read(const stow_shelf *shelf, const char *name,
                                         const stow_box *box, const stow_view *to);

typedef struct stow_damage {
    const char *file;          /* the generation, or a file that it links */
    int64_t block;             /* counted from 0 within the array */
    int64_t first_byte, bytes; /* of the block, within the array */
    int64_t reserved[4];
} stow_damage;

typedef void stow_damage_visitor(void *context, const stow_damage *damage);

/* Reads all of an array or a value, and gives STOW_ERR_DAMAGED if any block fails its checksum.
 * `visit`, if not NULL, is called for each such block. */
STOW_CHECKED stow_status stow_shelf_verify(const stow_shelf *shelf, const char *name,
                                           stow_damage_visitor *visit, void *context);

/* Writes everything stored, verified, to one HDF5 file that links to no other. It replaces `path`
 * only once the new file is complete, and never replaces a file of the shelf. */
STOW_CHECKED stow_status stow_shelf_export(const stow_shelf *shelf, const char *path);

#endif
