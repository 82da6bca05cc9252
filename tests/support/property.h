/* Property tests: many random cases, any of which can be run again alone. */
#ifndef TESTS_SUPPORT_PROPERTY_H
#define TESTS_SUPPORT_PROPERTY_H

#include <stdint.h>

/* Case n runs with the random stream seeded by the first seed plus n. A case that fails, crashes or
 * hangs ends the program and prints its seed. STOW_TEST_SEED sets the first seed, and
 * STOW_TEST_CASES overrides `cases`. */
void check_property(int cases, void (*property)(void));

/* Of the case that is running. */
uint64_t case_seed(void);

/* Frees the memory when the case ends, or else at the next free_case_memory(). */
void free_after_case(void *memory);
void free_case_memory(void);

#endif
