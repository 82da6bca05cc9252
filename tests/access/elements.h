/* Random elements, and naive arithmetic on them that is exact in any order. */
#ifndef TESTS_ACCESS_ELEMENTS_H
#define TESTS_ACCESS_ELEMENTS_H

#include <stowage/access.h>

bool is_complex(stow_dtype dtype);
bool is_ordered(stow_dtype dtype); /* integers, float32 and float64 */

/* Floating-point numbers are whole and even, and integers have any size. */
void randomise_element(const stow_view *type, void *element);
void randomise_elements(const stow_view *view);

/* Multiples of a half, and whole for integers. */
void random_scale(stow_dtype dtype, double scale[2]);

/* Bounds the size of each part of scale * element. */
long double magnitude(stow_dtype dtype, const void *element, const double scale[2]);

/* Sums of whole numbers whose magnitudes add up to no more than this are exact. */
long double exact_range(stow_dtype dtype);

void update_element(stow_dtype dtype, stow_op op, const double scale[2], void *element,
                    const void *value);

#endif
