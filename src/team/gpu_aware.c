/* The self-test of GPU-aware MPI. An MPI may have been built for CUDA and still run over a network
 * layer that was not, so what it claims is tried: each rank sends device memory to the next. */
#include "team/agree.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* A buffer this large has its pages of the host's address space to itself. */
#define BUFFER_BYTES (2 * STOW_MIB)
#define HALF_BYTES (BUFFER_BYTES / 2)

/* Short messages are copied and long ones are read in place, by different code. */
static const int64_t sizes[] = {64, HALF_BYTES};

static bool mpi_claims_support(void) {
    const char *cray = getenv("MPICH_GPU_SUPPORT_ENABLED");
    void *address = dlsym(RTLD_DEFAULT, "MPIX_Query_cuda_support");
    int (*query)(void) = NULL;
    memcpy(&query, &address, sizeof query);
    return (cray && strcmp(cray, "1") == 0) || (query && query() == 1);
}

/* The first half of each buffer is sent, and the second received. */
typedef struct trial {
    stow_team *team;
    stow_queue *queue; /* NULL on a rank with no CUDA device, which sends the host's memory */
    stow_scratch *buffer;
    unsigned char *host;
    bool has_decoy;
} trial;

static unsigned char pattern(int rank, int64_t bytes, int64_t at) {
    return (unsigned char)(1 + (rank + bytes + at) % 251);
}

static bool copy(const trial *t, stow_direction direction) {
    return !t->queue ||
           stow_queue_drain(t->queue, stow_copy_run(t->queue, t->buffer->native, 0, t->host,
                                                    BUFFER_BYTES, direction)) == STOW_OK;
}

/* The driver reserves a buffer's addresses on the host too, and an MPI that reads them there would
 * die of SIGSEGV. Made readable, they hold zeros, and such an MPI only fails the test. */
static bool prepare(trial *t, stow_device *device) {
    if (!(t->host = malloc(BUFFER_BYTES))) return false;
    if (!device || device->info.backend != STOW_CUDA) return true;
    if (stow_device_queue(device, &t->queue) != STOW_OK ||
        stow_scratch_take_idle(device, BUFFER_BYTES, &t->buffer) != STOW_OK)
        return false;
    return t->has_decoy = mprotect(t->buffer->native, BUFFER_BYTES, PROT_READ | PROT_WRITE) == 0;
}

static bool pass_round(const trial *t, int64_t bytes, int tag) {
    const stow_team *team = t->team;
    const int next = (team->rank + 1) % team->size;
    const int previous = (team->rank + team->size - 1) % team->size;
    memset(t->host, 0, BUFFER_BYTES);
    for (int64_t at = 0; at < bytes; at++) t->host[at] = pattern(team->rank, bytes, at);
    bool passes = copy(t, STOW_UPLOAD);
    const bool is_current = t->queue && stow_device_enter(t->queue->device) == STOW_OK;
    unsigned char *data = t->queue ? t->buffer->native : t->host;
    passes &= MPI_Sendrecv(data, (int)bytes, MPI_BYTE, next, tag, data + HALF_BYTES, (int)bytes,
                           MPI_BYTE, previous, tag, team->comm, MPI_STATUS_IGNORE) == MPI_SUCCESS;
    if (is_current) t->queue->device->ops->leave();
    passes &= copy(t, STOW_DOWNLOAD);
    for (int64_t at = 0; at < bytes; at++)
        passes &= t->host[HALF_BYTES + at] == pattern(previous, bytes, at);
    return passes;
}

static void clean_up(const trial *t) {
    if (t->has_decoy) {
        madvise(t->buffer->native, BUFFER_BYTES, MADV_DONTNEED);
        mprotect(t->buffer->native, BUFFER_BYTES, PROT_NONE);
    }
    stow_scratch_give_back(t->buffer, NULL);
    free(t->host);
}

stow_status stow_test_gpu_aware_mpi(stow_team *team, stow_device *device, bool *works) {
    trial t = {.team = team};
    int64_t passes = mpi_claims_support() && prepare(&t, device);
    stow_status status = stow_team_reduce(team, &passes, 1, MPI_MIN);
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes && passes && status == STOW_OK; i++) {
        passes = t.host && pass_round(&t, sizes[i], stow_team_next_tags(team, 1));
        status = stow_team_reduce(team, &passes, 1, MPI_MIN);
    }
    clean_up(&t);
    *works = passes;
    return status;
}
