/* The inside of a pack. Its table is a stow_pack_counts, a row for each key, and a row for each
 * array, key after key. */
#ifndef STOW_SHM_PACK_PACK_H
#define STOW_SHM_PACK_PACK_H

#include "core/copy/form.h"
#include "shm/segment/segment.h"

#include <stowage/pack.h>

typedef struct stow_pack_counts {
    int64_t keys, arrays;
} stow_pack_counts;

typedef struct stow_key_row {
    char text[STOW_MAX_PACK_KEY + 1];
    int64_t first, count; /* its arrays */
} stow_key_row;

typedef struct stow_array_row {
    stow_form form;
    int64_t offset; /* in the data */
} stow_array_row;

struct stow_pack {
    char *table;
    int64_t table_bytes, data_bytes;
    stow_pack_counts counts; /* these three are, or point into, the table */
    stow_key_row *keys;
    stow_array_row *arrays;
    const stow_key_row **sorted; /* by text */

    stow_view *views; /* of a loaded pack, these may be parts of what the rows say */
    stow_segment *segment;
    void *private_memory; /* or this, */
    stow_pack *lender;    /* or the pack in whose private memory the views lie */
    bool is_loaded;
    _Atomic int references;
};

/* These give a pack with a table and no memory yet. The caller closes it whatever the status. */
stow_status stow_pack_plan(int64_t count, const stow_pack_entry *entries, stow_pack **out);

/* With the model's keys, and for each of its arrays a resolved form. */
stow_status stow_pack_plan_like(const stow_pack *model, const stow_form *forms, stow_pack **out);

/* Checks a table, which it takes over, as trusting nothing. */
stow_status stow_pack_parse(char *table, int64_t table_bytes, stow_pack **out);

/* Points the views at the data. */
void stow_pack_bind(stow_pack *pack, char *data);

/* Gives a planned pack a segment that is not yet ready. The pieces are as in stow_contents. */
stow_status stow_pack_house(stow_pack *pack, const stow_place *place, const stow_piece *pieces,
                            int64_t piece_count, const stow_shm_options *options);

/* Attaches, without taking it. `found_at` is as in stow_entrance. */
stow_status stow_pack_join(const stow_place *place, const stow_place *found_at,
                           const stow_shm_options *options, stow_pack **out);

/* After a failure it closes `*pack`, and sets it to NULL. */
stow_status stow_pack_keep_if(stow_status status, stow_pack **pack);

/* NULL if there is none. */
const stow_key_row *stow_pack_find(const stow_pack *pack, const char *key);

/* Undone by stow_pack_close(). */
stow_pack *stow_pack_hold(const stow_pack *pack);

#endif
