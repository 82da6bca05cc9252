/* Logs, fails, delays or dies at the system calls that this process makes inside one directory.
 *
 * The kernel hands each call to a thread of ours (a seccomp listener), which makes it in the
 * caller's stead, or not. So no call slips past as it would past a wrapper of libc, and unlike
 * under ptrace the leak checker still works. */
#ifndef TESTS_FAULTS_SABOTEUR_H
#define TESTS_FAULTS_SABOTEUR_H

#include <stdbool.h>

/* Covers this thread and those that it starts later. False where the kernel does not allow it.
 * Each call appends a line to `office`/trace: rank, call, file, result and action, between tabs. */
bool saboteur_start(const char *office, int rank);

/* Replaces the directory and the rules. A rule is "ACTION CALL FILE N": it strikes the Nth call
 * from now that matches the two shell patterns, or every one if N is 0. The directory's own FILE is
 * ".". Where several rules strike, the first counts. The actions:
 *
 *   fail=ERRNO   do not make the call, and give that error, or success for 0
 *   lie=ERRNO    make the call, and give that error all the same
 *   short        read or write only about half of the bytes
 *   kill         raise SIGKILL instead
 *   hold         create `office`/held.RANK, and make the call once that file has been deleted */
void saboteur_aim(const char *directory, char *const *rules, int count);

/* Puts a line in the trace, with `event` for its call. */
void saboteur_note(const char *event);

#endif
