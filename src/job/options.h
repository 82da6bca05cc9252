/* A job's options: checked, agreed among its ranks, and completed from the environment. */
#ifndef STOW_JOB_OPTIONS_H
#define STOW_JOB_OPTIONS_H

#include "job/timekeeper.h"
#include "team/team.h"

/* Collective over the shelf's team. Gives the team that votes, which includes all its ranks. */
stow_status stow_job_find_voters(stow_team *team, stow_team *coupled, stow_team **voters);

/* Collective over the voters, and first agrees on `status`. */
stow_status stow_job_check_options(const stow_team *voters, const stow_shelf *shelf,
                                   const stow_job_options *options, stow_status status);

/* Collective over the voters. Gives the keeper its deadline and intervals. */
stow_status stow_job_share_times(const stow_team *voters, stow_job_options options,
                                 stow_timekeeper *keeper);

#endif
