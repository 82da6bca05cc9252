#include "core/copy/combine_planes.h"

stow_plane_function *stow_combining_plane_avx2(const stow_formula *formula) {
    return plane_for(formula);
}
