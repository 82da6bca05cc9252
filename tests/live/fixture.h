/* A simulation that publishes a row as "u", with the number of the step in every cell, and peers
 * that are such a simulation or its viewer. */
#ifndef TESTS_LIVE_FIXTURE_H
#define TESTS_LIVE_FIXTURE_H

#include "shm/fixture.h"
#include "support/arrays.h"

#include <stowage/publish.h>
#include <stowage/viewer.h>

typedef struct simulation {
    stow_array *array;
    stow_publisher *publisher;
    int64_t step;
} simulation;

simulation start_simulation(stow_team *team);
void advance(simulation *s, int64_t steps);
void end_simulation(simulation *s);

stow_viewer *attach_viewer(const char *name);

/* Closes what it gets, and after a failure asserts that it got NULL. */
stow_status try_viewing(const char *name);

/* A snapshot that comes must hold its step. */
stow_status look(stow_viewer *viewer, double timeout, int64_t *step);

/* A peer that does as it is told, and answers with a number:
 *
 *   publish         0       attach          the status
 *   advance STEPS   0       look TIMEOUT    the step, or minus the status
 *   withdraw        0       close           0
 *
 * When the test hangs up, it exits without closing. */
enum { WAITING = -STOW_ERR_TIMEOUT };
void player(char **words);
peer start_player(void);
int64_t ask(peer *p, const char *order);

#define assert_asked(p, order, wanted)                                                             \
    assert_that(ask(p, order) == (wanted), "\"%s\" gave: %s", order, (p)->line)

/* A new player that has carried out the order, and answered 0. */
peer player_after(const char *order);

/* Collective over all ranks: SHM_TEST's directory, but one on each host. Ending it fails if
 * anything is left there. */
void make_host_directories(void);
void end_host_directories(void);

/* Collective. The ranks of `comm` that are on this host. The caller frees it. */
MPI_Comm host_of(MPI_Comm comm, int *rank);

#endif
