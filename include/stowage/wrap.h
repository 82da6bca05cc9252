/* Distributed arrays in the caller's own memory. */
#ifndef STOWAGE_WRAP_H
#define STOWAGE_WRAP_H

#include <stowage/array.h>
#include <stowage/device_memory.h>

typedef struct stow_wrap_options {
    /* The widths are this rank's own, and may differ between ranks. The rest may not. */
    stow_axis axis[STOW_MAX_DIMS];
    bool corners;
    /* Ranks may give identical boxes. Without this they are refused, since a forgotten offset
     * would look the same, and only one rank's cells would be kept. */
    bool clones;
    /* The order of the dataset on a shelf. The memory may have any strides, but is fastest when
     * they agree with it. */
    stow_order order;
    stow_device_memory device;
    int64_t reserved[13];
} stow_wrap_options;

/* Collective. Makes an array of the ranks' buffers without copying them. It borrows each until it
 * is destroyed, and works with every call but stow_array_peer() for another rank.
 *
 * `memory` is the whole buffer, ghosts included, and `box` the global cells inside the ghosts.
 * Together the boxes must cover a shape that starts at index 0, as those of a custom splay do. A
 * rank with an empty box passes any view of the right dtype and number of dimensions. `options` may
 * be NULL, for no ghosts. The caller destroys the result.
 *
 * Swapping two wrapped arrays exchanges the buffers that their handles stand for. The array's spec
 * has the widest ghosts of any rank, and stow_array_like() gives the same boxes in shared memory,
 * which can be copied to and from but not swapped in.
 *
 * Memory on a device makes an array with one tile, as on_devices.h describes, and must be so on
 * every rank that has cells. stow_array_like() then gives a tile on the same device and stream. */
STOW_CHECKED stow_status stow_array_wrap(stow_team *team, const stow_view *memory,
                                         const stow_box *box, const stow_wrap_options *options,
                                         stow_array **out);

#endif
