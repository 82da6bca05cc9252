/* The deposit step of a particle-in-cell code. Ranks take batches of particles from a shared
 * counter, and add their cloud-in-cell weights to a periodic cube, whoever owns the cells. The
 * weights are integers, so the sums have the same bits in any order, on any number of ranks. */
#include "words.h"

#include <inttypes.h>
#include <stdio.h>
#include <stowage/stowage.h>

static const char usage[] =
    "usage: stowage-deposit SHELF SIDE PARTICLES [SEED]\n"
    "\n"
    "Deposits up to 2^32 particles on a periodic cube of 1 to 4096 cells a side, and commits the\n"
    "particles per cell to SHELF as \"density\".\n";

#define MOST_PARTICLES ((int64_t)1 << 32) /* their mass fits an int64, even in one cell */

enum { AXES = 3, CORNERS = 1 << AXES, BATCH = 512, LONGEST_SIDE = 4096 };
enum { STEPS = 1024, MASS = STEPS * STEPS * STEPS }; /* of a cell's edge; of a particle */

typedef struct problem {
    int64_t side, particles, seed;
} problem;

/* Number n of SplitMix64's stream, which needs none of those before it. */
static uint64_t random_number(int64_t seed, int64_t n) {
    uint64_t z = (uint64_t)seed + (uint64_t)(n + 1) * 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
}

/* Shares a particle's mass among the cells around it. An index may be one beyond the end. */
static void weigh(const problem *p, int64_t particle, int64_t (*cells)[AXES], int64_t *weights) {
    for (int corner = 0; corner < CORNERS; corner++) weights[corner] = 1;
    for (int a = 0; a < AXES; a++) {
        int64_t position =
            (int64_t)(random_number(p->seed, particle * AXES + a) % (uint64_t)(p->side * STEPS));
        for (int corner = 0; corner < CORNERS; corner++) {
            int is_above = corner >> a & 1;
            cells[corner][a] = position / STEPS + is_above;
            weights[corner] *= is_above ? position % STEPS : STEPS - position % STEPS;
        }
    }
}

static void deposit(const problem *p, stow_tasks *tasks, stow_array *mass) {
    static int64_t cells[BATCH * CORNERS][AXES], weights[BATCH * CORNERS];
    const stow_access_options periodic = {.wraps = {true, true, true}};
    for (;;) {
        int64_t first, count = 0;
        STOW_CHECK(stow_tasks_take(tasks, BATCH, &first));
        if (first >= p->particles) return;
        for (int64_t i = first; i < first + BATCH && i < p->particles; i++, count += CORNERS)
            weigh(p, i, &cells[count], &weights[count]);
        stow_view values;
        STOW_CHECK(stow_view_wrap(weights, STOW_I64, 0, 1, &count, STOW_ROW_MAJOR, &values));
        STOW_CHECK(
            stow_accumulate_cells(mass, (int64_t *)cells, &values, STOW_OP_SUM, 1, &periodic));
    }
}

static void run(stow_team *team, const char *path, const problem *p) {
    stow_spec spec = {.dtype = STOW_I64, .ndim = AXES, .shape = {p->side, p->side, p->side}};
    stow_shelf *shelf;
    stow_tasks *tasks;
    stow_array *mass, *density;
    double total;

    spec.global_access = true;
    STOW_CHECK(stow_array_create(team, &spec, &mass));
    STOW_CHECK(stow_tasks_create(team, &tasks));
    spec.dtype = STOW_F64;
    spec.global_access = false;
    STOW_CHECK(stow_shelf_open(team, path, &(stow_shelf_options){.afresh = true}, &shelf));
    STOW_CHECK(stow_shelf_array(shelf, "density", &spec, &density));

    deposit(p, tasks, mass);
    STOW_CHECK(stow_convert(density, mass)); /* collective, so it follows every rank's deposits */
    STOW_CHECK(stow_scale(density, 1.0 / MASS));
    STOW_CHECK(stow_shelf_commit(shelf));
    STOW_CHECK(stow_sum(density, &total));
    if (stow_team_rank(team) == 0)
        printf("particles=%" PRId64 " total=%.17g\n", p->particles, total);

    STOW_CHECK(stow_shelf_close(shelf));
    stow_array_destroy(density);
    stow_array_destroy(mass);
    stow_tasks_destroy(tasks);
}

static bool read_arguments(int argc, char **argv, problem *p) {
    return (argc == 4 || argc == 5) && argv[1][0] != '\0' && argv[1][0] != '-' &&
           read_count(argv[2], 1, &p->side) && p->side <= LONGEST_SIDE &&
           read_count(argv[3], 0, &p->particles) && p->particles <= MOST_PARTICLES &&
           (argc == 4 || read_count(argv[4], 0, &p->seed));
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    stow_team *team;
    problem p = {0};
    STOW_CHECK(stow_team_create(MPI_COMM_WORLD, NULL, &team));
    bool is_understood = read_arguments(argc, argv, &p);
    if (is_understood)
        run(team, argv[1], &p);
    else if (stow_team_rank(team) == 0)
        fputs(usage, stderr);
    stow_team_destroy(team);
    MPI_Finalize();
    return is_understood ? 0 : EXIT_USAGE;
}
