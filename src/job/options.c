#include "job/options.h"

#include "core/base/hash.h"
#include "core/base/settings.h"
#include "shelf/commit/commit.h"
#include "team/agree.h"

#include <math.h>

#define LONGEST_TIME_LIMIT 1e12

static stow_status check_included(const stow_team *team, const stow_team *coupled) {
    if (team->size == 1) return STOW_OK;
    MPI_Group part = MPI_GROUP_NULL, whole = MPI_GROUP_NULL, common = MPI_GROUP_NULL;
    int included = 0;
    if (coupled->size > 1 && MPI_Comm_group(team->comm, &part) == MPI_SUCCESS &&
        MPI_Comm_group(coupled->comm, &whole) == MPI_SUCCESS &&
        MPI_Group_intersection(part, whole, &common) == MPI_SUCCESS)
        MPI_Group_size(common, &included);
    if (part != MPI_GROUP_NULL) MPI_Group_free(&part);
    if (whole != MPI_GROUP_NULL) MPI_Group_free(&whole);
    if (common != MPI_GROUP_NULL) MPI_Group_free(&common);
    if (included == team->size) return STOW_OK;
    return STOW_FAIL(STOW_ERR_ARGUMENT, "the coupled team lacks ranks of the shelf's team");
}

stow_status stow_job_find_voters(stow_team *team, stow_team *coupled, stow_team **voters) {
    *voters = coupled ? coupled : team;
    const stow_digest digests[] = {{"the coupled team", coupled ? (uint64_t)coupled->size : 0}};
    return STOW_AGREE_ON(team, coupled ? check_included(team, coupled) : STOW_OK, digests);
}

static stow_status check_here(const stow_shelf *shelf, const stow_job_options *o) {
    if (shelf->io.options.read_only) return STOW_FAIL(STOW_ERR_STATE, "the shelf is read-only");
    if (o->every_steps < 0 || !(o->every_seconds >= 0 && o->time_limit >= 0 && o->margin >= 0))
        return STOW_FAIL(STOW_ERR_ARGUMENT,
                         "an interval, the time limit or the margin is negative or not a number");
    if (isinf(o->margin)) return STOW_FAIL(STOW_ERR_ARGUMENT, "the margin is infinite");
    if (!(o->mtbf >= 0))
        return STOW_FAIL(STOW_ERR_ARGUMENT,
                         "the mean time between failures is negative or not a number");
    return STOW_CHECK_RESERVED(o, "the job's options");
}

stow_status stow_job_check_options(const stow_team *voters, const stow_shelf *shelf,
                                   const stow_job_options *options, stow_status status) {
    if (status == STOW_OK) status = check_here(shelf, options);
    const double times[] = {options->every_seconds, options->margin, options->mtbf};
    const stow_digest digests[] = {
        {"the options", STOW_HASH(times, (uint64_t)options->every_steps)}};
    return STOW_AGREE_ON(voters, status, digests);
}

/* Ranks that subtract the time used from a limit get different ones. */
static stow_status find_shortest_limit(const stow_team *team, double *limit) {
    bool has_one = *limit > 0 && *limit < LONGEST_TIME_LIMIT;
    int64_t microseconds = has_one ? (int64_t)ceil(1e6 * *limit) : INT64_MAX;
    STOW_TRY(stow_team_reduce(team, &microseconds, 1, MPI_MIN));
    *limit = microseconds == INT64_MAX ? 0 : (double)microseconds / 1e6;
    return STOW_OK;
}

static stow_status find_times(const stow_job_options *options, stow_timekeeper *keeper) {
    STOW_TRY(stow_read_duration("STOW_MTBF", &keeper->mtbf));
    if (options->mtbf > 0) keeper->mtbf = options->mtbf;
    return stow_deadline_find(options, keeper->began, &keeper->deadline);
}

/* The hosts' clocks differ, so what is shared is the time that is left. */
stow_status stow_job_share_times(const stow_team *voters, stow_job_options options,
                                 stow_timekeeper *keeper) {
    const stow_job_deadline *found = &keeper->deadline;
    STOW_TRY(find_shortest_limit(voters, &options.time_limit));
    STOW_TRY(stow_agree(voters, voters->rank == 0 ? find_times(&options, keeper) : STOW_OK));
    const double before = stow_seconds();
    double times[] = {found->time - before, found->margin, found->best_time - before, keeper->mtbf};
    STOW_TRY(stow_team_broadcast(voters, times, sizeof times, 0));
    const double now = stow_seconds();
    keeper->deadline = (stow_job_deadline){now + times[0], times[1], now + times[2]};
    keeper->mtbf = times[3];
    keeper->every_seconds = options.every_seconds;
    return STOW_OK;
}
