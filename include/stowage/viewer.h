/* Looking into a running simulation from another process on one of its nodes. publish.h is the
 * simulation's side, and shm.h has the rules for names and failures. One thread at a time may use a
 * viewer. */
#ifndef STOWAGE_VIEWER_H
#define STOWAGE_VIEWER_H

#include <stowage/shm.h>

#define STOW_MAX_VIEWERS 8 /* of one array on one node, at a time */

typedef struct stow_viewer stow_viewer;

/* Reserves shared memory for one copy of the node's cells. */
STOW_CHECKED stow_status stow_viewer_attach(const char *name, const stow_shm_options *options,
                                            stow_viewer **out);

STOW_API void stow_viewer_close(stow_viewer *viewer);

/* The whole array's dtype, shape and order. It belongs to the viewer. */
STOW_API const stow_form *stow_viewer_form(const stow_viewer *viewer);

/* Asks the node's ranks to copy their cells, all at the same one of their coming steps, and waits
 * for that. `step` may be NULL.
 *
 * STOW_ERR_TIMEOUT: the request stands, and the next call goes on waiting for it.
 * STOW_ERR_CLOSED, STOW_ERR_PEER_DIED: the simulation has stopped publishing, or a rank has died.
 * STOW_ERR_MISMATCH: the ranks gave different step numbers. */
STOW_CHECKED stow_status stow_viewer_snapshot(stow_viewer *viewer, double timeout, int64_t *step);

/* The node's tiles: the cells of each of its ranks that owns any, clones once. A tile's `start` is
 * its global index. Its contents are those of the snapshot, from a stow_viewer_snapshot() that
 * succeeds until the next call of that. */
STOW_API int stow_viewer_tile_count(const stow_viewer *viewer);
STOW_CHECKED stow_status stow_viewer_tile(const stow_viewer *viewer, int tile, stow_view *view);

/* Copies the snapshot's cells in `box`, or in the whole array if that is NULL, into a view of that
 * shape. Cells of other nodes stay as they are in `to`. */
STOW_CHECKED stow_status stow_viewer_read(const stow_viewer *viewer, const stow_box *box,
                                          const stow_view *to);

#endif
