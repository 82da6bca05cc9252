/* Whether the tasks make one job, and whether its nodes reach each other's memory. */
#include "exam.h"
#include "mpi_cures.h"
#include "output/say.h"

#include <stowage/access.h>
#include <string.h>

#define RMA_CURE ALLOW_RMA ". Only global access and task counters need RMA"

enum { TASKS_EACH = 8 };

static void join(exam *e) {
    e->rank = stow_team_rank(e->team);
    e->ranks = e->chart->ranks = stow_team_size(e->team);
    e->nodes = e->chart->nodes = stow_team_node_count(e->team);
    e->node_ranks = 0;
    for (int r = 0; r < e->ranks; r++) {
        if (stow_team_node_of(e->team, r) != stow_team_node_of(e->team, e->rank)) continue;
        e->node_ranks++;
        e->leads_node &= r >= e->rank;
    }
}

finding check_launcher(exam *e) {
    const launcher *l = &e->chart->launcher;
    if (!l->name) return skipped("one process, without MPI; run it as you would run your job");
    int rank = 0, ranks = 0, first_task = l->task;
    MPI_Init(NULL, NULL);
    e->has_mpi = true;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Allreduce(MPI_IN_PLACE, &first_task, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    e->chart->speaks = rank == 0 && first_task == 0;
    if (first_task != 0) return skipped("the job of task 0 speaks for all");
    if (stow_team_create(MPI_COMM_WORLD, NULL, &e->team) != STOW_OK)
        return failure(l->cure, "%s", stow_error_message());
    join(e);
    if (ranks >= l->tasks)
        return fine("%s started %d rank%s on %d node%s", l->name, ranks, plural(ranks), e->nodes,
                    plural(e->nodes));
    if (ranks == 1)
        return failure(l->cure, "%s started %d tasks, but each thinks that it is alone", l->name,
                       l->tasks);
    return failure(l->cure, "%s started %d tasks, but MPI joins only %d", l->name, l->tasks, ranks);
}

/* The numbers are right if they have the sum and the sum of squares of 0, 1, 2 and so on. */
static finding take_tasks(const exam *e, stow_tasks *tasks) {
    finding own = fine("%d ranks on %d nodes took numbers from one counter", e->ranks, e->nodes);
    uint64_t errors[2] = {0};
    for (int i = 0; i < TASKS_EACH && own.verdict == OK; i++) {
        int64_t number = 0;
        if (stow_tasks_take(tasks, 1, &number) != STOW_OK)
            own = failure(RMA_CURE, "%s: %s", e->host.text, stow_error_message());
        const uint64_t got = (uint64_t)number, due = (uint64_t)e->rank * TASKS_EACH + i;
        errors[0] += got - due;
        errors[1] += got * got - due * due;
    }
    own = worst_of(e, own);
    MPI_Allreduce(MPI_IN_PLACE, errors, 2, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    if (own.verdict != OK || (errors[0] == 0 && errors[1] == 0)) return own;
    return failure(checks[RMA].if_stuck, "a task counter repeated or skipped numbers");
}

/* The library's message spells out the cure before it comes to MPI's own words. */
static finding no_counter(void) {
    const char *message = stow_error_message(), *cause = strstr(message, ": MPI_Win_");
    const char *cure = strstr(message, "MPI_THREAD_MULTIPLE") ? LOWER_THREAD_LEVEL : RMA_CURE;
    if (cause) return failure(cure, "no task counter between the nodes%s", cause);
    return failure(cure, "%s", message);
}

finding check_rma(exam *e) {
    if (e->nodes == 1) return skipped("it takes two nodes");
    stow_team *team = NULL;
    stow_tasks *tasks = NULL;
    stow_status status = make_working_team(e, &team);
    if (status == STOW_OK) status = stow_tasks_create(team, &tasks);
    finding f = status == STOW_OK ? take_tasks(e, tasks) : no_counter();
    stow_tasks_destroy(tasks);
    stow_team_destroy(team);
    return f;
}
