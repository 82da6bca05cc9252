/* usage: format_writer SHELF [ragged]
 * Commits a bit of everything, twice, for test_format.py to read. What depends on the number of
 * ranks is left out unless asked for. */
#include "shelf/stamp.h"

#include <stdio.h>
#include <stowage/stowage.h>

enum { RECORD_BYTES = 11, MOST_ARRAYS = 128 };

static stow_shelf *shelf;
static stow_array *arrays[MOST_ARRAYS];
static int array_count;

static void add(const char *group, const char *name, stow_spec spec) {
    char path[STOW_MAX_NAME];
    snprintf(path, sizeof path, "%s/%s", group, name);
    STOW_CHECK(stow_shelf_array(shelf, path, &spec, &arrays[array_count]));
    stamp(arrays[array_count++], spec.dtype);
}

static void add_dtype(stow_dtype dtype) {
    const char *group = stow_dtype_name(dtype);
    stow_spec spec = {.dtype = dtype, .itemsize = dtype == STOW_OPAQUE ? RECORD_BYTES : 0};
    add(group, "scalar", spec);
    spec.ndim = 3, spec.shape[0] = 5, spec.shape[2] = 7;
    add(group, "empty", spec);
    spec.shape[1] = 3;
    spec.axis[0] = (stow_axis)STOW_PERIODIC(2);
    add(group, "rows", spec);
    spec.order = STOW_COLUMN_MAJOR;
    add(group, "columns", spec);
}

static void add_large_arrays(void) {
    stow_spec spec = {.dtype = STOW_F64, .ndim = 2, .shape = {701, 613}, .splay.grid = {1, 0}};
    add("large", "strided", spec);
    spec = (stow_spec){.dtype = STOW_OPAQUE, .itemsize = RECORD_BYTES, .ndim = 1};
    spec.shape[0] = 200003;
    add("large", "records", spec);
    add("large", "barely", (stow_spec){.dtype = STOW_U8, .ndim = 1, .shape = {65536}});
}

/* Rank r has 2r rows. */
static void add_ragged_arrays(int64_t rank) {
    stow_spec spec = {.dtype = STOW_I32, .ndim = 2, .shape = {3, 3}};
    spec.splay = (stow_splay){.kind = STOW_SPLAY_RAGGED, .rows = 2 * rank};
    const char *const names[] = {"ragged/rows", "ragged/columns"};
    for (int i = 0; i < 2; i++) {
        stow_array **array = &arrays[array_count++];
        spec.order = i == 0 ? STOW_ROW_MAJOR : STOW_COLUMN_MAJOR;
        STOW_CHECK(stow_shelf_array(shelf, names[i], &spec, array));
        int32_t *cells = stow_array_local(*array).data;
        for (int at = 0; at < 3 * spec.splay.rows; at++) cells[at] = 100 * (int32_t)rank + at;
    }
}

static void annotate(const char *name) {
    static const _Alignas(16) uint8_t bytes[32] = {1, 0, 2, 3, 5, 8, 13, 21, 34, 55, 89, 144};
    for (stow_dtype dtype = STOW_BOOL; dtype < STOW_OPAQUE; dtype++)
        STOW_CHECK(stow_shelf_set_attr(shelf, name, stow_dtype_name(dtype), dtype, 2, bytes));
    STOW_CHECK(stow_shelf_set_attr(shelf, name, "scale", STOW_F64, 1, &(double){0.25}));
    STOW_CHECK(stow_shelf_set_text(shelf, name, "单位", "°C"));
    STOW_CHECK(stow_shelf_set_text(shelf, name, "nothing", ""));
    STOW_CHECK(stow_shelf_set_kind(shelf, name, "torch.Tensor"));
}

int main(int argc, char **argv) {
    stow_team *team = NULL;
    int64_t step = 42;
    MPI_Init(&argc, &argv);
    STOW_CHECK(stow_team_create(MPI_COMM_WORLD, NULL, &team));
    STOW_CHECK(stow_shelf_open(team, argv[1], NULL, &shelf));
    for (stow_dtype dtype = STOW_BOOL; dtype <= STOW_OPAQUE; dtype++) add_dtype(dtype);
    add_large_arrays();
    uint8_t state[] = {(uint8_t)stow_team_rank(team), 255};
    if (argc > 2) {
        add_ragged_arrays(stow_team_rank(team));
        STOW_CHECK(stow_shelf_rank_state(shelf, "state", state, sizeof state, STOW_SAME_RANKS));
    }
    STOW_CHECK(stow_shelf_value(shelf, "时间/step", STOW_I64, &step));
    annotate("时间/step");
    STOW_CHECK(stow_shelf_commit(shelf));
    /* In the second generation every other array is carried forward. */
    for (int i = 0; i < array_count; i += 2) stow_array_destroy(arrays[i]);
    for (int64_t i = 0; i < stow_shelf_count(shelf); i++) {
        stow_shelf_info info;
        STOW_CHECK(stow_shelf_describe(shelf, stow_shelf_name(shelf, i), &info));
        if (!info.is_declared) STOW_CHECK(stow_shelf_release(shelf, stow_shelf_name(shelf, i)));
    }
    STOW_CHECK(stow_shelf_commit(shelf));
    stow_shelf_discard(shelf);
    for (int i = 1; i < array_count; i += 2) stow_array_destroy(arrays[i]);
    stow_team_destroy(team);
    return MPI_Finalize();
}
