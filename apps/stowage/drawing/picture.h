/* A plane of an array, reduced to a bounded number of pixels, and the two ways to draw it. */
#ifndef COMMAND_PICTURE_H
#define COMMAND_PICTURE_H

#include "cells/fills.h"

enum { DOWN, ACROSS, NO_AXIS = -1 };

typedef struct plane {
    int axis[2];                  /* that run DOWN and ACROSS; NO_AXIS for one cell that way */
    int64_t cells[2];             /* along them; at least one */
    int64_t index[STOW_MAX_DIMS]; /* where it lies on the other axes */
} plane;

typedef struct picture {
    plane plane;
    int64_t pixels[2], cells_per_pixel[2];
    fills markers;    /* drawn as NaN is */
    double *levels;   /* row by row; a mean, so that one NaN among a pixel's cells shows */
    double low, high; /* of the finite levels, after picture_finish(); low > high if none is */
} picture;

/* With at most `most[DOWN]` rows and `most[ACROSS]` columns, and never above 2048 x 2048 pixels. */
picture picture_create(const plane *shown, const int64_t *most);

/* Adds those cells of a part of the array that lie in the plane. `part->start` says where it is. */
void picture_add(picture *p, const stow_view *part);
void picture_finish(picture *p);
void picture_destroy(picture *p);

/* Where a pixel lies from `low` to `high`, as 0 to 1; NaN if it is not finite. */
double picture_shade(const picture *p, int64_t row, int64_t column);

typedef enum palette { PLAIN_CHARACTERS, COLOURS_256, TRUE_COLOUR } palette;

typedef struct screen {
    palette palette;
    int64_t pixels[2]; /* that there is room for */
} screen;

/* Whether stdout is a terminal that understands escape sequences. */
bool takes_escapes(void);

/* What stdout can show, leaving some lines for text. */
screen find_screen(int lines_of_text);

/* Draws it on stdout, with a legend. */
void draw_in_terminal(const picture *p, const screen *on);

bool draw_png(const picture *p, const char *path);

#endif
