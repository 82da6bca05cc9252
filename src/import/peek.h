/* Looking at single attributes, which tell the conventions that a dataset follows. */
#ifndef STOW_IMPORT_PEEK_H
#define STOW_IMPORT_PEEK_H

#include "hdf5/h5.h"
#include "import/caps.h"

bool stow_peek_has(hid_t object, const char *key);

/* The start of a text; empty if the attribute is absent, or not one text. */
stow_text stow_peek_text(stow_h5 *h5, hid_t object, const char *key);

typedef struct stow_peeked_numbers {
    stow_dtype dtype;
    int count;
    uint64_t packed[STOW_MOST_MARKERS]; /* elements of that dtype */
} stow_peeked_numbers;

/* None if the attribute is absent, is not real numbers, or has too many. */
stow_peeked_numbers stow_peek_numbers(stow_h5 *h5, hid_t object, const char *key);

#endif
