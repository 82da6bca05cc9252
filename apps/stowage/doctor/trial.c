#include "trial.h"

#include <stowage/ghosts.h>
#include <stowage/reduce.h>

/* Every device of a rank gets a row. */
enum { ROWS_EACH = STOW_MAX_DEVICES, COLUMNS = 14 };

/* A tile with its ghosts. */
typedef int64_t sheet[ROWS_EACH + 2][COLUMNS + 2];

/* A failure may be one rank's alone, so that rank goes on calling with the others. */
static bool succeeds(trial *t, stow_status status) {
    if (status != STOW_OK && !*t->trouble.text) extend(&t->trouble, "%s", stow_error_message());
    return status == STOW_OK;
}

/* The cells count from 1, and a ghost has the number of the cell that it mirrors. */
static int64_t number_at(const stow_array *array, const stow_view *tile, int64_t i, int64_t j) {
    const int64_t rows = stow_array_spec(array)->shape[0];
    return (tile->start[0] + i + rows) % rows * COLUMNS + (tile->start[1] + j + COLUMNS) % COLUMNS +
           1;
}

static stow_view view_like(const stow_device_array *tile, sheet cells) {
    stow_view view = stow_device_array_view(tile).cells;
    view.data = cells;
    view.strides[0] = sizeof cells[0];
    view.strides[1] = sizeof cells[0][0];
    return view;
}

static void number_cells(trial *t, const stow_array *array, stow_device_array *tile) {
    sheet cells = {{0}};
    const stow_view view = view_like(tile, cells);
    for (int64_t i = 0; i < view.shape[0]; i++)
        for (int64_t j = 0; j < view.shape[1]; j++) cells[i][j] = number_at(array, &view, i, j);
    succeeds(t, stow_device_array_set(tile, &view, NULL));
}

static void check_ghosts(trial *t, const stow_array *array, const stow_device_array *tile) {
    sheet cells = {{0}};
    const stow_view view = view_like(tile, cells);
    if (!succeeds(t, stow_device_array_get(tile, &view, NULL))) return;
    for (int64_t i = 0; i < view.shape[0]; i++) {
        const int corner = i == 0 || i == view.shape[0] - 1;
        for (int64_t j = corner; j < view.shape[1] - corner && !*t->trouble.text; j++)
            if (cells[i][j] != number_at(array, &view, i, j))
                extend(&t->trouble, "a ghost update gave wrong values");
    }
}

static void exercise(trial *t, stow_array *array) {
    const int tiles = stow_array_device_tile_count(array);
    const stow_device *device = stow_device_array_view(stow_array_device_tile(array, 0)).device;
    t->is_cuda = stow_device_info_of(device)->backend == STOW_CUDA;
    for (int i = 0; i < tiles; i++) number_cells(t, array, stow_array_device_tile(array, i));
    succeeds(t, stow_ghosts_update(array));
    t->traffic = stow_ghosts_traffic(array);

    const double count = (double)stow_array_spec(array)->shape[0] * COLUMNS;
    double sum = 0;
    succeeds(t, stow_sum(array, &sum));
    /* Another rank's failure is the cause of wrong values here, so it is the one to tell. */
    succeeds(t, stow_team_finish(stow_array_team(array)));
    for (int i = 0; i < tiles; i++)
        check_ghosts(t, array, stow_array_device_tile_with_ghosts(array, i));
    if (sum != count * (count + 1) / 2 && !*t->trouble.text)
        extend(&t->trouble, "a sum gave the wrong value");
}

trial try_devices(stow_team *team) {
    const stow_spec spec = {.dtype = STOW_I64,
                            .ndim = 2,
                            .shape = {(int64_t)stow_team_size(team) * ROWS_EACH, COLUMNS},
                            .axis = {STOW_PERIODIC(1), STOW_PERIODIC(1)},
                            .splay = {.grid = {0, 1}},
                            .memory = STOW_MEMORY_DEVICE};
    trial t = {0};
    stow_array *array = NULL;
    if (succeeds(&t, stow_array_create(team, &spec, &array))) exercise(&t, array);
    stow_array_destroy(array);
    return t;
}
