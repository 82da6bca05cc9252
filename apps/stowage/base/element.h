/* Elements of any numeric dtype, as numbers and as text. A long double holds each of them exactly,
 * and differences and squares of them without overflow. Elements need not be aligned. */
#ifndef COMMAND_ELEMENT_H
#define COMMAND_ELEMENT_H

#include "base/text.h"

#include <stowage/dtype.h>

enum { LARGEST_NUMBER_BYTES = 16 };

bool is_integral(stow_dtype dtype); /* bool counts */
bool is_complex(stow_dtype dtype);

long double real_part(stow_dtype dtype, const void *element);
long double imaginary_part(stow_dtype dtype, const void *element);

/* What statistics and pictures take an element for: its value, or if it is complex its magnitude.
 */
long double level_of(stow_dtype dtype, const void *element);

/* The bits of the float32 that equals a bfloat16. */
uint32_t widened_bfloat(const void *element);

/* With as few digits as tell it from the other numbers of that dtype. */
phrase number_text(long double value, stow_dtype dtype);
phrase element_text(stow_dtype dtype, const void *element);

#endif
