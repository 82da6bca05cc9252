/* Carrying how an array was cut over to another run, whose ranks and nodes may differ. */
#ifndef STOW_ARRAY_REFIT_H
#define STOW_ARRAY_REFIT_H

#include "array/array.h"
#include "array/handle/spec.h"

/* A table of the array's cuts or boxes. Its size is 0 if the spec alone gives them. */
int64_t stow_layout_table_size(const stow_array *array);
void stow_fill_layout_table(const stow_array *array, int64_t *table);

/* A spec with no pointers in it, and that table. */
typedef struct stow_old_spec {
    const stow_spec *spec;
    const int64_t *table;
    int64_t size;
} stow_old_spec;

/* What stow_shelf_array() makes of it; `changes` may be NULL. The result may point into the table.
 */
stow_spec stow_refit(const stow_team *team, stow_old_spec old, const stow_spec *changes);

/* Whether that stands for a derived splay. */
bool stow_refit_is_derived(const stow_spec *stored, const stow_spec *changes);

/* Refuses a result that has silently ceased to line up with another array. */
stow_status stow_check_refit(const stow_team *team, const stow_spec *stored,
                             const stow_spec *changes, const stow_spec *spec);

/* Free it whatever the status. */
stow_status stow_partition_of(const stow_team *team, const stow_spec *spec,
                              stow_partition *partition);

int64_t stow_hash_block(const stow_partition *partition, int rank);

/* Which rank had this one's block then, and which has now the block that this one had. */
typedef struct stow_block_move {
    int from, to;
    bool is_needed;     /* on any rank */
    bool is_impossible; /* the blocks follow the nodes, and are others now */
} stow_block_move;

/* `then` has each rank's hash. It leaves the ranks in `m` alone unless the blocks are the same. */
stow_status stow_match_blocks(const stow_team *team, const stow_partition *partition,
                              const int64_t *then, stow_block_move *m);

#endif
