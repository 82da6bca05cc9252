/* XXH3, for checksums and for comparing arguments between ranks. */
#ifndef STOW_CORE_HASH_H
#define STOW_CORE_HASH_H

#include <stddef.h>
#include <stdint.h>

/* Chain calls by passing one result as the next seed. */
uint64_t stow_hash(const void *data, size_t bytes, uint64_t seed);

/* NULL is allowed. */
uint64_t stow_hash_text(const char *text);

#define STOW_HASH(object, seed) stow_hash(&(object), sizeof(object), seed)

/* The same function; call it through stow_hash(). */
uint64_t stow_xxh3_avx2(const void *data, size_t bytes, uint64_t seed);

#endif
