/* The system calls that act on files, and which file each one means. */
#ifndef TESTS_FAULTS_CALLS_H
#define TESTS_FAULTS_CALLS_H

#include <limits.h>
#include <linux/seccomp.h>

typedef struct file_call {
    /* One name for all variants of a call, such as "write" for pwrite too. An open that may create
     * is "create", an fcntl that locks is "lock", and "-direct" is added where O_DIRECT is used. */
    char name[32];
    char path[PATH_MAX]; /* absolute, or empty; for a link or a rename, the new name */
} file_call;

/* From now on these calls stop, on this thread and those that it starts, until they are answered
 * through the descriptor that this returns. -1 where the kernel does not allow that. */
int trap_file_calls(void);

/* From now on such calls succeed at once and are never trapped, where the kernel allows that. */
void skip_syncs(void);
void skip_sleeps(void);

/* For a call that a thread of this process is stopped in. `call` must hold the last one. */
void describe_call(const struct seccomp_data *trapped, file_call *call);

#endif
