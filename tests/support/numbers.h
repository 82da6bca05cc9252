/* Whole numbers as elements of any dtype, without the library's conversions. */
#ifndef TESTS_SUPPORT_NUMBERS_H
#define TESTS_SUPPORT_NUMBERS_H

#include <stowage/dtype.h>

enum { LARGEST_NUMBER_BYTES = 16 };

/* Integers wrap around. A floating-point dtype must hold the number exactly. */
void store_number(stow_dtype dtype, int64_t real, int64_t imaginary, void *element);

#endif
