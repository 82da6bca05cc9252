/* Jobs that outlive their allocation: one call in each step says when to commit and when to stop.
 * It heeds signals, the deadline, an interval and requests from outside. See docs/slurm.md. */
#ifndef STOWAGE_JOB_H
#define STOWAGE_JOB_H

#include <stowage/shelf.h>

/* The exit status of a program that has stopped early with its state on the shelf. stowage-run
 * requeues the job on it, unless the stop was asked for or no run could have any time. */
#define STOW_EXIT_RESUME 75

typedef struct stow_job stow_job;

typedef enum stow_advice {
    STOW_GO_ON = 0,
    STOW_COMMIT_NOW = 1,
    STOW_COMMIT_AND_STOP = 2,
    /* Commit with the option `local`. It is given only with `mtbf`, for a shelf that has a local
     * directory, and when nothing calls for a commit to the shelf. */
    STOW_COMMIT_LOCALLY = 3
} stow_advice;

typedef struct stow_job_options {
    /* SIGUSR1, SIGUSR2 or SIGTERM, to any rank, means "commit and stop". The earlier handlers are
     * not called meanwhile, and come back when the process has no such job left. */
    bool catches_signals;
    int64_t every_steps;  /* commit at, or past, each multiple of this; default: never */
    double every_seconds; /* commit this long after the last on the shelf; default: never */
    /* Seconds from now by which the program must have ended. The earliest of this, Slurm's time
     * limit, $STOW_TIME_LIMIT and $STOW_DEADLINE is the deadline. It may differ between ranks,
     * and the shortest counts. The settings are read on rank 0. */
    double time_limit;
    /* Seconds to spare beyond the room for steps and commits. Default: $STOW_MARGIN, or else a
     * tenth of the time until the deadline, but at most 30. */
    double margin;
    /* The mean time between failures of the whole job, in seconds. The job then picks the intervals
     * that lose the least time, from what its commits to the shelf and its local ones have cost.
     * Default: $STOW_MTBF, or none. `every_steps` and `every_seconds` still hold. */
    double mtbf;
    /* For teams that are coupled, each with a shelf and a job: a team of all their ranks. Those
     * jobs give the same advice at the same step. Their calls are then collective over this team,
     * and they need the same options and steps. Local commits are advised only if every one of the
     * shelves has a local directory. */
    stow_team *coupled;
    int64_t reserved[9];
} stow_job_options;

/* Local, and needs no MPI. From now on SIGUSR1, SIGUSR2 and SIGTERM do not end the process. One
 * that comes while no job catches signals is kept for the next that does. Call it first in main().
 */
STOW_API void stow_job_defer_signals(void);

/* Collective. Watches over a shelf that is open for writing, and must stay open until the job has
 * been destroyed. `options` may be NULL. Make it before the restore, so that no signal comes too
 * early. In a Slurm job rank 0 may run `squeue`, once, and warns if it finds no deadline. */
STOW_CHECKED stow_status stow_job_create(stow_shelf *shelf, const stow_job_options *options,
                                         stow_job **out);

/* Collective. It forgets a signal or a request that no advice has answered yet. */
STOW_API void stow_job_destroy(stow_job *job);

/* Collective, after each step, with the number of steps done. Every rank gets the same advice from
 * the same call, and the caller does the committing. After STOW_COMMIT_AND_STOP the advice stays.
 *
 * The ranks meet in the first call. After that they vote in the background, so a rank waits only
 * for one that is a whole vote behind. Advice comes at most two votes after its cause. In this
 * version a vote lasts about 50 ms, but 1 to 16 steps, and a commit ends it.
 *
 * STOW_ERR_MISMATCH: the ranks gave different steps, in the first call or in the last two votes. */
STOW_CHECKED stow_status stow_job_check(stow_job *job, int64_t step, stow_advice *advice);

typedef enum stow_cause {
    STOW_CAUSE_NONE = 0,
    STOW_CAUSE_INTERVAL = 1,
    STOW_CAUSE_TRIAL = 2, /* half the time is gone, and no commit has been measured */
    STOW_CAUSE_REQUEST = 3,
    STOW_CAUSE_DEADLINE = 4,
    STOW_CAUSE_SIGNAL = 5
} stow_cause;

typedef struct stow_job_info {
    stow_cause cause; /* of the latest advice; the same on every rank, as are the next two */
    int signal;       /* its number, for STOW_CAUSE_SIGNAL */
    const char *why;  /* a few words for people, which last for ever */
    bool has_deadline;
    double seconds_left;   /* until the deadline, if there is one */
    double seconds_needed; /* by this rank's measurements, to stop in time; with the margin */
    double interval;       /* between commits, from `every_seconds` or `mtbf`; 0 if there is none */
    double local_interval; /* from any commit to a local one; 0 if none will be advised */
    int64_t reserved[9];
} stow_job_info;

/* Local. */
STOW_CHECKED stow_status stow_job_describe(const stow_job *job, stow_job_info *info);

/* ---- From outside ---- */

typedef struct stow_job_answer {
    char writer[256];   /* its process, host and job, for people */
    bool is_seen_alive; /* false where the file system does not show its lock to this host */
    int64_t generation; /* the newest, when the call returned */
    int64_t reserved[14];
} stow_job_answer;

/* Local, and needs no MPI. Asks the job that is writing to the shelf at `path` to commit, or to
 * commit and stop. The request is for that run alone, and after a stop stowage-run starts no other.
 * With a `timeout` above 0, in seconds, it
 * waits until the job has a new generation and, if it was to stop, has closed the shelf. That may
 * be one whose commit was under way when the job saw the request. `answer` may be NULL.
 *
 * STOW_ERR_NOT_FOUND: no program has the shelf open for writing.
 * STOW_ERR_TIMEOUT: the request stands, but has not been carried out.
 * STOW_ERR_PEER_DIED: the program ended without carrying it out. */
STOW_CHECKED stow_status stow_job_ask(const char *path, stow_advice advice, double timeout,
                                      stow_job_answer *answer);

#endif
