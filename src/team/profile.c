#include "team/profile.h"

#include "core/base/settings.h"
#include "team/agree.h"
#include "team/checks.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const names[STOW_ACTIVITIES] = {[STOW_MAKING_ARRAYS] = "create",
                                                   [STOW_PLANNING] = "plan",
                                                   [STOW_UPDATING_GHOSTS] = "ghosts",
                                                   [STOW_ADDING_GHOSTS] = "ghosts-add",
                                                   [STOW_COPYING] = "copy",
                                                   [STOW_REDUCING] = "reduce",
                                                   [STOW_COMPUTING] = "arithmetic",
                                                   [STOW_MOVING_ROWS] = "ragged",
                                                   [STOW_GETTING_CELLS] = "get",
                                                   [STOW_PUTTING_CELLS] = "put",
                                                   [STOW_UPDATING_CELLS] = "accumulate",
                                                   [STOW_SYNCING] = "sync",
                                                   [STOW_COMMITTING] = "commit",
                                                   [STOW_RESTORING] = "restore",
                                                   [STOW_PUBLISHING] = "publish",
                                                   [STOW_CHECKING_JOB] = "job-check"};

/* A launcher may pass the variable to only some hosts. */
stow_status stow_profile_start(stow_team *team) {
    bool is_on = false;
    stow_status status = stow_settings_check();
    if (status == STOW_OK) status = stow_read_switch("STOW_PROFILE", &is_on);
    STOW_TRY(stow_agree(team, status));
    int64_t is_wanted = is_on;
    STOW_TRY(stow_team_reduce(team, &is_wanted, 1, MPI_MAX));
    if (!is_wanted) return STOW_OK;
    team->profile = calloc(1, sizeof *team->profile);
    if (team->profile) team->profile->created = stow_seconds();
    return stow_agree(team, team->profile ? STOW_OK : STOW_NO_MEMORY());
}

stow_profile *stow_profile_enter(stow_profile *profile, stow_activity activity, int calls) {
    if (profile->activity != STOW_IDLE) return NULL;
    profile->activity = activity;
    profile->tallies[activity].calls += calls;
    profile->entered = stow_seconds();
    return profile;
}

void stow_profile_leave(stow_profile *profile) {
    profile->tallies[profile->activity].seconds += stow_seconds() - profile->entered;
    profile->activity = STOW_IDLE;
}

/* The last row is that of all activities together. */
enum { TOTAL = STOW_ACTIVITIES, ROWS };
enum { CALLS, BYTES, TIME, WAITING, COLUMNS };

typedef struct table {
    /* The bytes of a large job outgrow 64 bits within hours. */
    double sum[ROWS][COLUMNS], least[ROWS][COLUMNS], most[ROWS][COLUMNS];
    int64_t slowest[ROWS];
    double device_bytes[STOW_TRANSPORTS];
} table;

static void enter_own_figures(const stow_profile *profile, table *t) {
    for (int row = STOW_IDLE + 1; row < TOTAL; row++) {
        const stow_tally *tally = &profile->tallies[row];
        const double own[COLUMNS] = {(double)tally->calls, (double)tally->bytes, tally->seconds,
                                     tally->waiting};
        for (int column = 0; column < COLUMNS; column++)
            t->sum[TOTAL][column] += t->sum[row][column] = own[column];
    }
    memcpy(t->device_bytes, profile->device_bytes, sizeof t->device_bytes);
    memcpy(t->least, t->sum, sizeof t->sum);
    memcpy(t->most, t->sum, sizeof t->sum);
}

static stow_status combine(const stow_team *team, void *figures, size_t bytes, MPI_Op op) {
    if (team->size == 1) return STOW_OK;
    return STOW_MPI(MPI_Allreduce, MPI_IN_PLACE, figures, (int)(bytes / sizeof(double)), MPI_DOUBLE,
                    op, team->comm);
}

static stow_status combine_ranks(const stow_team *team, table *t) {
    stow_team_meet(team);
    STOW_WATCH(team);
    STOW_TRY(combine(team, t->most, sizeof t->most, MPI_MAX));
    for (int row = 0; row < ROWS; row++)
        t->slowest[row] = t->sum[row][TIME] == t->most[row][TIME] ? team->rank : team->size;
    STOW_TRY(stow_team_reduce(team, t->slowest, ROWS, MPI_MIN));
    STOW_TRY(combine(team, t->least, sizeof t->least, MPI_MIN));
    STOW_TRY(combine(team, t->device_bytes, sizeof t->device_bytes, MPI_SUM));
    return combine(team, t->sum, sizeof t->sum, MPI_SUM);
}

static void print_spread(FILE *out, const table *t, int row, int column, int ranks) {
    fprintf(out, "  %10.6f %10.6f %10.6f", t->least[row][column], t->sum[row][column] / ranks,
            t->most[row][column]);
}

static void print_rows(FILE *out, const table *t, int ranks) {
    fprintf(out, "%-10s %11s %16s  %10s %10s %10s  %10s %10s %10s  %7s\n", "operation", "calls",
            "bytes", "time-min", "time-mean", "time-max", "wait-min", "wait-mean", "wait-max",
            "slowest");
    for (int row = STOW_IDLE + 1; row < ROWS; row++) {
        if (row != TOTAL && t->most[row][CALLS] == 0) continue;
        fprintf(out, "%-10s %11.0f %16.0f", row == TOTAL ? "total" : names[row],
                t->most[row][CALLS], t->sum[row][BYTES]);
        print_spread(out, t, row, TIME, ranks);
        print_spread(out, t, row, WAITING, ranks);
        fprintf(out, "  %7" PRId64 "\n", t->slowest[row]);
    }
}

static void print_transports(FILE *out, const table *t) {
    for (stow_transport way = 0; way < (stow_transport)STOW_TRANSPORTS; way++)
        if (t->device_bytes[way] > 0)
            fprintf(out, "transport %-12s %16.0f\n", stow_transport_name(way),
                    t->device_bytes[way]);
}

/* In one write, so that the tables of teams which end together do not mix. */
static void print_table(const stow_team *team, const table *t, int ranks) {
    char text[4096] = "";
    FILE *out = fmemopen(text, sizeof text - 1, "w");
    if (!out) return;
    fprintf(out, "stowage: profile of a team of %d rank%s over %.3f s%s\n", team->size,
            team->size == 1 ? "" : "s", stow_seconds() - team->profile->created,
            ranks < team->size ? "; of rank 0 only, since MPI has been finalized" : "");
    print_rows(out, t, ranks);
    print_transports(out, t);
    fclose(out);
    fputs(text, stderr);
}

void stow_profile_finish(stow_team *team) {
    if (!team->profile) return;
    table t = {0};
    enter_own_figures(team->profile, &t);
    const bool can_talk = stow_team_can_talk(team);
    if ((!can_talk || combine_ranks(team, &t) == STOW_OK) && team->rank == 0)
        print_table(team, &t, can_talk ? team->size : 1);
    free(team->profile);
    team->profile = NULL;
}
