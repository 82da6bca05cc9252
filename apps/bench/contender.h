/* Contenders: Stowage's and the rivals' ways of doing the work of a case. */
#ifndef BENCH_CONTENDER_H
#define BENCH_CONTENDER_H

#include "work.h"

enum { MOST_VARIANTS = 8 };

/* What a contender is built on. It is started when a case first needs it. */
typedef struct library {
    const char *(*version)(void); /* local; called after the start */
    void (*start)(void);          /* optional */
    void (*stop)(void);           /* optional */
} library;

/* Every function is collective, and only `run` and `finish` are timed. A round is one `prepare`,
 * one or more runs, one `finish` and one `check`. */
typedef struct contender {
    const library *library;
    /* Names for the ways to run, if there are several. All are timed, and the fastest counts. */
    const char *variants[MOST_VARIANTS];
    /* Optional, for a rival on a device: why it cannot run there, or NULL. */
    const char *(*obstacle)(const work *w);
    void *(*setup)(const work *w); /* may borrow `w` */
    void (*prepare)(void *state);  /* spoils the result, so that a check can fail; optional */
    void (*run)(void *state, int variant);
    void (*finish)(void *state); /* optional: waits for runs that only enqueue */
    bool (*check)(void *state);  /* this rank's verdict */
    void (*teardown)(void *state);
} contender;

extern const library stowage_library, mpi_library, compiler_library, kernel_library;

extern const contender stowage_ghosts, stowage_heat, stowage_copy, stowage_sum, stowage_create;
extern const contender stowage_commit, stowage_stall, stowage_commit_many;
extern const contender stowage_first_commit_many, stowage_restore, stowage_map;
extern const contender stowage_commit_local, local_files, local_files_with_partner, plain_snapshot;
extern const contender mpi_ghosts, mpi_strided_ghosts, mpi_redistribute, mpi_packed_redistribute,
    mpi_create;
extern const contender stowage_channel, stowage_merge, mpi_channel;
extern const contender plain_sum, plain_commit, plain_channel, plain_merge;
extern const contender petsc_ghosts, petsc_heat, petsc_sum;
extern const contender ga_ghosts, ga_redistribute, ga_transpose, ga_create;
extern const contender stowage_access, ga_access, mpi_get, mpi_fetch_add, mpi_accumulate,
    mpi_gather;
extern const contender fftw_transpose;
extern const contender hdf5_commit, hdf5_write, hdf5_commit_many, hdf5_restore,
    hdf5_strided_restore;

extern const contender stowage_upload, driver_upload;
extern const contender stowage_device_ghosts, stowage_device_step, stowage_device_sum,
    stowage_device_copy, stowage_device_fill, stowage_device_axpby;
extern const contender kernel_ghosts, kernel_step, kernel_sum, cub_sum, driver_copy,
    kernel_transpose, kernel_fill, kernel_axpby;
extern const contender stowage_device_stall, stowage_full_device_stall, driver_download;

/* Collective. Why the upload cannot run, or NULL. */
const char *upload_obstacle(const work *w);

/* Why the device's memory cannot be filled, or NULL. */
const char *filling_obstacle(const work *w);

#endif
