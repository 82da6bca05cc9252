/* For LD_PRELOAD: makes any MPI take the stand-in's device pointers in MPI_Isend(), MPI_Irecv() and
 * MPI_Sendrecv() of MPI_BYTE. Like a real GPU-aware MPI it goes straight to the memory, and knows
 * nothing of streams. With MOCK_MPI_LIES=1 it claims as much, and leaves the pointers alone. */
#include "cuda_stand_in/stand_in.h"

#include <dlfcn.h>
#include <mpi.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

int MPIX_Query_cuda_support(void);

/* Those sent from device memory since it was last called. */
int64_t gpu_aware_mpi_take_bytes(void);

typedef __typeof__(stand_in_contents) finder;

static _Atomic int64_t bytes_sent;

int MPIX_Query_cuda_support(void) { return 1; }

int64_t gpu_aware_mpi_take_bytes(void) { return atomic_exchange(&bytes_sent, 0); }

/* NULL until the program has loaded the stand-in. */
static finder *find_stand_in(void) {
    static finder *_Atomic known;
    finder *find = known;
    if (find) return find;
    void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    void *address = driver ? dlsym(driver, "stand_in_contents") : NULL;
    memcpy(&find, &address, sizeof find);
    known = find;
    return find;
}

static void *on_host(const void *buffer, int count, MPI_Datatype type) {
    const char *lies = getenv("MOCK_MPI_LIES");
    finder *find = type == MPI_BYTE && !(lies && *lies == '1') ? find_stand_in() : NULL;
    void *contents = find ? find(buffer, count) : NULL;
    return contents ? contents : (void *)buffer;
}

static const void *to_send(const void *buffer, int count, MPI_Datatype type, int to) {
    const void *contents = on_host(buffer, count, type);
    if (contents != buffer && to != MPI_PROC_NULL) bytes_sent += count;
    return contents;
}

int MPI_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request *request) {
    return PMPI_Isend(to_send(buf, count, datatype, dest), count, datatype, dest, tag, comm,
                      request);
}

int MPI_Irecv(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
              MPI_Request *request) {
    return PMPI_Irecv(on_host(buf, count, datatype), count, datatype, source, tag, comm, request);
}

int MPI_Sendrecv(const void *sendbuf, int sendcount, MPI_Datatype sendtype, int dest, int sendtag,
                 void *recvbuf, int recvcount, MPI_Datatype recvtype, int source, int recvtag,
                 MPI_Comm comm, MPI_Status *status) {
    return PMPI_Sendrecv(to_send(sendbuf, sendcount, sendtype, dest), sendcount, sendtype, dest,
                         sendtag, on_host(recvbuf, recvcount, recvtype), recvcount, recvtype,
                         source, recvtag, comm, status);
}
