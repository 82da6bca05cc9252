/* usage: mpirun -n 3 shelf_format_v1_writer NEW_DIRECTORY
 * Wrote format-v1/. That shelf stands for those
 * that users already have: never write it again, and give a new format a shelf of its own. */
#include "shelf/format_v1.h"
#include "shelf/stamp.h"

#include <stddef.h>

static void annotate(stow_shelf *shelf) {
    STOW_CHECK(stow_shelf_set_geometry(shelf, "fields/u", &v1_geometry));
    STOW_CHECK(stow_shelf_set_attr(shelf, "fields/u", "range", STOW_I32, 2, v1_range));
    STOW_CHECK(stow_shelf_set_kind(shelf, "fields/u", "velocity"));
    STOW_CHECK(stow_shelf_set_text(shelf, "mesh", "units", "µm"));
}

static void write_generation(stow_team *team, const char *path, int generation) {
    int rank = stow_team_rank(team);
    stow_shelf *shelf = NULL;
    stow_array *arrays[V1_ARRAYS];
    STOW_CHECK(stow_shelf_open(team, path, NULL, &shelf));
    for (int i = 0; i < V1_ARRAYS; i++) {
        STOW_CHECK(
            stow_shelf_attach(shelf, v1_arrays[i].name, &v1_arrays[i].spec, &arrays[i], NULL));
        if (v1_arrays[i].is_steady) STOW_CHECK(stow_shelf_set_steady(shelf, v1_arrays[i].name));
        if (v1_arrays[i].spec.splay.kind == STOW_SPLAY_RAGGED)
            STOW_CHECK(stow_ragged_resize(arrays[i], v1_rows(rank, generation)));
        stamp(arrays[i], v1_stamp(i, generation));
    }
    int64_t step = 0;
    double time = 0;
    uint8_t state = 0;
    STOW_CHECK(stow_shelf_value(shelf, "step", STOW_I64, &step));
    STOW_CHECK(stow_shelf_value(shelf, "time", STOW_F64, &time));
    STOW_CHECK(stow_shelf_rank_state(shelf, "state", &state, 1, STOW_SAME_RANKS));
    if (generation == 1)
        annotate(shelf);
    else
        STOW_CHECK(stow_shelf_restore(shelf, NULL));
    step = v1_step(generation), time = v1_time(generation), state = v1_state(rank, generation);
    stow_commit_options options = {.step = &step, .time = &time, .pinned = generation == 1};
    STOW_CHECK(stow_shelf_commit_with(shelf, &options));
    stow_shelf_discard(shelf);
    for (int i = 0; i < V1_ARRAYS; i++) stow_array_destroy(arrays[i]);
}

int main(int argc, char **argv) {
    stow_team *team = NULL;
    MPI_Init(&argc, &argv);
    STOW_CHECK(stow_team_create(MPI_COMM_WORLD, NULL, &team));
    for (int n = 1; n <= V1_GENERATIONS; n++) write_generation(team, argv[1], n);
    stow_team_destroy(team);
    return MPI_Finalize();
}
