/* The devices under test, and what every part of the conformance suite does with them. */
#ifndef TESTS_DEVICE_RIG_H
#define TESTS_DEVICE_RIG_H

#include "cuda_stand_in/stand_in.h"
#include "support/check.h"

#include <stowage/multi_array.h>

/* A real machine may have only one. */
extern stow_device_list devices;

stow_device *random_device(void);
bool is_cuda(void);
bool is_stand_in(void);
stand_in_counts take_counts(void);
stow_queue *own_queue(stow_device *device);

/* Between two tests, the stand-in must be left with nothing but what the library keeps. */
int check_tidiness(void **state);
#define DEVICE_TEST(name) cmocka_unit_test_teardown(name, check_tidiness)

/* F64_FORM(4, 6) */
#define F64_FORM(...)                                                                              \
    ((stow_form){                                                                                  \
        .dtype = STOW_F64, .ndim = COUNT_OF(((int64_t[]){__VA_ARGS__})), .shape = {__VA_ARGS__}})

/* Packed, with random contents, until free_case_memory(). */
stow_view host_of(stow_form form);

stow_device_array *array_of(stow_device *device, const stow_view *host);
void assert_holds(const stow_device_array *array, const stow_view *expected);

/* A queue of any kind that the library takes, or none. */
typedef struct lane {
    stow_device *device;
    stow_queue *queue;
    void *callers_own; /* the native queue, if the test made it */
} lane;

lane random_lane(stow_device *device);
lane random_lane_or_none(stow_device *device);
void wait_for_lane(const lane *l); /* through the library or through the driver */
void close_lane(const lane *l);

/* An allocator that keeps accounts. */
typedef struct ledger {
    int allocated, released;
    int most;          /* it then gives NULL; 0 is no limit */
    int64_t shortfall; /* it gives so much less than it is asked for */
    int64_t last_bytes, released_bytes;
    void *last_buffer;
} ledger;

stow_allocator allocator_of(ledger *accounts);

/* The topics. Each returns how many of its tests failed. */
int test_transfers(void);
int test_arrays(void);
int test_queues(void);
int test_splays(void);
int test_multi(void);
int test_refusals(void);
int test_threads(void);
int test_calls(void);

#endif
