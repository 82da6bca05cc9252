/* A set of numbers in a fixed room. */
#ifndef STOW_CORE_BASE_SPANS_H
#define STOW_CORE_BASE_SPANS_H

#include <stdbool.h>
#include <stdint.h>

enum { STOW_MOST_SPANS = 64 };

typedef struct stow_spans {
    int count;
    int64_t bounds[STOW_MOST_SPANS][2]; /* first and last, in the order of the first */
} stow_spans;

/* When there is no room the two lowest become one, so the set can only be too large. */
void stow_spans_add(stow_spans *spans, int64_t first, int64_t last);
bool stow_spans_have(const stow_spans *spans, int64_t number);

#endif
