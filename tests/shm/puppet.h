/* A peer that does as it is told, with one marked segment at a time. Its mark is its process id.
 *
 *   begin NAME LIFETIME    create, and fill in       ready
 *   create NAME LIFETIME   both of these             close
 *   attach NAME TIMEOUT                              clean
 *   open NAME              as a named array          remove NAME
 *
 * When the test hangs up, it exits without closing. */
#ifndef TESTS_SHM_PUPPET_H
#define TESTS_SHM_PUPPET_H

#include "shm/fixture.h"

void puppet(char **words);

/* It is waiting for its first order. */
peer start_puppet(void);

typedef struct answer {
    stow_status status;
    int64_t mark; /* of what it holds now, or 0 */
    bool created;
} answer;

answer hear_answer(peer *p);

/* The order must succeed. */
answer command(peer *p, const char *order);

/* A new puppet that has carried out the order. */
peer puppet_after(const char *order);

/* The body of main(). */
#define RUN_WITH_PUPPETS(argv, tests)                                                              \
    (play_role_if_peer(argv, &(peer_role)ROLE(puppet), 1),                                         \
     cmocka_run_group_tests(tests, NULL, NULL))

#endif
