/* Which earlier generations are not a generation's ancestors: those that its line passed over as
 * damaged, or left behind by going on from an older one. A commit prunes only the others. */
#ifndef STOW_SHELF_LINEAGE_H
#define STOW_SHELF_LINEAGE_H

#include <stdbool.h>
#include <stdint.h>

enum { STOW_MOST_SPANS = 64 };

typedef struct stow_spans {
    int count;
    int64_t bounds[STOW_MOST_SPANS][2]; /* first and last, in the order of the first */
} stow_spans;

/* When there is no room the two oldest become one, which can only spare more. */
void stow_spans_add(stow_spans *spans, int64_t first, int64_t last);
bool stow_spans_have(const stow_spans *spans, int64_t number);

#endif
