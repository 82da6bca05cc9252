/* Turning stored numbers into the elements of the array that imports them. */
#ifndef STOW_IMPORT_RECAST_H
#define STOW_IMPORT_RECAST_H

#include "import/meaning.h"

typedef struct stow_recaster {
    stow_meaning meaning;
    stow_dtype to;
    bool may_round;
    bool marks_missing; /* or else markers stay as they are stored */
    bool has_substitute;
    uint64_t substitute[2]; /* the element that a missing cell becomes */
    STOW_LIST(double) values;
    STOW_LIST(bool) is_missing;
    STOW_LIST(char) converted;
} stow_recaster;

/* Refuses dtypes that do not go together. Free `out`, which starts as zeros, in any case. */
stow_status stow_recaster_prepare(stow_input *input, const stow_spec *wanted,
                                  const stow_import_options *options, stow_recaster *out);
void stow_recaster_free(stow_recaster *r);

/* Points `cells`, which are packed in `order`, to their new elements. Those last until the next
 * call, and the old ones are spoilt. */
stow_status stow_recast(stow_recaster *r, stow_view *cells, stow_order order);

#endif
