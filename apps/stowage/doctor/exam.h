/* The checks of `stowage doctor`. They run in a child process, the examiner, since what they try
 * may abort or hang. Its parent watches over it, reports and tidies up. */
#ifndef DOCTOR_EXAM_H
#define DOCTOR_EXAM_H

#include "finding.h"
#include "launcher.h"
#include "output/progress.h"

#include <limits.h>
#include <stdatomic.h>
#include <stowage/on_devices.h>

/* In the order in which they run. Those that a hang of the directory would spoil come first. */
typedef enum check_id {
    LAUNCHER,
    SHM_ROOM,
    SHARED_WINDOWS,
    RMA,
    BINDING,
    DEVICES,
    TRANSPORTS,
    WRITABLE,
    VISIBLE,
    LOCKS,
    SYNC,
    SPEED,
    CHECK_COUNT
} check_id;

/* In memory that the examiner shares with its parent. */
typedef struct chart {
    launcher launcher;
    const char *directory;
    int64_t bytes;   /* to commit */
    double patience; /* with one check, in seconds */

    atomic_int done; /* the checks before this one have their findings */
    finding findings[CHECK_COUNT];
    atomic_bool speaks; /* true in one task of the job */
    atomic_int crash;   /* the signal at which the examiner has halted, or 0 */
    int ranks, nodes;
    double commit_rate, read_rate; /* in bytes per second; 0 if not measured */
    stow_traffic traffic;          /* of the trial on devices, for all ranks together */
    bool has_traffic;
    char scratch[PATH_MAX]; /* the folder that this task has to remove, or "" */
    bool can_write;         /* in that folder */
} chart;

typedef struct exam {
    chart *chart;
    bool has_mpi;
    stow_team *team; /* NULL if this process is on its own */
    int rank, ranks, nodes;
    int node_ranks;
    bool leads_node;
    phrase host;
    char folder[PATH_MAX]; /* the scratch folder as this rank would reach it; "" if there is none */
    bool has_written;      /* this node's file in it */
} exam;

typedef struct check {
    const char *name;        /* a lasting interface */
    finding (*run)(exam *e); /* collective; rank 0's result counts, and all get the same verdict */
    const char *if_stuck;    /* the cure if it hangs or dies */
} check;

extern const check checks[CHECK_COUNT];

/* Runs the checks that are not done. Only the first of them, the launcher's, starts MPI. */
void run_checks(chart *c);

finding check_launcher(exam *e), check_shm_room(exam *e), check_shared_windows(exam *e),
    check_rma(exam *e), check_binding(exam *e), check_devices(exam *e), check_transports(exam *e),
    check_writable(exam *e), check_visible(exam *e), check_locks(exam *e), check_sync(exam *e),
    check_speed(exam *e);

/* Collective. The finding with the worst verdict, and of those the first. It is told how many
 * other nodes have a fault as grave. */
finding worst_of(const exam *e, finding own);

/* Collective. MPI's calls, which do nothing in a process on its own. */
void broadcast(const exam *e, int root, void *data, size_t size);
int64_t reduced(const exam *e, MPI_Op op, int64_t own);

/* Collective. A new team that does without shared windows if their check has failed. */
stow_status make_working_team(const exam *e, stow_team **out);

void pause_briefly(void);

#endif
