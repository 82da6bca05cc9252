/* One seeded stream per process. Ranks that make the same calls get the same numbers. */
#ifndef TESTS_SUPPORT_RANDOM_H
#define TESTS_SUPPORT_RANDOM_H

#include <stdbool.h>
#include <stdint.h>

void random_seed(uint64_t seed);
uint64_t random_bits(void);

/* From `least` to `most`, both included. */
int64_t random_between(int64_t least, int64_t most);
int random_below(int limit);
bool one_in(int chances);

void random_bytes(void *memory, int64_t bytes);
void random_permutation(int count, int *numbers);

#define RANDOM_ITEM(array) (array)[random_below((int)(sizeof(array) / sizeof *(array)))]

#endif
