/* Statistics and a picture of an item's cells, from one pass over them. */
#ifndef COMMAND_SHOWING_H
#define COMMAND_SHOWING_H

#include "arguments/command.h"
#include "base/element.h"
#include "cells/item.h"
#include "cells/selection.h"
#include "cells/statistics.h"
#include "drawing/picture.h"

#define SLICE_FLAG                                                                                 \
    { "slice", AS_LIST, "SLICE", .help = "indices, ranges and \"...\", as in NumPy" }

typedef struct showing {
    const char *png_path;
    item it;
    selection cells, drawn; /* what the statistics cover, and the plane within that */
    statistics statistics;
    char value[LARGEST_NUMBER_BYTES]; /* of a single cell */
    bool is_single;
    screen screen;
    picture picture; /* with no levels if none is drawn; the caller destroys it */
} showing;

/* Reading --slice, and setting `cells` by it. After false the subcommand returns EXIT_USAGE. */
bool read_slice_flag(const arguments *given, subscript *wanted);
bool apply_slice(const arguments *given, const subscript *wanted, showing *s);

/* Reads the cells, anew at each call, and writes the PNG file if there is to be one. */
bool examine(showing *s, bool draws_on_screen);

/* `clock` is what `moment` counts, such as "generation". */
void print_showing(const showing *s, const char *clock, int64_t moment);

#endif
