/* The part of an operation that goes through MPI. It reaches an owner as runs of bytes in that
 * rank's window, whose contents follow each other in this rank's memory. */
#ifndef STOW_ARRAY_ACCESS_REQUEST_H
#define STOW_ARRAY_ACCESS_REQUEST_H

#include "array/access/access.h"

struct stow_request {
    const stow_team *team; /* for as long as there is an `access` */
    stow_activity activity;
    stow_access *access; /* NULL once it is complete */
    LIST_ENTRY(stow_request) neighbours;
    STOW_LIST(MPI_Request) gets;
    stow_ints written; /* owners */
    int64_t calls;
    /* Frees the buffers, having first given the caller what they got, if `delivers`. */
    void (*unload)(void *cargo, bool delivers);
    void *cargo;
    bool is_getting;
    stow_status status;
    stow_text failure;
};

/* With a zeroed cargo. NULL, and a message, if there is no memory. */
stow_request *stow_request_create(const stow_operation *operation, size_t cargo_bytes,
                                  void (*unload)(void *cargo, bool delivers));

/* These leave it for stow_request_wait(), which reports any failure. Abandoning calls no MPI. */
void stow_request_fail(stow_request *request, stow_status status);
void stow_request_complete(stow_request *request);
void stow_request_abandon(stow_request *request);

/* The description of so many fits in one of Open MPI's packets. */
enum { STOW_RUNS_PER_CALL = 256 };

typedef struct stow_runs {
    const stow_operation *operation;
    stow_request *request;
    int owner;
    char *buffer; /* of the first run that has not been issued */
    int count, bytes;
    MPI_Aint offsets[STOW_RUNS_PER_CALL];
    int lengths[STOW_RUNS_PER_CALL];
} stow_runs;

/* The runs of one request must not overlap, if they are put. Issue what is left at the end. */
stow_status stow_runs_add(stow_runs *runs, int64_t offset, int64_t bytes);
stow_status stow_runs_issue(stow_runs *runs);

/* Of a native dtype. */
MPI_Datatype stow_mpi_type(stow_dtype dtype);

#endif
