/* The values that mark an array's missing cells: its attributes _FillValue and missing_value. */
#ifndef COMMAND_FILLS_H
#define COMMAND_FILLS_H

#include "cells/item.h"

enum { MOST_FILLS = 17 };

typedef struct fills {
    int count;
    long double levels[MOST_FILLS];
} fills;

fills fills_of(const item *it);

static inline bool is_fill(const fills *all, long double level) {
    for (int i = 0; i < all->count; i++)
        if (level == all->levels[i]) return true;
    return false;
}

#endif
