/* Shares things for the tests of the command, in the place that the environment names.
 *     command_sharer hold [KIND LIFETIME NAME]...   until its stdin ends
 *     command_sharer publish FILE                   under MPI, until that file exists
 * Either says "ready" once it shares them all. */
#include <stdio.h>
#include <stdlib.h>
#include <stowage/stowage.h>
#include <string.h>
#include <unistd.h>

enum { MOST_SEGMENTS = 16, ROWS = 8, COLUMNS = 3, ARRAYS = 2 };

typedef struct handle {
    stow_named *array;
    stow_pack *pack;
    stow_channel *channel;
    stow_segment *bytes;
} handle;

static void say_ready(void) {
    puts("ready");
    fflush(stdout);
}

static handle create(const char *kind, const char *lifetime, const char *name) {
    stow_shm_options options = {.lifetime = (stow_lifetime)(*lifetime - '0')};
    stow_channel_spec spec = {.largest = {STOW_I16, .ndim = 2, .shape = {500, 7}}};
    handle h = {0};
    if (strcmp(kind, "array") == 0)
        STOW_CHECK(stow_named_create(name, &spec.largest, NULL, &options, &h.array));
    else if (strcmp(kind, "pack") == 0)
        STOW_CHECK(stow_pack_create(name, 0, NULL, &options, &h.pack));
    else if (strcmp(kind, "channel") == 0)
        STOW_CHECK(stow_channel_create(name, STOW_SENDER, &spec, &options, &h.channel));
    else /* and never ready */
        STOW_CHECK(stow_segment_create(name, 1, &options, &h.bytes));
    return h;
}

static void hold(char **words) {
    handle held[MOST_SEGMENTS];
    int count = 0;
    for (; *words && count < MOST_SEGMENTS; words += 3)
        held[count++] = create(words[0], words[1], words[2]);
    say_ready();
    while (getchar() != EOF) continue;
    while (count-- > 0) {
        stow_named_close(held[count].array);
        stow_pack_close(held[count].pack);
        stow_channel_close(held[count].channel);
        stow_segment_close(held[count].bytes);
    }
}

/* Cell (i, j) is 1 + 10 i + j, and rank r has the r-th block of rows. */
static stow_array *create_array(stow_team *team, stow_dtype dtype, stow_order order) {
    stow_spec spec = {.dtype = dtype, .ndim = 2, .shape = {ROWS, COLUMNS}, .order = order};
    spec.splay = (stow_splay){.grid = {0, 1}, .placement = STOW_PLACE_ROW_MAJOR};
    stow_array *array;
    STOW_CHECK(stow_array_create(team, &spec, &array));
    stow_view cells = stow_array_local(array);
    for (int64_t i = 0; i < cells.shape[0]; i++) {
        for (int64_t j = 0; j < cells.shape[1]; j++) {
            int64_t value = 1 + 10 * (cells.start[0] + i) + j;
            if (dtype == STOW_F32)
                STOW_AT(float, cells, i, j) = (float)value;
            else
                STOW_AT(int16_t, cells, i, j) = (int16_t)value;
        }
    }
    return array;
}

/* So that the ranks make the same number of offers. */
static bool all_see(const char *path) {
    int sees = access(path, F_OK) == 0;
    MPI_Allreduce(MPI_IN_PLACE, &sees, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
    return sees;
}

static void publish(const char *last_file) {
    static const char *const names[ARRAYS] = {"reals", "integers"};
    stow_team *team;
    MPI_Init(NULL, NULL);
    STOW_CHECK(stow_team_create(MPI_COMM_WORLD, NULL, &team));
    stow_array *arrays[ARRAYS] = {create_array(team, STOW_F32, STOW_ROW_MAJOR),
                                  create_array(team, STOW_I16, STOW_COLUMN_MAJOR)};
    stow_publisher *publishers[ARRAYS];
    for (int a = 0; a < ARRAYS; a++)
        STOW_CHECK(stow_publisher_create(arrays[a], names[a], NULL, &publishers[a]));
    say_ready();
    for (int64_t step = 0; !all_see(last_file); step++, usleep(1000))
        for (int a = 0; a < ARRAYS; a++) STOW_CHECK(stow_publisher_offer(publishers[a], step));
    for (int a = 0; a < ARRAYS; a++) {
        stow_publisher_destroy(publishers[a]);
        stow_array_destroy(arrays[a]);
    }
    stow_team_destroy(team);
    MPI_Finalize();
}

int main(int argc, char **argv) {
    if (argc == 3 && strcmp(argv[1], "publish") == 0)
        publish(argv[2]);
    else if (argc % 3 == 2 && strcmp(argv[1], "hold") == 0)
        hold(argv + 2);
    else
        return EXIT_FAILURE;
    return EXIT_SUCCESS;
}
