/* Comparing what two stored arrays say about their cells: attributes, kind tags and geometry. */
#ifndef COMMAND_ANNOTATIONS_H
#define COMMAND_ANNOTATIONS_H

#include "cells/comparison.h"

/* The keys of the attributes that differ or are on one side only. The caller frees `keys`, whose
 * texts are the shelves'. The kind tag and the geometry go by their keys in a generation's file. */
typedef struct differing_keys {
    const char **keys;
    int64_t count, room;
} differing_keys;

differing_keys compare_annotations(const item *a, const item *b, const tolerance *allowed);

#endif
