/* A generation's own record, with its lineage. */
#ifndef STOW_SHELF_CATALOG_GENERATION_H
#define STOW_SHELF_CATALOG_GENERATION_H

#include "core/base/spans.h"
#include "shelf/storage/file_id.h"

/* Its ancestors are the generations up to its parent that it has not passed over. Its line is those
 * from `first` on: the rest belong to a run that was given up. */
typedef struct stow_generation {
    stow_file_id id;
    int64_t parent, first;          /* 0: none; not known */
    uint64_t parent_identity, line; /* random, and 0 where format 1 does not have them */
    stow_spans passed_over;
    stow_spans damaged; /* found so by its line, and never pruned */
    int64_t keep, made, ranks, step, restarts;
    char job[64]; /* Slurm's; may be empty */
    double time;
    bool has_step, has_time;
} stow_generation;

#endif
