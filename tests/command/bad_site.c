/* Preloaded into `stowage doctor`, it makes the troubles that STOW_TEST_TROUBLE lists:
 *     no_locks, local_locks     a lock is refused, or granted without being taken
 *     stuck_locks, fatal_locks  locking never returns, or kills the process
 *     file_sync, folder_sync    fsync fails for that kind
 *     no_start                  MPI_Init ends the process
 *     no_sharing, no_rma        MPI refuses that kind of window
 *     counter                   MPI's fetch-and-add always fetches 0 */
#include <errno.h>
#include <fcntl.h>
#include <mpi.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool has(const char *trouble) {
    const char *wanted = getenv("STOW_TEST_TROUBLE");
    return wanted && strstr(wanted, trouble);
}

static int refuse(int error) {
    errno = error;
    return -1;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int fcntl(int descriptor, int command, ...) {
    va_list rest;
    va_start(rest, command);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    if (command == F_OFD_SETLK) {
        if (has("no_locks")) return refuse(ENOLCK);
        if (has("local_locks")) return 0;
        if (has("fatal_locks")) raise(SIGBUS);
        while (has("stuck_locks")) pause();
    }
    return (int)syscall(SYS_fcntl, descriptor, command, argument);
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int fsync(int descriptor) {
    struct stat info;
    if (fstat(descriptor, &info) == 0 && has(S_ISDIR(info.st_mode) ? "folder_sync" : "file_sync"))
        return refuse(EIO);
    return (int)syscall(SYS_fsync, descriptor);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
int MPI_Init(int *argc, char ***argv) {
    if (has("no_start")) exit(EXIT_FAILURE);
    return PMPI_Init(argc, argv);
}

int MPI_Win_allocate_shared(MPI_Aint size, int unit, MPI_Info info, MPI_Comm comm, void *base,
                            MPI_Win *window) {
    if (has("no_sharing")) return MPI_ERR_WIN;
    return PMPI_Win_allocate_shared(size, unit, info, comm, base, window);
}

int MPI_Win_create(void *base, MPI_Aint size, int unit, MPI_Info info, MPI_Comm comm,
                   MPI_Win *window) {
    return has("no_rma") ? MPI_ERR_WIN : PMPI_Win_create(base, size, unit, info, comm, window);
}

int MPI_Fetch_and_op(const void *value, void *old, MPI_Datatype type, int rank, MPI_Aint place,
                     MPI_Op op, MPI_Win window) {
    if (!has("counter")) return PMPI_Fetch_and_op(value, old, type, rank, place, op, window);
    memset(old, 0, sizeof(int64_t));
    return MPI_SUCCESS;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
