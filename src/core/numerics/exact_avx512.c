#define LANES 8
#include "core/numerics/exact_batch.h"

void stow_exact_add_batch_avx512(stow_exact *sum, const double *terms, int64_t count) {
    add_batch(sum, terms, count);
}
