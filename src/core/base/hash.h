/* XXH3, for checksums and for comparing arguments between ranks. */
#ifndef STOW_CORE_BASE_HASH_H
#define STOW_CORE_BASE_HASH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Chain calls by passing one result as the next seed. */
uint64_t stow_hash(const void *data, size_t bytes, uint64_t seed);

/* NULL is allowed. */
uint64_t stow_hash_text(const char *text);

#define STOW_HASH(object, seed) stow_hash(&(object), sizeof(object), seed)

/* stow_hash() with seed 0, a little at a time. A streaming copy mostly waits for memory, so hashing
 * between its stores costs next to nothing. */
typedef struct stow_hasher {
    _Alignas(64) char state[640];
    const char *next, *end;
    int64_t owed;
    bool is_long;
} stow_hasher;

enum { STOW_HASHER_STRIDE = 1024 };

void stow_hasher_start(stow_hasher *hasher, const void *data, int64_t bytes);

/* Hashes about `bytes` more, if there are any. */
void stow_hasher_advance(stow_hasher *hasher, int64_t bytes);

/* Hashes the rest. */
uint64_t stow_hasher_finish(stow_hasher *hasher);

/* Built for AVX2 and AVX-512. Call them through the functions above. */
uint64_t stow_xxh3_avx2(const void *data, size_t bytes, uint64_t seed);
void stow_xxh3_update_avx2(void *state, const void *data, size_t bytes);
uint64_t stow_xxh3_avx512(const void *data, size_t bytes, uint64_t seed);
void stow_xxh3_update_avx512(void *state, const void *data, size_t bytes);

#endif
