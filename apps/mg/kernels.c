#include "mg.h"

/* The nine rows around one, by their distance from it. */
typedef struct rows {
    const double *centre, *near[4], *far[4];
} rows;

static inline rows rows_around(stow_view in, int64_t i, int64_t j) {
    return (rows){STOW_ROW(double, in, i, j),
                  {STOW_ROW(double, in, i - 1, j), STOW_ROW(double, in, i + 1, j),
                   STOW_ROW(double, in, i, j - 1), STOW_ROW(double, in, i, j + 1)},
                  {STOW_ROW(double, in, i - 1, j - 1), STOW_ROW(double, in, i - 1, j + 1),
                   STOW_ROW(double, in, i + 1, j - 1), STOW_ROW(double, in, i + 1, j + 1)}};
}

static inline double sum_of(const double *const four[4], int64_t k) {
    return four[0][k] + four[1][k] + four[2][k] + four[3][k];
}

static inline double weigh(stencil w, const rows *r, int64_t k) {
    double faces = r->centre[k - 1] + r->centre[k + 1] + sum_of(r->near, k);
    double edges = sum_of(r->near, k - 1) + sum_of(r->near, k + 1) + sum_of(r->far, k);
    double corners = sum_of(r->far, k - 1) + sum_of(r->far, k + 1);
    return w.centre * r->centre[k] + w.face * faces + w.edge * edges + w.corner * corners;
}

static void add_to_row(double *restrict out, int64_t count, stencil weights, rows around) {
    for (int64_t k = 0; k < count; k++) out[k] += weigh(weights, &around, k);
}

void add_stencil(stow_view out, stencil weights, stow_view in) {
    for (int64_t i = 0; i < out.shape[0] && out.data; i++)
        for (int64_t j = 0; j < out.shape[1]; j++)
            add_to_row(STOW_ROW(double, out, i, j), out.shape[2], weights, rows_around(in, i, j));
}

void add_cells(stow_view out, stow_view in) {
    for (int64_t i = 0; i < out.shape[0]; i++)
        for (int64_t j = 0; j < out.shape[1]; j++)
            for (int64_t k = 0; k < out.shape[2]; k++)
                STOW_ROW(double, out, i, j)[k] += STOW_ROW(double, in, i, j)[k];
}

void restrict_cells(stow_view coarse, stencil weights, stow_view fine) {
    int64_t first[3]; /* where the first coarse cell lies in `fine` */
    for (int a = 0; a < 3; a++) first[a] = 2 * coarse.start[a] + 1 - fine.start[a];
    for (int64_t i = 0; i < coarse.shape[0] && coarse.data; i++) {
        for (int64_t j = 0; j < coarse.shape[1]; j++) {
            rows around = rows_around(fine, first[0] + 2 * i, first[1] + 2 * j);
            for (int64_t k = 0; k < coarse.shape[2]; k++)
                STOW_ROW(double, coarse, i, j)[k] = weigh(weights, &around, first[2] + 2 * k);
        }
    }
}

/* Along each axis, Q gives an odd cell its coarse cell and an even one the mean of the two beside
 * it. Both are the mean of coarse cells (i + 1) / 2 - 1 and i / 2. */
void interpolate(stow_view fine, stow_view coarse) {
    for (int64_t i = 0; i < fine.shape[0] && fine.data; i++) {
        for (int64_t j = 0; j < fine.shape[1]; j++) {
            const double *const four[4] = {
                STOW_ROW(double, coarse, (i + 1) / 2 - 1, (j + 1) / 2 - 1),
                STOW_ROW(double, coarse, (i + 1) / 2 - 1, j / 2),
                STOW_ROW(double, coarse, i / 2, (j + 1) / 2 - 1),
                STOW_ROW(double, coarse, i / 2, j / 2)};
            double *out = STOW_ROW(double, fine, i, j);
            for (int64_t k = 0; k < fine.shape[2]; k++)
                out[k] = (sum_of(four, (k + 1) / 2 - 1) + sum_of(four, k / 2)) / 8;
        }
    }
}
