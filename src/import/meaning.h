/* The values that stored numbers stand for, by the attributes of netCDF's conventions. */
#ifndef STOW_IMPORT_MEANING_H
#define STOW_IMPORT_MEANING_H

#include "import/caps.h"
#include "import/input.h"

typedef struct stow_ignored {
    const char *key, *reason;
} stow_ignored;

typedef struct stow_meaning {
    stow_dtype stored; /* unsigned where _Unsigned says so */
    stow_dtype meant;
    bool is_packed; /* a value is `scale` times the stored number, plus `offset` */
    double scale, offset;
    bool may_be_missing;
    int markers;
    uint64_t marker[STOW_MOST_MARKERS + 1]; /* each one stored element that is missing */
    double valid[2];                        /* stored numbers outside these are missing too */
    int ignored_count;
    stow_ignored ignored[5]; /* of the attributes that mark missing cells */
} stow_meaning;

/* With `as_stored`, or for a .npy file, the numbers mean themselves. */
stow_status stow_read_meaning(stow_input *input, bool as_stored, stow_meaning *out);

/* Names the ignored attributes on stderr. Call it within an HDF5 scope, which guards its memory. */
void stow_warn_of_ignored(const stow_meaning *m, const char *path, const char *dataset);

/* Sets `values` to what `count` packed elements mean, and `is_missing` for each. Returns how many
 * are missing. Needs a real dtype. */
int64_t stow_decode(const stow_meaning *m, const void *elements, int64_t count, double *values,
                    bool *is_missing);

#endif
