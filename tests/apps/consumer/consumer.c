/* Counts its own runs in an array on a shelf. It is both C and C++. */
#include <stdio.h>
#include <stowage/stowage.h>

int main(int argc, char **argv) {
    static stow_spec spec;
    const stow_axis axis = STOW_PERIODIC(1);
    stow_team *team;
    stow_shelf *shelf;
    stow_array *runs;
    double sum;
    spec.dtype = STOW_I32;
    spec.ndim = 1;
    spec.shape[0] = 10;
    spec.axis[0] = axis;

    MPI_Init(&argc, &argv);
    STOW_CHECK(stow_team_create(MPI_COMM_WORLD, NULL, &team));
    STOW_CHECK(stow_shelf_open(team, "runs.shelf", NULL, &shelf));
    STOW_CHECK(stow_shelf_attach(shelf, "runs", &spec, &runs, NULL));
    stow_view mine = stow_array_local(runs);
    for (int64_t i = 0; i < mine.shape[0]; i++) STOW_AT(int32_t, mine, i)++;
    STOW_CHECK(stow_shelf_commit(shelf));
    STOW_CHECK(stow_sum(runs, &sum));
    if (stow_team_rank(team) == 0) printf("%s %g\n", stow_version(), sum / 10);
    stow_shelf_discard(shelf);
    stow_array_destroy(runs);
    stow_team_destroy(team);
    return MPI_Finalize();
}
