/* Pinned host memory that stands in for device tiles in an exchange. What the exchange reads of
 * them is downloaded to it at the beginning, and what it writes is uploaded from it at the end. */
#ifndef STOW_EXCHANGE_STAGE_H
#define STOW_EXCHANGE_STAGE_H

#include "device/tiles.h"
#include "team/arena.h"

typedef struct stow_staged_lift {
    stow_device_tiles *const *tiles; /* looked up at each run, so that it follows a swap */
    stow_lift lift;                  /* with no data */
    int64_t at;                      /* where that lies in the stage */
} stow_staged_lift;

/* A zeroed one is empty. It must stay where it is. */
typedef struct stow_stage {
    STOW_LIST(stow_staged_lift) lifts;
    int64_t bytes;
    stow_block block;
    char *memory;
    stow_pinned *pinned;
    stow_status status; /* of this run's downloads */
    stow_text failure;
} stow_stage;

/* Gives where so many more bytes lie. */
int64_t stow_stage_reserve(stow_stage *stage, int64_t bytes);

stow_status stow_stage_allocate(stow_stage *stage, const stow_device_list *devices);

/* A failure of the first is given by the second, so that the other ranks are not left waiting. */
void stow_stage_download(stow_stage *stage);
stow_status stow_stage_upload(stow_stage *stage);

void stow_stage_free(stow_stage *stage);

#endif
