/* usage: affinity_ensemble TEAMS...
 *
 * Makes teams one after another, and an array on devices in each. TEAMS is "null", "drop" to
 * destroy those so far, or a letter for each rank, which names its team; "-" is none. Each rank
 * writes a line for each of its teams to rank-N.txt: the ordinals of its devices. Only a letter
 * starts MPI. */
#include <stdio.h>
#include <stdlib.h>
#include <stowage/on_devices.h>
#include <string.h>

enum { MOST_TEAMS = 8 };

static stow_team *split(const char *letters, int rank) {
    int is_started = 0;
    MPI_Initialized(&is_started);
    if (!is_started) MPI_Init(NULL, NULL);
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, letters[rank] == '-' ? MPI_UNDEFINED : letters[rank], rank,
                   &comm);
    if (comm == MPI_COMM_NULL) return NULL;
    stow_team *team = NULL;
    STOW_CHECK(stow_team_create(comm, NULL, &team));
    MPI_Comm_free(&comm);
    return team;
}

static void report(FILE *to, stow_team *team) {
    const stow_spec spec = {
        .dtype = STOW_F64, .ndim = 1, .shape = {64}, .memory = STOW_MEMORY_DEVICE};
    stow_array *array = NULL;
    STOW_CHECK(stow_array_create(team, &spec, &array));
    for (int i = 0; i < stow_array_device_tile_count(array); i++) {
        const stow_device *device = stow_device_array_view(stow_array_device_tile(array, i)).device;
        fprintf(to, "%d", stow_device_info_of(device)->ordinal);
    }
    fputc('\n', to);
    stow_array_destroy(array);
}

static int launched_rank(void) {
    const char *text = getenv("OMPI_COMM_WORLD_RANK");
    if (!text) text = getenv("PMI_RANK");
    return text ? (int)strtol(text, NULL, 10) : 0;
}

int main(int argc, char **argv) {
    const int rank = launched_rank();
    char name[32];
    snprintf(name, sizeof name, "rank-%d.txt", rank);
    FILE *file = argc <= MOST_TEAMS ? fopen(name, "w") : NULL;
    if (!file) return EXIT_FAILURE;
    stow_team *teams[MOST_TEAMS];
    int count = 0, is_started = 0;
    for (char **word = argv + 1; *word; word++) {
        if (strcmp(*word, "null") == 0)
            report(file, NULL);
        else if (strcmp(*word, "drop") == 0)
            while (count > 0) stow_team_destroy(teams[--count]);
        else if ((teams[count] = split(*word, rank)))
            report(file, teams[count++]);
    }
    fclose(file);
    while (count > 0) stow_team_destroy(teams[--count]);
    MPI_Initialized(&is_started);
    if (is_started) MPI_Finalize();
    return 0;
}
