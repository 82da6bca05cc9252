/* Arithmetic on whole arrays, on the host or on devices. Every call is collective, and writes owned
 * cells only. Two arrays share a team and a shape; if they are cut differently, or only one is on
 * devices, the source goes through a temporary copy.
 *
 * Factors are rounded to a floating-point dtype, and an integer dtype must hold them exactly. Each
 * product and sum is rounded, and integers wrap around. The complex forms take the real and the
 * imaginary part of each factor. */
#ifndef STOWAGE_ARITHMETIC_H
#define STOWAGE_ARITHMETIC_H

#include <stowage/array.h>

/* x = alpha * x */
STOW_CHECKED stow_status stow_scale(stow_array *x, double alpha);
STOW_CHECKED stow_status stow_scale_complex(stow_array *x, const double alpha[2]);

/* y = alpha * x + beta * y, in one dtype. If beta is 0, what y held does not matter. */
STOW_CHECKED stow_status stow_axpby(stow_array *y, double alpha, stow_array *x, double beta);
STOW_CHECKED stow_status stow_axpby_complex(stow_array *y, const double alpha[2], stow_array *x,
                                            const double beta[2]);

/* Copies between dtypes. To floating point it rounds once, to an integer it drops the fraction, and
 * to bool it gives whether the number is other than zero. Complex numbers can only become complex
 * numbers. A value that an integer dtype cannot hold is an error, and then nothing is written. */
STOW_CHECKED stow_status stow_convert(stow_array *to, stow_array *from);

#endif
