/* Pinned host memory that stands in for device tiles in an exchange. What the exchange reads of
 * them is downloaded to it at the beginning, and what it writes is uploaded from it at the end.
 *
 * Transfers see one run of bytes. Its slabs really lie in a piece of memory for each device. */
#ifndef STOW_EXCHANGE_STAGE_H
#define STOW_EXCHANGE_STAGE_H

#include "device/tiles.h"
#include "team/arena.h"

typedef struct stow_slab {
    int64_t at, bytes; /* in the stage */
    int device;        /* a position among the rank's */
    int64_t place;     /* in that device's piece */
} stow_slab;

typedef struct stow_staged_lift {
    stow_device_tiles *const *tiles; /* looked up at each run, so that it follows a swap */
    stow_lift lift;                  /* with no data, and within one slab */
    int64_t at;                      /* where that lies in the stage */
} stow_staged_lift;

/* A zeroed one is empty. It must stay where it is. */
typedef struct stow_stage {
    STOW_LIST(stow_staged_lift) lifts;
    STOW_LIST(stow_slab) slabs;
    int64_t bytes;
    stow_block block;
    stow_pinned **pinned; /* for each of `device_count`; NULL if the stage is empty */
    int device_count;
    stow_status status; /* of this run's downloads */
    stow_text failure;
} stow_stage;

/* Adds so many bytes to the end, near that device. */
stow_status stow_stage_extend(stow_stage *stage, int device, int64_t bytes);

/* The slab that holds a byte of the stage. */
const stow_slab *stow_stage_slab(const stow_stage *stage, int64_t at);

stow_status stow_stage_allocate(stow_stage *stage, const stow_device_list *devices);

/* A failure of the first is given by the second, so that the other ranks are not left waiting. */
void stow_stage_download(stow_stage *stage);
stow_status stow_stage_upload(stow_stage *stage);

void stow_stage_free(stow_stage *stage);

#endif
