#include "core/copy/combine.h"

#include "core/copy/combine_planes.h"

stow_plane_function *stow_combining_plane(const stow_formula *formula) {
    return plane_for(formula);
}

static stow_status set_factor(stow_dtype dtype, const double factor[2], double element[2]) {
    if (!stow_dtype_is_complex(dtype) && factor[1] != 0)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "a factor for %s cannot have an imaginary part",
                         stow_dtype_name(dtype));
    if (!stow_from_double(dtype, factor[0], element))
        return STOW_FAIL(STOW_ERR_ARGUMENT, "%s cannot hold the factor %.17g",
                         stow_dtype_name(dtype), factor[0]);
    if (dtype == STOW_C128) element[1] = factor[1];
    if (dtype == STOW_C64)
        memcpy((char *)element + sizeof(float), &(float){(float)factor[1]}, sizeof(float));
    return STOW_OK;
}

stow_status stow_formula_set(stow_formula *formula, const double alpha[2], const double beta[2]) {
    formula->has_imaginary_factor = alpha[1] != 0 || beta[1] != 0;
    STOW_TRY(set_factor(formula->dtype, alpha, formula->alpha));
    return set_factor(formula->dtype, beta, formula->beta);
}

void stow_strided_make_combining(stow_strided *copy, const stow_formula *formula) {
    if (copy->function) copy->function = STOW_BEST(stow_combining_plane)(formula);
    copy->plane.formula = formula->rule >= STOW_RULE_SCALE ? formula : NULL;
}

void stow_combine_elements(const stow_view *to, const stow_view *from,
                           const stow_formula *formula) {
    stow_strided copy;
    stow_strided_compile(&copy, to->ndim, to->shape, to->itemsize, to->strides, from->strides,
                         false);
    stow_strided_make_combining(&copy, formula);
    stow_strided_run(&copy, to->data, from->data);
}

void stow_combine_singly(stow_strided *copy, const stow_formula *formula) {
    stow_strided_compile(copy, 0, NULL, stow_dtype_size(formula->dtype), NULL, NULL, false);
    stow_strided_make_combining(copy, formula);
}
