/* Strided copies that compute each element from both sides. */
#ifndef STOW_CORE_COPY_COMBINE_H
#define STOW_CORE_COPY_COMBINE_H

#include "core/copy/strided.h"

typedef enum stow_rule {
    STOW_RULE_SUM,
    STOW_RULE_MIN, /* these two are not for complex or 16-bit floating-point numbers */
    STOW_RULE_MAX,
    STOW_RULE_SCALE, /* to = alpha * from */
    STOW_RULE_AXPBY, /* to = alpha * from + beta * to */
    STOW_RULES
} stow_rule;

typedef struct stow_formula {
    stow_rule rule;
    stow_dtype dtype;         /* of numbers, not bools or records */
    double alpha[2], beta[2]; /* each has the bytes of an element */
    bool has_imaginary_factor;
} stow_formula;

/* Refuses a factor that the dtype cannot hold. */
stow_status stow_formula_set(stow_formula *formula, const double alpha[2], const double beta[2]);

/* Makes a compiled copy follow the formula. It borrows one that has factors. The two sides may then
 * also be the very same elements. */
void stow_strided_make_combining(stow_strided *copy, const stow_formula *formula);

/* For views that are alike. */
void stow_combine_elements(const stow_view *to, const stow_view *from, const stow_formula *formula);

/* A copy that combines one element each time it runs. */
void stow_combine_singly(stow_strided *copy, const stow_formula *formula);

/* The inner loop for a formula, with or without AVX2. */
stow_plane_function *stow_combining_plane(const stow_formula *formula);
stow_plane_function *stow_combining_plane_avx2(const stow_formula *formula);

#endif
