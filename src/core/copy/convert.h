/* Converting views between dtypes, by the rules of stow_convert(). */
#ifndef STOW_CORE_COPY_CONVERT_H
#define STOW_CORE_COPY_CONVERT_H

#include "core/geometry/box.h"

bool stow_can_convert(stow_dtype to, stow_dtype from);

/* False if `to` can hold every value. */
bool stow_conversion_may_fail(stow_dtype to, stow_dtype from);

/* Refuses the first element that `to` cannot hold, by its index in the whole array. `order` is the
 * one in which the view is walked, and should be that of its memory. */
stow_status stow_check_convertible(stow_dtype to, const stow_view *from, stow_order order);

/* The failure for an element that `to` cannot hold. */
stow_status stow_refuse_misfit(stow_dtype to, stow_dtype from, const void *element, int ndim,
                               const int64_t *index);

/* For views of one shape that have passed the checks. */
void stow_convert_elements(const stow_view *to, const stow_view *from, stow_order order);

#endif
