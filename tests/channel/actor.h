/* A peer that has one end of a channel, does as it is told, and answers with the status.
 *
 *   create CARGO LIFETIME    move COUNT    sends or receives the next messages, blocking
 *   attach TIMEOUT           begin         borrows a slot; a sender fills half of it
 *   close                    wait          stow_channel_wait(), blocking
 *   exit                     nap MILLISECONDS
 *
 * When the test hangs up, it exits without closing. */
#ifndef TESTS_CHANNEL_ACTOR_H
#define TESTS_CHANNEL_ACTOR_H

#include "channel/fixture.h"

void actor(char **words);

/* It is waiting for its first order. */
peer start_actor(const char *name, stow_channel_end end);

peer creating_actor(const char *name, stow_channel_end end, cargo kind, stow_lifetime lifetime);
peer attached_actor(const char *name, stow_channel_end end);

#define assert_answer(p, status) assert_that(hear_number(p) == (status), "it says: %s", (p)->line)

/* The order must succeed. */
#define order(p, ...) (tell(p, __VA_ARGS__), assert_answer(p, STOW_OK))

/* Returns once the peer has read all that it was told, and sleeps. */
void await_sleep(const peer *p);

/* The body of main(). */
#define RUN_WITH_ACTORS(argv, tests)                                                               \
    (play_role_if_peer(argv, &(peer_role)ROLE(actor), 1), cmocka_run_group_tests(tests, NULL, NULL))

#endif
