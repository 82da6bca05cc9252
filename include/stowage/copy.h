/* Copies between arrays, and between an array and one rank's memory. They write owned cells only,
 * in every clone. At node grain the whole tile of the destination is valid when they end. */
#ifndef STOWAGE_COPY_H
#define STOWAGE_COPY_H

#include <stowage/plan.h>
#include <stowage/view.h>

typedef struct stow_copy_options {
    const stow_box *to;   /* the cells to write; default: all */
    const stow_box *from; /* the cells to read; default: all */
    /* Axis a of the destination is axis axes[a] of the source, as in numpy.transpose. */
    const int *axes;
    int64_t reserved[8];
} stow_copy_options;

/* Collective. The arrays share a team, a dtype and a number of dimensions, and the two boxes have
 * the same shape once permuted; splay, grain and order are free. Within one array the boxes must
 * not overlap. `options` may be NULL. */
STOW_CHECKED stow_status stow_copy(stow_array *to, stow_array *from,
                                   const stow_copy_options *options);

/* Collective. The same copy as a plan, to run many times. The caller destroys the plan. */
STOW_CHECKED stow_status stow_copy_plan(stow_array *to, stow_array *from,
                                        const stow_copy_options *options, stow_plan **out);

/* Collective. Fills the array from, or copies it into, a view on rank `root` that has the array's
 * dtype and global shape, and any strides. The other ranks' views are ignored and may be NULL. */
STOW_CHECKED stow_status stow_scatter(stow_array *to, const stow_view *from, int root);
STOW_CHECKED stow_status stow_gather(stow_array *from, const stow_view *to, int root);

#endif
