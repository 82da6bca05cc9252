/* xxHash picks its vector code from the compiler's flags, which for this file include AVX-512. */
#include "core/base/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t stow_xxh3_avx512(const void *data, size_t bytes, uint64_t seed) {
    return XXH3_64bits_withSeed(data, bytes, seed);
}

void stow_xxh3_update_avx512(void *state, const void *data, size_t bytes) {
    XXH3_64bits_update(state, data, bytes);
}
