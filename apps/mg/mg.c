/* The command line, the shelf and the outer iteration. */
#include "mg.h"

#include "command_line.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { ITERATIONS = 4 };

#define TOLERANCE 1e-8

static const char usage[] =
    "usage: stowage-mg --class S|W|A [--shelf DIR] [--stop-after ITERATIONS]\n"
    "\n"
    "The MG problem of the NAS Parallel Benchmarks: four multigrid V-cycles on a periodic cube.\n"
    "\n"
    "  --class S|W|A            32, 128 or 256 cells a side\n"
    "  --shelf DIR              commit there after each iteration; resume from there if possible\n"
    "  --stop-after ITERATIONS  stop early, counting from the first run\n";

typedef struct problem {
    int64_t side;
    double published_norm;
} problem;

static const flag flags[MOST_FLAGS] = {
    {"class", AS_CHOICE, .needs = "S, W or A", .choices = "s|w|a"},
    {"shelf", AS_TYPED, .needs = "a directory"},
    {"stop-after", AS_COUNT, .needs = "a whole number"}};

/* In the order of the classes. */
static const problem problems[] = {
    {32, 0.5307707005734e-04}, {128, 0.6467329375339e-05}, {256, 0.2433365309069e-05}};

typedef struct run {
    const problem *problem;
    const char *shelf_path;
    int64_t last_iteration;
    bool wants_help, speaks;
    stow_team *team;
    stow_shelf *shelf;
    stow_array *u, *v;
    hierarchy grids;
    int64_t iteration;
} run;

static bool take_flags(run *r, command_line *line) {
    if (line->count > 0) return refuse_line(line, "%s is not an option", line->operands[0]);
    if (!flag_text(line, "class")) return refuse_line(line, "--class is required");
    r->problem = &problems[flag_whole(line, "class", 0)];
    r->shelf_path = flag_text(line, "shelf");
    const int64_t last = flag_whole(line, "stop-after", ITERATIONS);
    r->last_iteration = last < ITERATIONS ? last : ITERATIONS;
    return true;
}

static bool parse_flags(run *r, int argc, char **argv) {
    command_line line = {.flags = flags};
    const bool is_fine =
        read_command_line(&line, argc, argv) && (line.wants_help || take_flags(r, &line));
    r->wants_help = line.wants_help;
    if (!is_fine && r->speaks) fprintf(stderr, "stowage-mg: %s (see --help)\n", line.problem);
    return is_fine;
}

static stow_status resume(run *r) {
    bool resumed = false;
    TRY(stow_shelf_open(r->team, r->shelf_path, NULL, &r->shelf));
    TRY(stow_shelf_add(r->shelf, "u", r->u));
    TRY(stow_shelf_value(r->shelf, "iteration", STOW_I64, &r->iteration));
    TRY(stow_shelf_restore(r->shelf, &resumed));
    if (resumed && r->speaks) printf("resumed iteration=%" PRId64 "\n", r->iteration);
    return STOW_OK;
}

static stow_status solve(run *r, double *norm) {
    int64_t n = r->problem->side;
    stow_spec spec = grid_spec(n);
    TRY(stow_team_create(MPI_COMM_WORLD, NULL, &r->team));
    TRY(stow_array_create(r->team, &spec, &r->u));
    if (r->shelf_path) TRY(resume(r));
    TRY(stow_array_like(r->u, &r->v));
    TRY(make_source(r->v));
    TRY(hierarchy_create(r->u, &r->grids));
    TRY(compute_residual(&r->grids, r->u, r->v));
    while (r->iteration < r->last_iteration) {
        TRY(correct(&r->grids, r->u));
        r->iteration++;
        if (r->shelf) TRY(stow_shelf_commit(r->shelf));
        TRY(compute_residual(&r->grids, r->u, r->v));
    }
    TRY(stow_norm(r->grids.levels[0].r, STOW_NORM_2, norm));
    *norm /= sqrt((double)(n * n * n));
    return STOW_OK;
}

/* Returns the exit status. */
static int solve_and_report(run *r) {
    double norm = 0, published = r->problem->published_norm;
    if (solve(r, &norm) != STOW_OK) {
        if (r->speaks) fprintf(stderr, "stowage-mg: %s\n", stow_error_message());
        return EXIT_FAILURE;
    }
    bool is_finished = r->iteration >= ITERATIONS;
    bool is_right = fabs(norm - published) <= TOLERANCE * published;
    const char *verdict = !is_finished ? "stopped" : is_right ? "verified" : "WRONG";
    if (r->speaks) printf("%s iteration=%" PRId64 "\nnorm=%.17g\n", verdict, r->iteration, norm);
    return is_right || !is_finished ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(int argc, char **argv) {
    int rank = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    run r = {.problem = problems, .speaks = rank == 0};
    int exit_status = parse_flags(&r, argc, argv) ? EXIT_SUCCESS : EXIT_USAGE;
    if (r.wants_help && r.speaks) fputs(usage, stdout);
    if (exit_status == EXIT_SUCCESS && !r.wants_help) exit_status = solve_and_report(&r);
    fflush(stdout);
    STOW_CHECK(stow_shelf_close(r.shelf));
    hierarchy_destroy(&r.grids);
    stow_array_destroy(r.v);
    stow_array_destroy(r.u);
    stow_team_destroy(r.team);
    MPI_Finalize();
    return exit_status;
}
