#include "stepping.h"

#include <math.h>
#include <stdlib.h>

static const double TOLERANCE = 1e-11;

static double angle(const work *w, int axis, int64_t index) {
    return 2 * M_PI * (double)index / (double)w->shape[axis];
}

/* Sets the cells to the wave, or else says whether they are it. */
static bool visit(const work *w, stow_view v, double amplitude, bool fills) {
    double *along = allocate((size_t)v.shape[2] * sizeof *along);
    bool matches = true;
    for (int64_t k = 0; k < v.shape[2]; k++)
        along[k] = amplitude * cos(1 + angle(w, 2, v.start[2] + k));
    for (int64_t i = 0; i < v.shape[0]; i++)
        for (int64_t j = 0; j < v.shape[1]; j++) {
            double across =
                cos(1 + angle(w, 0, v.start[0] + i)) * cos(1 + angle(w, 1, v.start[1] + j));
            double *row = STOW_ROW(double, v, i, j);
            for (int64_t k = 0; k < v.shape[2]; k++) {
                if (fills) row[k] = across * along[k];
                matches &= fabs(row[k] - across * along[k]) < TOLERANCE;
            }
        }
    free(along);
    return matches;
}

void wave_fill(const work *w, stow_view cells) { visit(w, cells, 1, true); }

bool wave_matches(const work *w, stow_view cells, int64_t steps) {
    double fading = 1;
    for (int a = 0; a < 3; a++) fading -= 2 * DIFFUSIVITY * (1 - cos(angle(w, a, 1)));
    return visit(w, cells, pow(fading, (double)steps), false);
}

void wave_step(stow_view cells, stow_view next) {
    for (int64_t i = 0; i < cells.shape[0]; i++)
        for (int64_t j = 0; j < cells.shape[1]; j++) {
            const double *u = STOW_ROW(double, cells, i, j);
            const double *front = STOW_ROW(double, cells, i - 1, j),
                         *back = STOW_ROW(double, cells, i + 1, j);
            const double *above = STOW_ROW(double, cells, i, j - 1),
                         *below = STOW_ROW(double, cells, i, j + 1);
            double *restrict out = STOW_ROW(double, next, i, j);
            for (int64_t k = 0; k < cells.shape[2]; k++)
                out[k] = u[k] + DIFFUSIVITY * (front[k] + back[k] + above[k] + below[k] + u[k - 1] +
                                               u[k + 1] - 6 * u[k]);
        }
}
