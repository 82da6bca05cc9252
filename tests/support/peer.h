/* Other processes: this program, executed afresh in a role. They talk in lines of text, so that no
 * test has to sleep or guess. A peer dies with the thread that started it. */
#ifndef TESTS_SUPPORT_PEER_H
#define TESTS_SUPPORT_PEER_H

#include "support/check.h"

#include <errno.h>
#include <stdbool.h>
#include <string.h>
#include <sys/types.h>

#define PRINTF_LIKE(n) __attribute__((format(printf, n, (n) + 1)))

/* For a condition that sets errno when it is false. */
#define assert_system(condition) assert_that(condition, "%s: %s", #condition, strerror(errno))

typedef struct peer {
    pid_t pid;
    int to, from;
    char line[1024]; /* the last one heard */
} peer;

/* Within a role: the test that started it, through the standard input and output. */
extern peer parent;

typedef struct peer_role {
    const char *name;
    void (*play)(char **words); /* those after its name, and then NULL */
} peer_role;

#define ROLE(function)                                                                             \
    { #function, function }

/* First in main(). In a peer it plays the role and exits; a failed assertion there aborts. */
#define PLAY_ROLE_IF_PEER(argv, roles) play_role_if_peer(argv, roles, COUNT_OF(roles))
void play_role_if_peer(char **argv, const peer_role *roles, int count);

/* "ROLE WORD WORD...". The peer has this process's environment. */
PRINTF_LIKE(1) peer start_peer(const char *format, ...);

/* Lines are given without their newline. hear() gives NULL once the other side has hung up. */
PRINTF_LIKE(2) void tell(peer *p, const char *format, ...);
const char *hear(peer *p);
int64_t hear_number(peer *p);
#define assert_heard(p, line) check_heard(p, line, __FILE__, __LINE__)
void check_heard(peer *p, const char *wanted, const char *file, int line);

/* Each returns once it has happened. A stopped peer may be killed. */
void stop_peer(peer *p);
void continue_peer(peer *p);
void kill_peer(peer *p);

/* These hang up first. The one gives waitpid()'s status, and the other asserts that it is 0. */
int wait_for_peer(peer *p);
void finish_peer(peer *p);

/* For a peer that has said all it had to, and waits for a line. Tells it one, and holds it just
 * before its system call number `call` from then on, counted from 0. It must then be killed or
 * released. False, with the peer running, if it gets to answer first. Skips the test where ptrace
 * is not allowed. */
bool tell_and_hold(peer *p, const char *line, int call);
void release_peer(peer *p);

/* Lets a peer that is held make one or more calls, and gives what tell_and_hold() would. */
bool advance_peer(peer *p, int calls);

/* A test with a directory of its own under /dev/shm, which $STOW_SHM_DIR names for it and its
 * peers. It fails if anything is left there. */
#define SHM_TEST(name) cmocka_unit_test_setup_teardown(name, make_shm_directory, end_shm_directory)
int make_shm_directory(void **state);
int end_shm_directory(void **state);
const char *shm_directory(void);
int count_shm_files(void);

/* The file of a name in that directory and the default namespace, until the next call. */
const char *shm_file(const char *name);

#endif
