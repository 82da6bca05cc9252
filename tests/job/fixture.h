/* A shelf, a job on it, and steps that take made-up time. */
#ifndef TESTS_JOB_FIXTURE_H
#define TESTS_JOB_FIXTURE_H

#include "job/clock.h"
#include "support/crew.h"

#include <stowage/stowage.h>

/* In steps: the two votes that advice may take, and the step in which its cause came. */
enum { LONGEST_DELAY = 2 * 16 + 1 };
#define QUICK 0x1p-10
#define SLOW 8.0

extern char scratch[32], shelf_path[64];
extern stow_shelf *shelf;
extern stow_job *job;
extern int64_t step;

/* A test that has an empty shelf, and none of the settings. */
#define JOB_TEST(name)                                                                             \
    static void name##_body(void);                                                                 \
    TEST(name) {                                                                                   \
        set_up();                                                                                  \
        name##_body();                                                                             \
        tear_down();                                                                               \
    }                                                                                              \
    static void name##_body(void)

void set_up(void);
void tear_down(void);
void remove_files(void);

/* A new run: it opens the shelf again, and sets the clock and the step to 0. */
void reopen(void);

/* Replaces the job, if there is one. */
void start(stow_job_options options);
void end_job(void);

stow_advice take_step(double seconds);

/* Takes steps until there is advice, but at most `most`. */
stow_advice await_advice(double seconds, int most);

stow_job_info report(void);
void commit_for(double seconds);
void meet(void);
void assert_same_everywhere(int64_t number);

typedef struct suite {
    const struct CMUnitTest *tests;
    int count;
} suite;

#define SUITE(name, ...)                                                                           \
    static const struct CMUnitTest listed[] = {__VA_ARGS__};                                       \
    const suite name = {listed, COUNT_OF(listed)}

extern const suite interval_tests, refusal_tests, signal_tests, deadline_tests, room_tests,
    request_tests, coupled_tests, vote_tests, tier_tests;

/* The last of the votes' tests leaves a job for this, which comes after MPI_Finalize(). */
void end_what_outlived_mpi(void);

#endif
