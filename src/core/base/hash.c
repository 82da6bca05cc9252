#include "core/base/hash.h"

#include "core/base/cpu.h"

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

static uint64_t stow_xxh3(const void *data, size_t bytes, uint64_t seed) {
    return XXH3_64bits_withSeed(data, bytes, seed);
}

uint64_t stow_hash(const void *data, size_t bytes, uint64_t seed) {
    return STOW_WIDEST(stow_xxh3, bytes >= STOW_LONG_BYTES)(data, bytes, seed);
}

uint64_t stow_hash_text(const char *text) { return text ? stow_hash(text, strlen(text), 0) : 0; }

_Static_assert(sizeof(XXH3_state_t) <= sizeof((stow_hasher){0}.state), "xxHash's state has grown");

static void stow_xxh3_update(void *state, const void *data, size_t bytes) {
    XXH3_64bits_update(state, data, bytes);
}

void stow_hasher_start(stow_hasher *hasher, const void *data, int64_t bytes) {
    *hasher = (stow_hasher){
        .next = data, .end = (const char *)data + bytes, .is_long = bytes >= STOW_LONG_BYTES};
    XXH3_64bits_reset((void *)hasher->state);
}

static void consume(stow_hasher *hasher, int64_t bytes) {
    if (bytes > hasher->end - hasher->next) bytes = hasher->end - hasher->next;
    STOW_WIDEST(stow_xxh3_update, hasher->is_long)(hasher->state, hasher->next, (size_t)bytes);
    hasher->next += bytes;
}

void stow_hasher_advance(stow_hasher *hasher, int64_t bytes) {
    for (hasher->owed += bytes; hasher->owed >= STOW_HASHER_STRIDE;
         hasher->owed -= STOW_HASHER_STRIDE)
        consume(hasher, STOW_HASHER_STRIDE);
}

uint64_t stow_hasher_finish(stow_hasher *hasher) {
    consume(hasher, INT64_MAX);
    return XXH3_64bits_digest((void *)hasher->state);
}
