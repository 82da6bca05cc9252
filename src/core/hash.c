#include "core/hash.h"

#include "core/cpu.h"

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

static uint64_t stow_xxh3(const void *data, size_t bytes, uint64_t seed) {
    return XXH3_64bits_withSeed(data, bytes, seed);
}

uint64_t stow_hash(const void *data, size_t bytes, uint64_t seed) {
    return STOW_BEST(stow_xxh3)(data, bytes, seed);
}

uint64_t stow_hash_text(const char *text) { return text ? stow_hash(text, strlen(text), 0) : 0; }
