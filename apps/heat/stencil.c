#include "stencil.h"

#define RATE 0.1

/* A lopsided hill, so that no symmetry can hide a mistake. It needs only arithmetic, which rounds
 * alike everywhere; the maths library's functions need not. */
static double hill(stow_view u, const int64_t *shape, int axis, int64_t index) {
    if (axis >= u.ndim) return 1;
    double x = ((double)(u.start[axis] + index) + 0.5) / (double)shape[axis];
    return 4 * x * (1 - x) * (x + axis);
}

void initialise(stow_view u, const int64_t *shape) {
    int64_t columns = u.ndim > 1 ? u.shape[1] : 1, depth = u.ndim > 2 ? u.shape[2] : 1;
    for (int64_t i = 0; i < u.shape[0]; i++)
        for (int64_t j = 0; j < columns; j++)
            for (int64_t k = 0; k < depth; k++)
                STOW_AT(double, u, i, j, k) =
                    hill(u, shape, 0, i) * hill(u, shape, 1, j) * hill(u, shape, 2, k);
}

static void diffuse_1d(stow_view u, stow_view next) {
    const double *row = u.data;
    double *out = next.data;
    for (int64_t i = 0; i < u.shape[0]; i++)
        out[i] = row[i] + RATE * (row[i - 1] + row[i + 1] - 2 * row[i]);
}

static void diffuse_2d(stow_view u, stow_view next) {
    for (int64_t i = 0; i < u.shape[0]; i++) {
        const double *row = STOW_ROW(double, u, i);
        for (int64_t j = 0; j < u.shape[1]; j++) {
            double around = STOW_ROW(double, u, i - 1)[j] + STOW_ROW(double, u, i + 1)[j] +
                            row[j - 1] + row[j + 1];
            STOW_ROW(double, next, i)[j] = row[j] + RATE * (around - 4 * row[j]);
        }
    }
}

static void diffuse_3d(stow_view u, stow_view next) {
    for (int64_t i = 0; i < u.shape[0]; i++) {
        for (int64_t j = 0; j < u.shape[1]; j++) {
            const double *row = STOW_ROW(double, u, i, j);
            for (int64_t k = 0; k < u.shape[2]; k++) {
                double around = STOW_ROW(double, u, i - 1, j)[k] +
                                STOW_ROW(double, u, i + 1, j)[k] +
                                STOW_ROW(double, u, i, j - 1)[k] +
                                STOW_ROW(double, u, i, j + 1)[k] + row[k - 1] + row[k + 1];
                STOW_ROW(double, next, i, j)[k] = row[k] + RATE * (around - 6 * row[k]);
            }
        }
    }
}

void diffuse(stow_view u, stow_view next) {
    if (stow_view_count(&u) == 0) return;
    if (u.ndim == 1) diffuse_1d(u, next);
    if (u.ndim == 2) diffuse_2d(u, next);
    if (u.ndim == 3) diffuse_3d(u, next);
}
