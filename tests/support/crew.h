/* Running tests on many ranks, and on teams of many sizes within one launch. */
#ifndef TESTS_SUPPORT_CREW_H
#define TESTS_SUPPORT_CREW_H

#include "support/check.h"

#include <stdbool.h>
#include <stowage/team.h>

/* A team, and a communicator with the same ranks for the test's own use. */
typedef struct crew {
    MPI_Comm comm;
    stow_team *team;
    stow_team_options options;
    int rank, size;
} crew;

/* All the ranks, with default options, while RUN_ON_ALL_RANKS() runs. */
extern crew world;

static inline bool is_last(void) { return world.rank == world.size - 1; }

/* With MPI_THREAD_MULTIPLE if $STOW_TEST_THREADS is set. */
void start_mpi(void);

/* Starts and ends MPI around the tests. Any failure ends the job. */
#define RUN_ON_ALL_RANKS(tests) run_on_all_ranks(tests, COUNT_OF(tests))
int run_on_all_ranks(const struct CMUnitTest *tests, int count);

/* Collective over all ranks. Those with the same `colour` end up together; for MPI_UNDEFINED the
 * size is 0. */
crew form_crew(int colour, stow_team_options options);
void disband_crew(crew *c);

stow_team_options random_team_options(void);

bool shares_node(const crew *c, int rank);
bool leads_node(const crew *c);

/* A property test in which the ranks split into two crews of random sizes and options, which work
 * side by side. The ranks of one crew must draw the same random numbers. */
void check_crew_property(int cases, void (*property)(const crew *c));

#endif
