#include "support/random.h"

#include <string.h>

static uint64_t state;

void random_seed(uint64_t seed) { state = seed; }

/* SplitMix64, for which consecutive seeds give unrelated streams. */
uint64_t random_bits(void) {
    uint64_t bits = state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

int64_t random_between(int64_t least, int64_t most) {
    return least + (int64_t)(random_bits() % (uint64_t)(most - least + 1));
}

int random_below(int limit) { return (int)random_between(0, limit - 1); }

bool one_in(int chances) { return random_below(chances) == 0; }

void random_bytes(void *memory, int64_t bytes) {
    for (int64_t at = 0; at < bytes; at += 8) {
        uint64_t bits = random_bits();
        if (bytes - at >= 8)
            memcpy((char *)memory + at, &bits, 8);
        else
            memcpy((char *)memory + at, &bits, (size_t)(bytes - at));
    }
}

void random_permutation(int count, int *numbers) {
    for (int i = 0; i < count; i++) {
        int other = random_below(i + 1);
        numbers[i] = other == i ? i : numbers[other];
        numbers[other] = i;
    }
}
