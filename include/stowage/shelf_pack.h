/* Packs on a shelf. A pack is a group of ordinary arrays, whose names docs/shelf-format.md gives.
 */
#ifndef STOWAGE_SHELF_PACK_H
#define STOWAGE_SHELF_PACK_H

#include <stowage/pack.h>
#include <stowage/shelf.h>

/* Collective. Has the next commit write rank 0's pack, in place of a pack that is stored under
 * `name`; other ranks may pass NULL. The shelf holds the pack until then, so the caller may close
 * it, and writes what it contains during that call. After a failure the shelf is as it was.
 * All that lies under NAME/arrays/ counts as part of a pack, here and when removing. */
STOW_CHECKED stow_status stow_shelf_set_pack(stow_shelf *shelf, const char *name,
                                             const stow_pack *pack);

/* Collective. Leaves the pack out of later generations. */
STOW_CHECKED stow_status stow_shelf_remove_pack(stow_shelf *shelf, const char *name);

/* Local, as the calls in stored.h are. Reads and verifies a committed pack into a new segment, as
 * stow_pack_create() would make it with `segment_name` and `options`. */
STOW_CHECKED stow_status stow_shelf_get_pack(const stow_shelf *shelf, const char *name,
                                             const char *segment_name,
                                             const stow_shm_options *options, stow_pack **out);

#endif
