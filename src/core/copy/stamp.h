/* What the library writes in the reserved members of a view that it gives out: how far indices may
 * go beyond the shape, and in checked mode a lease on the storage. A caller may edit a view by
 * hand, so a stamp counts only while the view's data and shape are those that it was made for. */
#ifndef STOW_CORE_COPY_STAMP_H
#define STOW_CORE_COPY_STAMP_H

#include "core/base/error.h"

#include <stowage/view.h>

enum { STOW_ANY_MARGIN = 255 }; /* this many cells, or more */

typedef struct stow_stamp {
    uint8_t margin[STOW_MAX_DIMS][2]; /* cells below and above the view */
    uint64_t lease;                   /* 0 if there is none */
} stow_stamp;

static inline uint8_t stow_margin_of(int64_t cells) {
    return (uint8_t)(cells < STOW_ANY_MARGIN ? cells : STOW_ANY_MARGIN);
}

void stow_stamp_write(stow_view *view, const stow_stamp *stamp);

/* A view without a stamp has no margins, and one that was edited may have any. */
stow_stamp stow_stamp_read(const stow_view *view);

/* Refuses reserved members that are neither zero nor a stamp, and a lease that has ended. */
stow_status stow_stamp_check(const stow_view *view);

/* Thread-safe. `why` completes "the view was taken before". Only the latest ends are remembered. */
uint64_t stow_lease_begin(void);
void stow_lease_end(uint64_t lease, const char *why);

/* For the messages of checked views, since this layer knows nothing of MPI. */
void stow_set_world_rank(int rank);

#endif
