/* How calls fail. */
#ifndef STOWAGE_STATUS_H
#define STOWAGE_STATUS_H

#include <stddef.h>
#include <stowage/version.h>

typedef enum stow_status {
    STOW_OK = 0,
    STOW_ERR_ARGUMENT = 1,    /* an argument is invalid or beyond a limit */
    STOW_ERR_MISMATCH = 2,    /* dtypes or shapes contradict each other, or ranks disagree */
    STOW_ERR_STATE = 3,       /* the call is not allowed at this moment */
    STOW_ERR_MEMORY = 4,      /* memory, or room in /dev/shm, ran out */
    STOW_ERR_NOT_FOUND = 5,   /* no such file, name or attribute */
    STOW_ERR_IO = 6,          /* the file system reported an error */
    STOW_ERR_DAMAGED = 7,     /* stored data fails its checks */
    STOW_ERR_CONFLICT = 8,    /* another program holds the shelf or the name, or changed it */
    STOW_ERR_UNSUPPORTED = 9, /* valid input that this version cannot represent */
    STOW_ERR_MPI = 10,        /* MPI reported an error */
    STOW_ERR_TIMEOUT = 11,    /* what was waited for did not happen in time */
    STOW_ERR_CLOSED = 12,     /* the other process has closed its side */
    STOW_ERR_PEER_DIED = 13,  /* the other process has ended without doing so */
    STOW_ERR_NOT_READY = 14,  /* a segment's creator is still at work on it */
    STOW_ERR_DENIED = 15,     /* a segment is not private to this user */
    STOW_ERR_DEVICE = 16      /* an accelerator's driver reported an error */
} stow_status;

/* What the calling thread's latest failed call has to say; "" before any failure. The text belongs
 * to the library and lasts until that thread's next call. Thread-safe. */
STOW_API const char *stow_error_message(void);

/* Prints stow_error_message() and ends the whole job with exit status 1. A failure that the ranks
 * have agreed on (see stowage.h) is printed once. A NULL `file` or a `line` of 0 is left out. */
STOW_API STOW_NORETURN void stow_abort(const char *file, int line);

/* For programs that stop at the first failure. */
#define STOW_CHECK(call) ((call) == STOW_OK ? (void)0 : stow_abort(__FILE__, __LINE__))

#endif
