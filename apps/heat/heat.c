/* stowage-heat: periodic diffusion that stops and resumes on any number of ranks, bit for bit.
 * apps/examples/minimal.c is the same without the trimmings. */
#include "devices.h"
#include "flags.h"
#include "progress.h"
#include "stencil.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_STEPS_AHEAD = 4096 };

typedef struct pace {
    int64_t steps_ahead, most_steps;
    double caught_up;
} pace;

typedef struct heat {
    heat_flags flags;
    bool speaks; /* rank 0 does, for all */
    progress progress;
    stow_team *team;
    stow_shelf *shelf;
    stow_job *job;
    stow_array *u, *next;
    kernels kernels;
    pace pace;
    stow_publisher *publisher;
    int64_t step;
    int64_t shelved_step; /* -1 if the shelf has none */
    bool has_resumed, told_of_no_room;
    int early_status; /* to exit with, if it does not reach the last step */
} heat;

/* A collective call fails on every rank or on none, so all of them leave together. */
#define TRY(h, call)                                                                               \
    do {                                                                                           \
        if ((call) != STOW_OK) return complain(h, stow_error_message());                           \
    } while (0)

static bool complain(heat *h, const char *problem) {
    progress_clear(&h->progress);
    if (h->speaks) fprintf(stderr, "stowage-heat: %s\n", problem);
    return false;
}

/* Collective. A device fails on its own rank only; the library then tells the others. */
static bool all_succeeded(heat *h, bool succeeded, const trouble *why) {
    if (!succeeded) stow_report_device_failure(why->text);
    TRY(h, stow_team_finish(h->team));
    return true;
}

static bool find_shape(heat *h, stow_spec *spec) {
    const heat_flags *flags = &h->flags;
    if (!flags->init_file) {
        spec->ndim = flags->ndim;
        for (int a = 0; a < flags->ndim; a++) spec->shape[a] = flags->size[a];
        return true;
    }
    stow_status status = stow_import_spec(h->team, flags->init_file, flags->init_dataset, spec);
    if (status == STOW_ERR_ARGUMENT && !flags->init_dataset) {
        h->early_status = EXIT_USAGE;
        return complain(h, "--init needs FILE:DATASET, unless it is a .npy file (see --help)");
    }
    TRY(h, status);
    bool has_cells = true;
    for (int a = 0; a < spec->ndim; a++) has_cells &= spec->shape[a] > 0;
    if (spec->ndim >= 1 && spec->ndim <= HEAT_MAX_DIMS && has_cells) return true;
    char problem[1024];
    snprintf(problem, sizeof problem, "%s%s%s has %d dimensions%s; it needs 1 to 3, and some cells",
             flags->init_file, flags->init_dataset ? ":" : "",
             flags->init_dataset ? flags->init_dataset : "", spec->ndim,
             has_cells ? "" : " and is empty");
    return complain(h, problem);
}

static bool create_arrays(heat *h) {
    stow_spec spec = {0};
    if (!find_shape(h, &spec)) return false;
    spec.dtype = STOW_F64;
    spec.itemsize = sizeof(double);
    spec.grain = h->flags.grain;
    if (h->flags.on_devices) spec.memory = STOW_MEMORY_DEVICE;
    for (int a = 0; a < spec.ndim; a++) spec.axis[a] = (stow_axis)STOW_PERIODIC(1);
    TRY(h, stow_array_create(h->team, &spec, &h->u));
    TRY(h, stow_array_like(h->u, &h->next));
    trouble why = {""};
    return !h->flags.on_devices || all_succeeded(h, build_kernels(&h->kernels, h->u, &why), &why);
}

static bool start_job(heat *h) {
    stow_job_options options = {.catches_signals = true,
                                .every_steps = h->flags.every,
                                .every_seconds = (double)h->flags.every_seconds,
                                .time_limit = (double)h->flags.time_limit,
                                .mtbf = h->flags.mtbf};
    TRY(h, stow_job_create(h->shelf, &options, &h->job));
    return true;
}

static bool resume(heat *h) {
    bool resumed = false;
    stow_shelf_options options = {
        .keep = h->flags.keep, .local = h->flags.local, .reversed_axes = true /* for Fortran's */};
    TRY(h, stow_shelf_open(h->team, h->flags.shelf, &options, &h->shelf));
    if (!start_job(h)) return false;
    TRY(h, stow_shelf_add(h->shelf, "u", h->u));
    TRY(h, stow_shelf_value(h->shelf, "step", STOW_I64, &h->step));
    TRY(h, stow_shelf_restore(h->shelf, &resumed));
    if (!resumed) return true;
    if (h->step < 0 || h->step > h->flags.steps) {
        char problem[1024];
        snprintf(problem, sizeof problem,
                 "%s is at step %" PRId64 ", so it cannot run to --steps %" PRId64
                 "; steps count from the first run",
                 h->flags.shelf, h->step, h->flags.steps);
        return complain(h, problem);
    }
    stow_shelf_info stored;
    TRY(h, stow_shelf_describe(h->shelf, "u", &stored));
    h->has_resumed = true;
    h->shelved_step = stored.is_local ? -1 : h->step;
    if (h->speaks) printf("resumed step=%" PRId64 "\n", h->step);
    fflush(stdout);
    return true;
}

static bool make_first_field(heat *h) {
    trouble why = {""};
    if (h->flags.init_file)
        TRY(h, stow_import(h->u, h->flags.init_file, h->flags.init_dataset));
    else if (h->flags.on_devices)
        return all_succeeded(h, initialise_on_devices(h->u, &why), &why);
    else
        initialise(stow_array_local(h->u), h->flags.size);
    return true;
}

static bool start(heat *h) {
    if (h->flags.shelf) stow_job_defer_signals();
    TRY(h, stow_team_create(MPI_COMM_WORLD, NULL, &h->team));
    if (!create_arrays(h)) return false;
    /* Before the field is read, which may take longer than a viewer waits for the name. */
    if (h->flags.publish)
        TRY(h, stow_publisher_create(h->u, h->flags.publish, NULL, &h->publisher));
    if (h->flags.shelf && !resume(h)) return false;
    return h->has_resumed || make_first_field(h);
}

static bool commit(heat *h, bool locally) {
    if (!h->shelf || h->shelved_step == h->step) return true;
    stow_commit_options options = {
        .step = &h->step, .asynchronous = h->flags.asynchronous, .local = locally};
    stow_commit_info report;
    TRY(h, stow_shelf_commit_with(h->shelf, &options));
    TRY(h, stow_shelf_describe_commit(h->shelf, &report));
    if (report.way != STOW_COMMIT_LOCAL) h->shelved_step = h->step;
    if (report.way == STOW_COMMIT_NO_ROOM && !h->told_of_no_room) {
        complain(h, "no room for a snapshot or a thread, so a commit was made in the foreground");
        h->told_of_no_room = true;
    }
    return true;
}

/* The last step goes to the shelf in any case. */
static bool is_local_step(const heat *h, stow_advice advice) {
    const int64_t every = h->flags.local_every;
    if (h->step == h->flags.steps) return false;
    return advice == STOW_COMMIT_LOCALLY ||
           (advice == STOW_GO_ON && every > 0 && h->step % every == 0);
}

static bool step_on_host(heat *h) {
    TRY(h, stow_ghosts_update(h->u));
    diffuse(stow_array_local(h->u), stow_array_local(h->next));
    return true;
}

/* The host must not run so far ahead of the devices that it answers a signal late. So it lets them
 * catch up, after twice as many steps each time until that is about a tenth of a second. */
static bool keep_pace(heat *h) {
    pace *p = &h->pace;
    if (++p->steps_ahead < p->most_steps) return true;
    TRY(h, stow_team_finish(h->team));
    const double now = MPI_Wtime();
    int is_quick = now - p->caught_up < 0.05 && p->most_steps < MOST_STEPS_AHEAD;
    MPI_Bcast(&is_quick, 1, MPI_INT, 0, MPI_COMM_WORLD);
    *p = (pace){.most_steps = p->steps_ahead * (1 + is_quick), .caught_up = now};
    return true;
}

/* Nothing here waits for the device. A rank that sees a failure goes on with the others, and all
 * hear of it when they next catch up or commit. */
static bool step_on_devices(heat *h) {
    trouble why = {""};
    if (stow_ghosts_update_enqueue(h->u) == STOW_OK &&
        !diffuse_on_devices(&h->kernels, h->u, h->next, &why))
        stow_report_device_failure(why.text);
    return keep_pace(h);
}

static bool stop_early(heat *h) {
    stow_job_info report;
    TRY(h, stow_job_describe(h->job, &report));
    if (h->speaks) printf("stopped step=%" PRId64 " by %s\n", h->step, report.why);
    h->early_status = STOW_EXIT_RESUME;
    return false;
}

static bool simulate(heat *h) {
    h->progress = progress_start(h->speaks, h->step, h->flags.steps);
    if (h->publisher) TRY(h, stow_publisher_offer(h->publisher, h->step));
    for (stow_advice advice = STOW_GO_ON;
         h->step < h->flags.steps && advice != STOW_COMMIT_AND_STOP;) {
        if (!(h->flags.on_devices ? step_on_devices(h) : step_on_host(h))) return false;
        TRY(h, stow_array_swap(h->u, h->next));
        progress_show(&h->progress, ++h->step);
        if (h->publisher) TRY(h, stow_publisher_offer(h->publisher, h->step));
        if (h->job) TRY(h, stow_job_check(h->job, h->step, &advice));
        if (advice == STOW_COMMIT_NOW && !commit(h, false)) return false;
        if (is_local_step(h, advice) && !commit(h, true)) return false;
    }
    progress_clear(&h->progress);
    if (h->flags.on_devices) TRY(h, stow_team_finish(h->team));
    if (!commit(h, false)) return false;
    if (h->shelf) TRY(h, stow_shelf_wait(h->shelf)); /* the last line says that all is durable */
    if (h->step < h->flags.steps) return stop_early(h);
    double sum = 0;
    TRY(h, stow_sum(h->u, &sum));
    if (h->speaks) printf("step=%" PRId64 " sum=%.17g\n", h->step, sum);
    return true;
}

/* With threads that may call MPI, a background commit stops a rank only to copy its own cells. */
static void start_mpi(int *argc, char ***argv) {
    int wanted = MPI_THREAD_FUNNELED, provided = 0;
    for (int i = 1; i < *argc; i++)
        if (strcmp((*argv)[i], "--async") == 0) wanted = MPI_THREAD_MULTIPLE;
    MPI_Init_thread(argc, argv, wanted, &provided);
}

int main(int argc, char **argv) {
    int rank = 0, exit_status = EXIT_SUCCESS;
    start_mpi(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    heat h = {.speaks = rank == 0, .shelved_step = -1, .early_status = EXIT_FAILURE};
    if (parse_flags(argc, argv, h.speaks, &h.flags, &exit_status) && !(start(&h) && simulate(&h)))
        exit_status = h.early_status;
    fflush(stdout);
    stow_publisher_destroy(h.publisher);
    stow_job_destroy(h.job);
    STOW_CHECK(stow_shelf_close(h.shelf));
    stow_array_destroy(h.next);
    stow_array_destroy(h.u);
    release_kernels(&h.kernels);
    stow_team_destroy(h.team);
    MPI_Finalize();
    return exit_status;
}
