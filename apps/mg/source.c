/* The right-hand side. */
#include "mg.h"

#define SEED 314159265U
#define MULTIPLIER 1220703125U /* 5^13 */
#define MODULUS ((uint64_t)1 << 46)

enum { SPIKES = 10 };

/* The modulus divides 2^64, so products may wrap. */
static uint64_t draw(uint64_t cell) {
    uint64_t value = SEED, factor = MULTIPLIER;
    for (uint64_t power = cell + 1; power > 0; power /= 2, factor *= factor)
        if (power % 2) value *= factor;
    return value % MODULUS;
}

static void fill_with_draws(stow_view v, int64_t n) {
    for (int64_t i = 0; i < v.shape[0]; i++) {
        for (int64_t j = 0; j < v.shape[1]; j++) {
            uint64_t value =
                draw((uint64_t)(((v.start[0] + i) * n + v.start[1] + j) * n + v.start[2]));
            for (int64_t k = 0; k < v.shape[2]; k++, value = value * MULTIPLIER % MODULUS)
                STOW_ROW(double, v, i, j)[k] = (double)value;
        }
    }
}

/* On the rank that owns it. */
static void set_cell(stow_view v, const int64_t *index, double value) {
    for (int a = 0; a < 3; a++)
        if (index[a] < v.start[a] || index[a] >= v.start[a] + v.shape[a]) return;
    STOW_AT(double, v, index[0] - v.start[0], index[1] - v.start[1], index[2] - v.start[2]) = value;
}

stow_status make_source(stow_array *v) {
    const stow_view cells = stow_array_local(v);
    const double middling = (double)MODULUS / 2;
    stow_extreme highs[SPIKES], lows[SPIKES];
    fill_with_draws(cells, stow_array_spec(v)->shape[0]);
    for (int i = 0; i < SPIKES; i++) {
        TRY(stow_max(v, &highs[i]));
        TRY(stow_min(v, &lows[i]));
        set_cell(cells, highs[i].index, middling);
        set_cell(cells, lows[i].index, middling);
    }
    TRY(stow_fill(v, STOW_F64, &(double){0}));
    for (int i = 0; i < SPIKES; i++) {
        set_cell(cells, highs[i].index, 1);
        set_cell(cells, lows[i].index, -1);
    }
    return STOW_OK;
}
