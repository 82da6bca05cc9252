/* For the tests of the stand-in itself, which link it. */
#ifndef TESTS_CUDA_STAND_IN_SELF_TEST_BENCH_H
#define TESTS_CUDA_STAND_IN_SELF_TEST_BENCH_H

#include "support/check.h"

#include "cuda_stand_in/driver.h"

#define OK(call) assert_int_equal(call, SUCCESS)

/* Makes the device's context current, and returns it. */
void *use_device(int ordinal);

stow_cu_address new_buffer(size_t bytes); /* dirty */
void *new_stream(void);                   /* which the legacy stream does not wait for */
void *new_event(void);                    /* which may be exported */

/* What is there now, with no work run. */
void *contents_of(stow_cu_address address);
int byte_at(stow_cu_address address);

/* Queues a kernel on the legacy stream. Its body finds the buffer's address in %out and its
 * thread's index in %t, and has the registers %p0-3, %r0-7 and %d0-7. */
void launch_body(const char *body, unsigned threads, stow_cu_address buffer);

/* Runs the function in a child, which must abort with the words on its standard error. */
void assert_aborts(void (*function)(void), const char *words);

#endif
