/* usage: importer [--alone] OUTPUT [FILE DATASET DTYPE ORDER]...
 *
 * Imports each dataset, for the Python tests. DTYPE is a number, 0 for the dataset's own; ORDER is
 * C or F. For each, a line "STATUS DTYPE ITEMSIZE EXTENT..." goes to OUTPUT, then a line with the
 * message, then, after a success, the array's bytes. */
#include "support/check.h"

#include <stdio.h>
#include <stdlib.h>
#include <stowage/stowage.h>
#include <string.h>

enum { WORDS_PER_JOB = 4 };

static stow_team *team;

static stow_spec spec_for_job(char **job, const stow_spec *in_file) {
    stow_spec spec = *in_file;
    stow_dtype dtype = (stow_dtype)strtol(job[2], NULL, 10);
    if (dtype != STOW_NO_DTYPE) spec.dtype = dtype, spec.itemsize = 0;
    if (*job[3] == 'F') spec.order = STOW_COLUMN_MAJOR;
    for (int a = 0; a < spec.ndim; a++) {
        if (*job[3] == 'F') spec.shape[a] = in_file->shape[spec.ndim - 1 - a];
        spec.axis[a] = (stow_axis)STOW_OPEN(a == spec.ndim - 1); /* so that tiles are not packed */
    }
    return spec;
}

static void write_cells(stow_array *array, FILE *output) {
    const stow_spec *spec = stow_array_spec(array);
    int64_t bytes = spec->itemsize;
    for (int a = 0; a < spec->ndim; a++) bytes *= spec->shape[a];
    stow_view all;
    STOW_CHECK(stow_view_wrap(allocate(bytes), spec->dtype, spec->itemsize, spec->ndim, spec->shape,
                              spec->order, &all));
    STOW_CHECK(stow_gather(array, &all, 0));
    if (output) fwrite(all.data, 1, (size_t)bytes, output);
    free(all.data);
}

static void assert_same_on_all_ranks(int status) {
    int first = status;
    if (team) MPI_Bcast(&first, 1, MPI_INT, 0, MPI_COMM_WORLD);
    assert_that(status == first, "status %d here, but %d on rank 0", status, first);
}

static void run_job(char **job, FILE *output) {
    stow_spec in_file = {0};
    stow_array *array = NULL;
    stow_status status = stow_import_spec(team, job[0], job[1], &in_file);
    if (status == STOW_OK) {
        stow_spec spec = spec_for_job(job, &in_file);
        STOW_CHECK(stow_array_create(team, &spec, &array));
        status = stow_import(array, job[0], job[1]);
    }
    assert_same_on_all_ranks((int)status);
    if (output) {
        fprintf(output, "%d %d %" PRId64, status, in_file.dtype, in_file.itemsize);
        for (int a = 0; a < in_file.ndim; a++) fprintf(output, " %" PRId64, in_file.shape[a]);
        fprintf(output, "\n%s\n", status == STOW_OK ? "" : stow_error_message());
    }
    if (status == STOW_OK) write_cells(array, output);
    stow_array_destroy(array);
}

int main(int argc, char **argv) {
    bool is_alone = argc > 1 && strcmp(argv[1], "--alone") == 0;
    if (!is_alone) {
        MPI_Init(NULL, NULL);
        STOW_CHECK(stow_team_create(MPI_COMM_WORLD, NULL, &team));
    }
    FILE *output = stow_team_rank(team) == 0 ? fopen(argv[1 + is_alone], "wb") : NULL;
    for (int i = 2 + is_alone; i + WORDS_PER_JOB <= argc; i += WORDS_PER_JOB)
        run_job(argv + i, output);
    if (output) fclose(output);
    stow_team_destroy(team);
    return is_alone ? EXIT_SUCCESS : MPI_Finalize();
}
