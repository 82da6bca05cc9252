/* What the samples of every page are run with. */
#ifndef TESTS_DOCS_WORKPLACE_H
#define TESTS_DOCS_WORKPLACE_H

#include "support/arrays.h"
#include "support/crew.h"

#include <stowage/stowage.h>

/* Collective. Makes a fresh directory the working one, and the one for segments. */
void enter_workplace(void);
void leave_workplace(void);

/* Sets each of the rank's float64 cells to its position in the whole, in row-major order. */
void number_cells(stow_array *array);

double sum_of(const stow_array *array);

#endif
