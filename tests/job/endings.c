/* usage: job_endings abort | callback-first | callback-last
 * Ways for a program with a job to end: by a failure that the ranks agree on, or in a callback of
 * MPI_Finalize() that was registered before or after the library's own. */
#include <stdio.h>
#include <stowage/stowage.h>
#include <string.h>

static stow_team *team;
static stow_shelf *shelf;
static stow_job *job;
static stow_array *u;

static void take_step(int64_t step) {
    stow_advice advice = STOW_GO_ON;
    double sum = 0;
    STOW_CHECK(stow_sum(u, &sum));
    STOW_CHECK(stow_job_check(job, step, &advice));
    STOW_CHECK(stow_shelf_commit_with(shelf, &(stow_commit_options){.asynchronous = true}));
}

static int clean_up(MPI_Comm comm, int key, void *value, void *context) {
    (void)comm, (void)key, (void)value, (void)context;
    take_step(2);
    stow_job_destroy(job);
    STOW_CHECK(stow_shelf_close(shelf));
    stow_array_destroy(u);
    stow_team_destroy(team);
    puts("cleaned up");
    return MPI_SUCCESS;
}

static void register_callback(void) {
    int key = 0;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, clean_up, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
}

int main(int argc, char **argv) {
    if (argc != 2) return 2;
    MPI_Init(&argc, &argv);
    if (strcmp(argv[1], "callback-first") == 0) register_callback();
    STOW_CHECK(stow_team_create(MPI_COMM_WORLD, NULL, &team));
    STOW_CHECK(stow_shelf_open(team, "s", NULL, &shelf));
    STOW_CHECK(stow_job_create(shelf, &(stow_job_options){.catches_signals = true}, &job));
    const stow_spec spec = {
        .dtype = STOW_F64, .ndim = strcmp(argv[1], "abort") ? 1 : -1, .shape = {9}};
    STOW_CHECK(stow_array_create(team, &spec, &u));
    STOW_CHECK(stow_shelf_add(shelf, "u", u));
    take_step(1);
    if (strcmp(argv[1], "callback-last") == 0) register_callback();
    return MPI_Finalize();
}
