/* A small fixed array with global access, whose cells all tell one number: its stamp. */
#ifndef TESTS_ACCESS_BOARDS_H
#define TESTS_ACCESS_BOARDS_H

#include "support/arrays.h"

#include <stowage/access.h>

enum { ROWS = 24, COLUMNS = 20, CELLS = ROWS * COLUMNS };

/* Of int64, without ghosts. */
extern const stow_spec board_spec;

typedef struct board {
    int64_t cells[ROWS][COLUMNS];
} board;

/* Each cell holds the stamp times its place, counted from 1. So stamps add up, and 0 is blank. */
board stamped(int64_t stamp);
stow_view view_of_board(board *b);
stow_view line_of(int64_t *values, int64_t count);

/* All local. The first two use global access, and the third looks at the rank's own cells. */
void put_stamp(stow_array *array, int64_t stamp);
void assert_stamp(const stow_array *array, int64_t stamp);
void assert_own_stamp(const stow_array *array, int64_t stamp);
void assert_board(board *b, int64_t stamp);

/* An accumulate that is left under way. */
typedef struct addition {
    board values;
    stow_request *request;
} addition;

void start_adding(addition *a, stow_array *array, int64_t stamp);

/* Lets the other ranks run ahead, so that a missing wait shows. */
void dawdle(void);

#endif
