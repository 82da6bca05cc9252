/* A restartable heat solver. Run it again, on any number of ranks, and it goes on. */
#include <stdio.h>
#include <stdlib.h>
#include <stowage/stowage.h>

static void initialise(stow_view u) {
    for (int64_t i = 0; i < u.shape[0]; i++)
        for (int64_t j = 0; j < u.shape[1]; j++)
            STOW_AT(double, u, i, j) = (double)((u.start[0] + i) * (u.start[1] + j) % 7);
}

static void diffuse(stow_view u, stow_view next) {
    for (int64_t i = 0; i < u.shape[0]; i++) {
        const double *above = STOW_ROW(double, u, i - 1), *row = STOW_ROW(double, u, i);
        const double *below = STOW_ROW(double, u, i + 1);
        double *out = STOW_ROW(double, next, i);
        for (int64_t j = 0; j < u.shape[1]; j++)
            out[j] = row[j] + 0.1 * (above[j] + below[j] + row[j - 1] + row[j + 1] - 4 * row[j]);
    }
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int64_t step = 0, steps = argc > 1 ? strtoll(argv[1], NULL, 10) : 1000;
    stow_spec spec = {.dtype = STOW_F64, .ndim = 2, .shape = {256, 256}};
    spec.axis[0] = spec.axis[1] = (stow_axis)STOW_PERIODIC(1);
    stow_team *team;
    stow_shelf *shelf;
    stow_array *u, *next;
    bool resumed;
    double norm;

    STOW_CHECK(stow_team_create(MPI_COMM_WORLD, NULL, &team));
    STOW_CHECK(stow_shelf_open(team, "run.shelf", NULL, &shelf));
    STOW_CHECK(stow_shelf_array(shelf, "u", &spec, &u));
    STOW_CHECK(stow_shelf_value(shelf, "step", STOW_I64, &step));
    STOW_CHECK(stow_shelf_restore(shelf, &resumed));
    STOW_CHECK(stow_array_like(u, &next));
    if (!resumed) initialise(stow_array_local(u));

    while (step < steps) {
        STOW_CHECK(stow_ghosts_update(u));
        diffuse(stow_array_local(u), stow_array_local(next));
        STOW_CHECK(stow_array_swap(u, next));
        if (++step % 100 == 0 || step == steps) STOW_CHECK(stow_shelf_commit(shelf));
    }
    STOW_CHECK(stow_norm(u, STOW_NORM_2, &norm));
    if (stow_team_rank(team) == 0) printf("step=%lld norm=%.17g\n", (long long)step, norm);

    STOW_CHECK(stow_shelf_close(shelf));
    stow_array_destroy(next);
    stow_array_destroy(u);
    stow_team_destroy(team);
    return MPI_Finalize();
}
