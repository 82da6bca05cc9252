/* Reading an item's cells a few MiB at a time, so that memory does not grow with the array.
 *
 *     for (slabs_begin(&s, it, &cells); slabs_next(&s);) use(&s.view);
 *     bool read_all = slabs_end(&s);
 *
 * Slabs come in stored order. Those of a whole array depend only on its dataset's shape. */
#ifndef COMMAND_SLABS_H
#define COMMAND_SLABS_H

#include "cells/item.h"
#include "cells/selection.h"

typedef struct slabs {
    /* The present slab, packed in the stored order. It has all the array's axes, and its `start`
     * counts selected cells. */
    stow_view view;
    const item *source;
    selection cells;
    int64_t extent[STOW_MAX_DIMS], next[STOW_MAX_DIMS]; /* in selected cells */
    char *spanned, *picked; /* all that a slab spans, and what steps pick from that */
    bool is_done, has_failed;
} slabs;

void slabs_begin(slabs *s, const item *source, const selection *cells);

/* False at the end, and after failing. */
bool slabs_next(slabs *s);

/* False if it failed, or gave up because the program is stopping. */
bool slabs_end(slabs *s);

#endif
