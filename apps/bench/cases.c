#include "cases.h"

#include "conversation.h"
#include "reach.h"

#ifdef HAVE_PETSC
#define IF_PETSC(contender) (contender)
#else
#define IF_PETSC(contender) NULL
#endif

#ifdef HAVE_GA
#define IF_GA(contender) (contender)
#else
#define IF_GA(contender) NULL
#endif

#ifdef HAVE_FFTW
#define IF_FFTW(contender) (contender)
#else
#define IF_FFTW(contender) NULL
#endif

#ifdef HAVE_HDF5
#define IF_HDF5(contender) (contender)
#else
#define IF_HDF5(contender) NULL
#endif

#ifdef HAVE_CUB
#define IF_CUB(contender) (contender)
#else
#define IF_CUB(contender) NULL
#endif

/* See device/cube.h for the edges that the rivals' kernels take. */
#define DEVICE_CUBE(cells) .on_one_device = true, .edge = (cells), .quick_edge = 32
#define ON_A_GPU(speedup) .target = (speedup), .target_needs_gpu = true

#define DEVICE_STEP(size, cells)                                                                   \
    {                                                                                              \
        .name = "device-step-" size, .summary = "a whole heat step on one device, with no wait",   \
        ON_A_GPU(0.95), .work = {.ndim = 3, .periodic = true}, DEVICE_CUBE(cells),                 \
        .stowage = &stowage_device_step, .rivals = {                                               \
            {"hand-written kernels", &kernel_step}                                                 \
        }                                                                                          \
    }

/* Stowage may take a tenth longer than its rival. */
#define ACROSS_HOSTS .spans_hosts = true, .target = 0.91

#define HOSTS_GHOSTS(size, words, cut, cells, rival)                                               \
    {                                                                                              \
        .name = "hosts-ghost-" size, .summary = "face ghosts between hosts, " words, ACROSS_HOSTS, \
        .work = {.ndim = 3, .cut_axis = (cut), .periodic = true}, .edge = (cells),                 \
        .quick_edge = 16, .stowage = &stowage_ghosts, .rivals = {                                  \
            {"hand-packed Isend/Irecv", (rival)}                                                   \
        }                                                                                          \
    }

#define HOSTS_COMMIT(suffix, words, cut, speedup)                                                  \
    {                                                                                              \
        .name = "hosts-commit" suffix, .summary = "write from several hosts until durable" words,  \
        .spans_hosts = true, .target = (speedup),                                                  \
        .work = {.ndim = 3, .cut_axis = (cut), .uses_files = true}, .edge = 512, .quick_edge = 48, \
        .runs_once = true, .stowage = &stowage_commit, .rivals = {                                 \
            {"parallel HDF5 and fsync", IF_HDF5(&hdf5_commit)}                                     \
        }                                                                                          \
    }

#define LOCAL_COMMIT(speedup)                                                                      \
    .target = (speedup), .work = {.ndim = 3, .uses_files = true, .uses_local = true}, .edge = 512, \
    .quick_edge = 80, .runs_once = true, .stowage = &stowage_commit_local

#define DEVICE_STALL(speedup)                                                                      \
    ON_A_GPU(speedup), .work = {.ndim = 3, .uses_files = true}, .on_one_device = true,             \
                       .edge = 512, .quick_edge = 64, .runs_once = true,                           \
                       .rivals = {{"a pinned download", &driver_download}}

const bench_case cases[] = {
    {.name = "ghost-small",
     .summary = "periodic face ghosts of a small array",
     .target = 2.0,
     .work = {.ndim = 3, .periodic = true},
     .edge = 32,
     .quick_edge = 16,
     .stowage = &stowage_ghosts,
     .rivals = {{"hand-packed Isend/Irecv", &mpi_ghosts},
                {"PETSc DMDA", IF_PETSC(&petsc_ghosts)},
                {"Global Arrays", IF_GA(&ga_ghosts)}}},
    {.name = "ghost-large",
     .summary = "periodic face ghosts of a large array",
     .target = 1.0,
     .work = {.ndim = 3, .periodic = true},
     .edge = 256,
     .quick_edge = 40,
     .stowage = &stowage_ghosts,
     .rivals = {{"hand-packed Isend/Irecv", &mpi_ghosts},
                {"PETSc DMDA", IF_PETSC(&petsc_ghosts)},
                {"Global Arrays", IF_GA(&ga_ghosts)}}},
    {.name = "ghost-strided",
     .summary = "periodic face ghosts, cut on the last axis",
     .target = 1.2,
     .work = {.ndim = 3, .cut_axis = 2, .periodic = true},
     .edge = 256,
     .quick_edge = 40,
     .stowage = &stowage_ghosts,
     .rivals = {{"hand-packed Isend/Irecv", &mpi_strided_ghosts},
                {"PETSc DMDA", IF_PETSC(&petsc_ghosts)},
                {"Global Arrays", IF_GA(&ga_ghosts)}}},
    {.name = "ghost-node",
     .summary = "face ghosts at node grain, not periodic",
     .target = 50,
     .work = {.ndim = 3, .grain = STOW_GRAIN_NODE},
     .edge = 256,
     .quick_edge = 40,
     .stowage = &stowage_ghosts,
     .rivals = {{"hand-packed Isend/Irecv", &mpi_ghosts}}},
    {.name = "heat-small",
     .summary = "a whole heat step on a small array",
     .work = {.ndim = 3, .periodic = true},
     .edge = 32,
     .quick_edge = 16,
     .stowage = &stowage_heat,
     .rivals = {{"PETSc DMDA", IF_PETSC(&petsc_heat)}}},
    {.name = "heat-large",
     .summary = "a whole heat step on a large array",
     .work = {.ndim = 3, .periodic = true},
     .edge = 256,
     .quick_edge = 40,
     .stowage = &stowage_heat,
     .rivals = {{"PETSc DMDA", IF_PETSC(&petsc_heat)}}},
    {.name = "redistribute",
     .summary = "copy from rows to columns",
     .target = 1.6,
     .work = {.ndim = 2},
     .edge = 4096,
     .quick_edge = 256,
     .stowage = &stowage_copy,
     .rivals = {{"hand-packed Isend/Irecv", &mpi_packed_redistribute},
                {"MPI_Alltoallw", &mpi_redistribute},
                {"Global Arrays", IF_GA(&ga_redistribute)}}},
    {.name = "transpose",
     .summary = "transpose from rows to rows",
     .target = 2.5,
     .work = {.ndim = 2, .transposes = true},
     .edge = 4096,
     .quick_edge = 256,
     .stowage = &stowage_copy,
     .rivals = {{"FFTW MPI", IF_FFTW(&fftw_transpose)}, {"Global Arrays", IF_GA(&ga_transpose)}}},
    {.name = "sum",
     .summary = "correctly rounded sum, against inexact ones",
     .target = 0.9,
     .work = {.ndim = 1},
     .edge = 32 << 20,
     .quick_edge = 1 << 17,
     .stowage = &stowage_sum,
     .rivals = {{"PETSc VecSum", IF_PETSC(&petsc_sum)}, {"plain loop", &plain_sum}}},
    {.name = "create",
     .summary = "create and destroy a small array",
     .target = 10,
     .work = {.ndim = 2},
     .edge = 64,
     .quick_edge = 64,
     .stowage = &stowage_create,
     .rivals = {{"MPI_Win_allocate_shared", &mpi_create}, {"Global Arrays", IF_GA(&ga_create)}}},
    {.name = "get",
     .summary = "one element of the next rank",
     .target = 4,
     .work = {.ndim = 2, .access = GETS, .operations = ELEMENTS_PER_RUN},
     .edge = 2048,
     .quick_edge = 128,
     .obstacle = reach_obstacle,
     .stowage = &stowage_access,
     .rivals = {{"MPI RMA", &mpi_get}, {"Global Arrays", IF_GA(&ga_access)}}},
    {.name = "fetch-add",
     .summary = "one element of the next rank, uncontended",
     .target = 3,
     .work = {.ndim = 2, .access = FETCHES_AND_ADDS, .operations = ELEMENTS_PER_RUN},
     .edge = 2048,
     .quick_edge = 128,
     .obstacle = reach_obstacle,
     .stowage = &stowage_access,
     .rivals = {{"MPI RMA", &mpi_fetch_add}, {"Global Arrays", IF_GA(&ga_access)}}},
    {.name = "accumulate",
     .summary = "a patch of the next rank",
     .target = 1.7,
     .work = {.ndim = 2, .access = ACCUMULATES},
     .edge = 2048,
     .quick_edge = 128,
     .obstacle = reach_obstacle,
     .stowage = &stowage_access,
     .rivals = {{"MPI RMA", &mpi_accumulate}, {"Global Arrays", IF_GA(&ga_access)}}},
    {.name = "gather",
     .summary = "100,000 random elements",
     .target = 6,
     .work = {.ndim = 2, .access = GATHERS},
     .edge = 2048,
     .quick_edge = 128,
     .obstacle = reach_obstacle,
     .stowage = &stowage_access,
     .rivals = {{"MPI RMA", &mpi_gather}, {"Global Arrays", IF_GA(&ga_access)}}},
    {.name = "commit",
     .summary = "write until durable",
     .target = 0.95,
     .work = {.ndim = 3, .uses_files = true},
     .edge = 512,
     .quick_edge = 48,
     .runs_once = true,
     .stowage = &stowage_commit,
     .rivals = {{"parallel HDF5 and fsync", IF_HDF5(&hdf5_commit)},
                {"pwrite and fsync", &plain_commit}}},
    {.name = "commit-strided",
     .summary = "write until durable, cut on the last axis",
     .target = 1.2,
     .work = {.ndim = 3, .cut_axis = 2, .uses_files = true},
     .edge = 512,
     .quick_edge = 48,
     .runs_once = true,
     .stowage = &stowage_commit,
     .rivals = {{"parallel HDF5 and fsync", IF_HDF5(&hdf5_commit)}}},
    {.name = "commit-stall",
     .summary = "commit, until the program goes on",
     .target = 4,
     .work = {.ndim = 3, .uses_files = true},
     .edge = 512,
     .quick_edge = 48,
     .runs_once = true,
     .stowage = &stowage_stall,
     .rivals = {{"parallel HDF5 without fsync", IF_HDF5(&hdf5_write)}}},
    {.name = "commit-local",
     .summary = "a local commit in the steady state, until it would outlive the processes",
     LOCAL_COMMIT(5),
     .rivals = {{"a new file for each rank", &local_files}}},
    {.name = "commit-many",
     .summary = "write each row as an array of its own, until durable",
     .target = 1.5,
     .work = {.ndim = 2, .shape = {1000}, .cut_axis = 1, .uses_files = true},
     .edge = 1024,
     .quick_edge = 16,
     .runs_once = true,
     .stowage = &stowage_commit_many,
     .rivals = {{"parallel HDF5 and fsync", IF_HDF5(&hdf5_commit_many)}}},
    {.name = "commit-many-first",
     .summary = "commit-many as the first commit of a run",
     .work = {.ndim = 2, .shape = {1000}, .cut_axis = 1, .uses_files = true},
     .edge = 1024,
     .quick_edge = 16,
     .runs_once = true,
     .stowage = &stowage_first_commit_many,
     .rivals = {{"parallel HDF5 and fsync", IF_HDF5(&hdf5_commit_many)}}},
    {.name = "restore",
     .summary = "open, read from the page cache and close",
     .target = 0.8,
     .work = {.ndim = 3, .uses_files = true},
     .edge = 512,
     .quick_edge = 48,
     .stowage = &stowage_restore,
     .rivals = {{"parallel HDF5", IF_HDF5(&hdf5_restore)}}},
    {.name = "restore-strided",
     .summary = "open, read and close, cut on the last axis",
     .target = 2.5,
     .work = {.ndim = 3, .cut_axis = 2, .uses_files = true},
     .edge = 512,
     .quick_edge = 48,
     .stowage = &stowage_restore,
     .rivals = {{"parallel HDF5", IF_HDF5(&hdf5_strided_restore)}}},
    {.name = "map",
     .summary = "open, map unverified, read one element and close",
     .target = 50,
     .work = {.ndim = 3, .uses_files = true},
     .edge = 512,
     .quick_edge = 48,
     .stowage = &stowage_map,
     .rivals = {{"parallel HDF5 reading it all", IF_HDF5(&hdf5_restore)}}},
    {.name = "channel-latency",
     .summary = "one way of a ping-pong",
     .target = 2.5,
     .work = {.ndim = 1,
              .shape = {1},
              .is_message = true,
              .operations = MESSAGES_PER_RUN,
              .replies = true},
     .obstacle = conversation_obstacle,
     .stowage = &stowage_channel,
     .rivals = {{"MPI_Send", &mpi_channel}}},
    {.name = "channel-stream",
     .summary = "one message of a stream, copied in and out",
     .target = 1.5,
     .work = {.ndim = 1, .shape = {512}, .is_message = true, .operations = MESSAGES_PER_RUN},
     .obstacle = conversation_obstacle,
     .stowage = &stowage_channel,
     .rivals = {{"MPI_Send", &mpi_channel}, {"one slot with a spin flag", &plain_channel}}},
    {.name = "merge",
     .summary = "join the rows of 8 packs, on one rank",
     .target = 1.0,
     .work = {.ndim = 3},
     .edge = 512,
     .quick_edge = 48,
     .runs_once = true,
     .stowage = &stowage_merge,
     .rivals = {{"memcpy into a fresh POSIX segment", &plain_merge}}},
    {.name = "upload",
     .summary = "from pinned memory to the ranks' devices",
     .target = 0.9,
     .work = {.ndim = 2, .shape = {8192}},
     .edge = 4096,
     .quick_edge = 64,
     .obstacle = upload_obstacle,
     .stowage = &stowage_upload,
     .rivals = {{"the driver's own writes", &driver_upload}}},
    {.name = "device-ghost",
     .summary = "periodic face ghosts on one device",
     .target = 0.9,
     .work = {.ndim = 3, .periodic = true},
     DEVICE_CUBE(256),
     .stowage = &stowage_device_ghosts,
     .rivals = {{"one hand-written kernel", &kernel_ghosts}}},
    {.name = "device-ghost-large",
     .summary = "periodic face ghosts of a large array on one device",
     ON_A_GPU(0.9),
     .work = {.ndim = 3, .periodic = true},
     DEVICE_CUBE(512),
     .stowage = &stowage_device_ghosts,
     .rivals = {{"one hand-written kernel", &kernel_ghosts}}},
    DEVICE_STEP("small", 128),
    DEVICE_STEP("medium", 256),
    DEVICE_STEP("large", 512),
    {.name = "device-sum",
     .summary = "correctly rounded sum on one device, against inexact ones",
     ON_A_GPU(0.8),
     .work = {.ndim = 3},
     DEVICE_CUBE(512),
     .stowage = &stowage_device_sum,
     .rivals = {{"a tree of sums", &kernel_sum}, {"CUB", IF_CUB(&cub_sum)}},
     .last_rival_needs_cuda = true},
    {.name = "device-copy",
     .summary = "copy within one device",
     ON_A_GPU(0.9),
     .work = {.ndim = 3},
     DEVICE_CUBE(256),
     .stowage = &stowage_device_copy,
     .rivals = {{"the driver's own copy", &driver_copy}}},
    {.name = "device-transpose",
     .summary = "reverse the axes within one device",
     ON_A_GPU(0.9),
     .work = {.ndim = 3, .transposes = true},
     DEVICE_CUBE(256),
     .stowage = &stowage_device_copy,
     .rivals = {{"a tiled kernel", &kernel_transpose}}},
    {.name = "device-fill",
     .summary = "fill on one device",
     ON_A_GPU(0.9),
     .work = {.ndim = 3},
     DEVICE_CUBE(256),
     .stowage = &stowage_device_fill,
     .rivals = {{"a plain kernel", &kernel_fill}}},
    {.name = "device-axpby",
     .summary = "y = ax + by on one device",
     ON_A_GPU(0.9),
     .work = {.ndim = 3},
     DEVICE_CUBE(256),
     .stowage = &stowage_device_axpby,
     .rivals = {{"a plain kernel", &kernel_axpby}}},
    {.name = "device-stall",
     .summary = "commit from a device with spare memory, until the program goes on",
     DEVICE_STALL(8),
     .stowage = &stowage_device_stall},
    {.name = "device-stall-full",
     .summary = "commit from a device with no room for a snapshot, until the program goes on",
     DEVICE_STALL(0.8),
     .obstacle = filling_obstacle,
     .stowage = &stowage_full_device_stall},
    HOSTS_GHOSTS("small", "of a small array", 0, 32, &mpi_ghosts),
    HOSTS_GHOSTS("large", "of a large array", 0, 256, &mpi_ghosts),
    HOSTS_GHOSTS("strided", "cut on the last axis", 2, 256, &mpi_strided_ghosts),
    {.name = "hosts-redistribute",
     .summary = "copy from rows to columns between hosts",
     ACROSS_HOSTS,
     .work = {.ndim = 2},
     .edge = 4096,
     .quick_edge = 256,
     .stowage = &stowage_copy,
     .rivals = {{"hand-packed Isend/Irecv", &mpi_packed_redistribute},
                {"MPI_Alltoallw", &mpi_redistribute}}},
    HOSTS_COMMIT("", "", 0, 0.95),
    HOSTS_COMMIT("-strided", ", cut on the last axis", 2, 0.91),
    {.name = "hosts-commit-local",
     .summary = "a local commit in the steady state, until it would outlive a host",
     .spans_hosts = true,
     LOCAL_COMMIT(2),
     .rivals = {{"new files on two hosts", &local_files_with_partner}}},
    {.name = "hosts-stall",
     .summary = "commit from several hosts, cut on the last axis, until the program goes on",
     .spans_hosts = true,
     .needs_threads = true,
     .target = 0.7,
     .work = {.ndim = 3, .cut_axis = 2, .uses_files = true},
     .edge = 512,
     .quick_edge = 48,
     .runs_once = true,
     .stowage = &stowage_stall,
     .rivals = {{"memcpy of own cells", &plain_snapshot}}},
};

const int case_count = sizeof cases / sizeof *cases;
_Static_assert(sizeof cases / sizeof *cases <= MOST_CASES, "raise MOST_CASES");

int rival_count(const bench_case *c) {
    int count = 0;
    while (count < MOST_RIVALS && c->rivals[count].name) count++;
    return count;
}
