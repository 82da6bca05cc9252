/* What the processes of a host share. All that is known about an exported buffer or event stays
 * with its exporter, whose own threads answer the others, whatever its program is doing. */
#ifndef TESTS_CUDA_STAND_IN_IPC_H
#define TESTS_CUDA_STAND_IN_IPC_H

#include "driver.h"

typedef struct question {
    enum { OPEN, CLOSE, GET_RECORD, SET_RECORD, IS_REACHED, REACH } kind;
    int64_t number; /* of a share */
    mark place;
    uint64_t asker; /* ask() fills it in */
} question;

typedef struct answer {
    int result;
    int file; /* the contents of a buffer that was opened, or -1 */
    mark place;
} answer;

/* From now on other processes can ask this one, and tell that it is alive. */
void start_answering(void);
bool is_alive(uint64_t process);

/* It lets go of the lock meanwhile. A process that has ended answers INVALID_HANDLE. */
answer ask(uint64_t process, question q);
answer answer_to(const question *q);

/* The inside of a stow_cu_handle. */
typedef struct ticket {
    share shared;
    uint64_t bytes; /* 0 for an event */
    char uuid[40];
} ticket;

#define BEGIN_IPC_CALL()                                                                           \
    BEGIN_CALL(NEEDS_CONTEXT);                                                                     \
    if (!has_ipc) return NOT_SUPPORTED

/* Exports a buffer's file, which it takes over, or else -1 and an event's latest record. */
share offer(int file, mark *record);
stow_cu_handle handle_of(share shared, const gpu *owner, size_t bytes);

/* It aborts if a live process has it open. It does nothing if nothing was shared. */
void withdraw(share shared);

ticket ticket_in(const stow_cu_handle *handle);

/* For a buffer, the caller gets a file to close. For an event `file` is NULL. */
int open_share(const ticket *t, int *file);
void close_share(share shared);

#endif
