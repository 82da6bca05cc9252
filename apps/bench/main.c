/* stowage-bench: times Stowage beside its rivals. To add a case, write its contenders (see
 * contender.h) and give it a row in cases.c. */
#include "device/rig.h"
#include "report.h"
#include "scratch.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { EXIT_RIGHT = 0, EXIT_WRONG = 1, EXIT_USAGE = 2 };

static work work_of(const bench_case *c, const work *job, bool quick) {
    work w = c->work;
    w.rank = job->rank;
    w.ranks = job->ranks;
    w.comm = job->comm;
    w.team = job->team;
    w.directory = job->directory;
    w.local = job->local;
    int64_t edge = quick ? c->quick_edge : c->edge;
    for (int a = 0; a < w.ndim; a++) {
        if (w.shape[a] && (!quick || w.is_message)) continue;
        /* Some rivals cannot leave a rank empty. Copies cut both axes of a matrix. */
        bool may_be_cut = a == w.cut_axis || w.ndim == 2;
        w.shape[a] = may_be_cut && edge < w.ranks ? w.ranks : edge;
    }
    return w;
}

static bool is_right(const outcome *result) {
    for (int i = 0; i < MOST_RIVALS; i++)
        if (result->rivals[i].wrong) return false;
    return !result->stowage.wrong;
}

static bool has_threads(void) {
    int level;
    MPI_Query_thread(&level);
    return level == MPI_THREAD_MULTIPLE;
}

static const char *obstacle_to(const bench_case *c, const work *w) {
    if (c->spans_hosts && stow_team_node_count(w->team) == 1) return "the ranks are on one host";
    if (c->needs_threads && !has_threads())
        return "it needs MPI_THREAD_MULTIPLE, which is asked for only when it is run alone";
    return c->obstacle ? c->obstacle(w) : NULL;
}

/* A case that is skipped is not wrong. */
static bool skip(const bench_case *c, const work *w, const char *obstacle) {
    if (w->rank == 0) fprintf(stderr, "stowage-bench: skipping %s: %s\n", c->name, obstacle);
    return true;
}

/* Whether the results are right. */
static bool run_case(const options *o, const bench_case *c, const work *w) {
    const char *obstacle = obstacle_to(c, w);
    if (!obstacle && w->uses_local) obstacle = scratch_create_local(w);
    if (obstacle) return skip(c, w, obstacle);
    outcome result = measure(c, w, o->quick);
    if (w->uses_local) scratch_remove_local(w);
    if (w->rank == 0) report_case(o, c, w, &result);
    return is_right(&result);
}

static bool run_alone(const options *o, bench_case c, const char *directory) {
    work w =
        work_of(&c, &(work){.ranks = 1, .comm = MPI_COMM_SELF, .directory = directory}, o->quick);
    const char *obstacle = rig_open(&c, &w);
    if (obstacle) return skip(&c, &w, obstacle);
    const bool right = run_case(o, &c, &w);
    rig_close(&w);
    return right;
}

/* Ranks that share a device take turns on it. And a rank that spins, as it would in MPI's own wait,
 * takes a core from a device that runs on the CPUs. */
static bool run_on_one_device(const options *o, const bench_case *c, const work *job) {
    int right = job->rank == 0 && run_alone(o, *c, job->directory), has_ended = false;
    MPI_Request request;
    MPI_Ibcast(&right, 1, MPI_INT, 0, job->comm, &request);
    while (MPI_Test(&request, &has_ended, MPI_STATUS_IGNORE), !has_ended)
        nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
    return right;
}

static int run_cases(const options *o, work job) {
    int status = EXIT_RIGHT;
    STOW_CHECK(stow_team_create(MPI_COMM_WORLD, NULL, &job.team));
    if (job.rank == 0) report_heading(o, job.ranks);
    for (int i = 0; i < o->chosen_count; i++) {
        const bench_case *c = o->chosen[i];
        const work w = work_of(c, &job, o->quick);
        if (!(c->on_one_device ? run_on_one_device(o, c, &job) : run_case(o, c, &w)))
            status = EXIT_WRONG;
    }
    stop_libraries();
    stow_team_destroy(job.team);
    return status;
}

static int run_cases_with_files(const options *o, work job) {
    path directory;
    int error = scratch_create(o->directory, &directory);
    if (error) {
        if (job.rank == 0)
            fprintf(stderr, "stowage-bench: cannot make a directory under '%s': %s\n", o->directory,
                    strerror(error));
        return EXIT_USAGE;
    }
    job.directory = directory.text;
    int status = run_cases(o, job);
    scratch_remove(&directory);
    return status;
}

static bool needs_files(const options *o) {
    for (int i = 0; i < o->chosen_count; i++)
        if (o->chosen[i]->work.uses_files) return true;
    return false;
}

static int obey(const options *o, work job) {
    if (o->help || o->list) {
        if (job.rank == 0 && o->help) print_help();
        if (job.rank == 0 && !o->help) print_cases(o);
        return EXIT_RIGHT;
    }
    return needs_files(o) ? run_cases_with_files(o, job) : run_cases(o, job);
}

/* MPI_THREAD_MULTIPLE puts locks in every call and rules out some transports, so no case gets it
 * for another's sake. */
static bool all_need_threads(const options *o) {
    for (int i = 0; i < o->chosen_count; i++)
        if (!o->chosen[i]->needs_threads) return false;
    return true;
}

/* Above 4 KiB, Open MPI's messages within a host would wait for a handshake, which halves the
 * rivals' speed on small faces and streams. Version 5 renames the setting. The user's value wins.
 */
static void raise_eager_limit(void) {
    const char *old_name = "OMPI_MCA_btl_vader_eager_limit", *name = "OMPI_MCA_btl_sm_eager_limit";
    if (getenv(old_name) || getenv(name)) return;
#if defined(OMPI_MAJOR_VERSION) && OMPI_MAJOR_VERSION < 5
    name = old_name;
#endif
    setenv(name, "32768", 0);
}

int main(int argc, char **argv) {
    raise_eager_limit();
    options o = {0};
    const bool is_understood = parse_options(argc, argv, &o);
    if (is_understood && all_need_threads(&o))
        MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &(int){0});
    else
        MPI_Init(&argc, &argv);
    work job = {.comm = MPI_COMM_WORLD, .local = o.local};
    MPI_Comm_rank(MPI_COMM_WORLD, &job.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &job.ranks);
    if (!is_understood && job.rank == 0) fprintf(stderr, "stowage-bench: %s\n", o.complaint);
    int status = is_understood ? obey(&o, job) : EXIT_USAGE;
    MPI_Finalize();
    return status;
}
