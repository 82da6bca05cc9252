#include "faults/simulation.h"

#include "support/check.h"

enum { STEPS_PER_MESH = 4 };

static const char *const names[ARRAY_COUNT] = {"field", "mesh", "table", "heirloom", "trinket"};

static uint64_t scramble(uint64_t bits) {
    bits *= 0x9e3779b97f4a7c15;
    return bits ^ bits >> 29;
}

static void fill(const stow_array *array, uint64_t seed) {
    stow_view local = stow_array_local(array);
    uint64_t *cells = local.data;
    for (int64_t i = 0; i < local.shape[0]; i++)
        cells[i] = scramble((uint64_t)(local.start[0] + i) + (seed << 32));
}

static stow_status declare(simulation *run, int which) {
    const int64_t cells[ARRAY_COUNT] = {run->cells, run->cells, 1000, 9000, 10};
    stow_spec spec = {.dtype = STOW_U64, .ndim = 1, .shape = {cells[which]}};
    if (which == FIELD) spec.axis[0] = (stow_axis)STOW_PERIODIC(1);
    stow_status status = stow_shelf_array(run->shelf, names[which], &spec, &run->arrays[which]);
    if (status != STOW_OK || (which != MESH && which != TABLE)) return status;
    return stow_shelf_set_steady(run->shelf, names[which]);
}

stow_status simulation_restore(simulation *run) {
    int count = stow_shelf_generation(run->shelf) == 0 ? ARRAY_COUNT : HEIRLOOM;
    bool resumed = false;
    run->step = 0;
    stow_status status = stow_shelf_value(run->shelf, "step", STOW_U64, &run->step);
    for (int i = 0; i < count && status == STOW_OK; i++) status = declare(run, i);
    if (status == STOW_OK) status = stow_shelf_restore(run->shelf, &resumed);
    for (int i = 0; i < count && status == STOW_OK && !resumed; i++) fill(run->arrays[i], i);
    return status;
}

void simulation_advance(simulation *run) {
    if (++run->step % STEPS_PER_MESH == 0) fill(run->arrays[MESH], MESH + run->step);
    assert_ok(stow_ghosts_update(run->arrays[FIELD]));
    stow_view local = stow_array_local(run->arrays[FIELD]);
    uint64_t *field = local.data;
    const uint64_t *mesh = stow_array_local(run->arrays[MESH]).data;
    for (int64_t i = 0; i < local.shape[0]; i++)
        field[i] = scramble(field[i] + 3 * field[i + 1] + mesh[i]);
}

void simulation_spoil(simulation *run) {
    run->step = UINT64_MAX;
    for (int i = 0; i < ARRAY_COUNT; i++)
        if (run->arrays[i]) fill(run->arrays[i], run->step);
}

stow_status simulation_close(simulation *run) {
    for (int i = 0; i < ARRAY_COUNT; i++) {
        stow_array_destroy(run->arrays[i]);
        run->arrays[i] = NULL;
    }
    stow_shelf *shelf = run->shelf;
    run->shelf = NULL;
    return stow_shelf_close(shelf);
}

uint64_t digest_of(stow_view view) {
    const uint64_t *cells = view.data;
    uint64_t sum = 0;
    for (int64_t i = 0, count = stow_view_count(&view); i < count; i++)
        sum += cells[i] * (uint64_t)(2 * (view.start[0] + i) + 1);
    return sum;
}
