/* When the program must have ended. Times are those of stow_seconds(). */
#ifndef STOW_JOB_DEADLINE_H
#define STOW_JOB_DEADLINE_H

#include "core/base/error.h"

#include <stowage/job.h>

typedef struct stow_job_deadline {
    double time; /* infinite if there is none */
    double margin;
    /* The same if this run had a whole allocation to itself, as the next one would at best. */
    double best_time;
} stow_job_deadline;

/* From the options, the environment and Slurm. A setting that cannot be read is an error, but a
 * Slurm that does not answer only gives no deadline, and a warning. */
stow_status stow_deadline_find(const stow_job_options *options, double now,
                               stow_job_deadline *deadline);

/* Asks squeue how long the job has left, which may be infinite. */
bool stow_slurm_time_left(const char *job, double *seconds);

#endif
