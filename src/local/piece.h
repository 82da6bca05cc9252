/* One rank's cells of all the arrays of a local commit, in a file that says which boxes they are.
 */
#ifndef STOW_LOCAL_PIECE_H
#define STOW_LOCAL_PIECE_H

#include "array/array.h"
#include "local/recycled.h"

/* The cells of one array, packed. The axes are a dataset's: the last is the contiguous one. */
typedef struct stow_part {
    int64_t dataset, ndim, itemsize;
    stow_box box;
    int64_t offset;
    uint64_t hash; /* a chain over its blocks */
} stow_part;

typedef STOW_LIST(stow_part) stow_parts;

/* What a piece must say of itself. */
typedef struct stow_piece_id {
    uint64_t commit;
    int64_t rank;
} stow_piece_id;

static inline int64_t stow_part_count(const stow_part *part) {
    return stow_box_count((int)part->ndim, &part->box);
}

/* The elements of a block, and of a batch: whole blocks, which are worth a download or a message.
 */
int64_t stow_part_block(const stow_part *part);
int64_t stow_part_batch(const stow_part *part);

/* Between a dataset's axes and those of an array in `order`, either way. */
stow_box stow_turn_box(int ndim, const stow_box *box, stow_order order);

/* Local. An array's position is its dataset's number. Of clones only the first is stored. Gives
 * the length of the piece. */
stow_status stow_piece_store(stow_recycled *file, const char *path, stow_piece_id id,
                             stow_array *const *arrays, int64_t count, int64_t *bytes);

/* Reads and verifies the batch that begins at element `first`. `chain` is zero for the first. */
stow_status stow_part_read(const stow_file *file, const stow_part *part, int64_t first,
                           char *buffer, uint64_t *chain);

/* Verifies all of it, and gives its parts. STOW_ERR_NOT_FOUND: it is missing, or another commit's.
 */
stow_status stow_piece_check(const char *path, stow_piece_id id, stow_parts *parts);

#endif
