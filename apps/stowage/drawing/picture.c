#include "drawing/picture.h"

#include "base/allocate.h"
#include "base/element.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_PIXELS = 2048 * 2048,
    THIN = 16 /* pixels that the short side of a long picture may keep, out of proportion */
};

static int64_t divide_up(int64_t a, int64_t b) { return (a - 1) / b + 1; }

static void reduce(picture *p, int64_t factor, const int64_t *most) {
    for (int way = DOWN; way <= ACROSS; way++) {
        int64_t cells = p->plane.cells[way];
        int64_t coarsest = divide_up(cells, most[way] < THIN ? most[way] : THIN);
        p->cells_per_pixel[way] = factor < coarsest ? factor : coarsest;
        p->pixels[way] = divide_up(cells, p->cells_per_pixel[way]);
    }
}

picture picture_create(const plane *shown, const int64_t *most) {
    picture p = {.plane = *shown};
    int64_t down = divide_up(shown->cells[DOWN], most[DOWN]);
    int64_t across = divide_up(shown->cells[ACROSS], most[ACROSS]);
    int64_t factor = down > across ? down : across;
    do reduce(&p, factor++, most);
    while (p.pixels[DOWN] * p.pixels[ACROSS] > MOST_PIXELS);
    p.levels = zeroed(p.pixels[DOWN] * p.pixels[ACROSS], sizeof *p.levels);
    return p;
}

/* The cells of a part along one way of the plane. */
typedef struct run {
    int64_t first, end, stride;
} run;

static run run_of(const stow_view *part, int axis) {
    if (axis == NO_AXIS) return (run){0, 1, 0};
    return (run){part->start[axis], part->start[axis] + part->shape[axis], part->strides[axis]};
}

/* The cells of the plane in a pixel's row or column. */
static run cells_of(const picture *p, int way, int64_t pixel) {
    int64_t first = pixel * p->cells_per_pixel[way], end = first + p->cells_per_pixel[way];
    return (run){first, end < p->plane.cells[way] ? end : p->plane.cells[way], 0};
}

/* Adds a line of cells that runs one `way`, and is line `at` of the plane. */
static void add_line(picture *p, int way, int64_t at, run line, stow_dtype dtype,
                     const char *element) {
    int64_t pixel[2];
    pixel[!way] = at / p->cells_per_pixel[!way];
    run lines = cells_of(p, !way, pixel[!way]);
    pixel[way] = line.first / p->cells_per_pixel[way];
    for (int64_t i = line.first, done = 0; i < line.end; pixel[way]++) {
        run cells = cells_of(p, way, pixel[way]);
        long double sum = 0;
        for (; i < cells.end && i < line.end; i++) {
            long double level = level_of(dtype, element + done++ * line.stride);
            sum += is_fill(&p->markers, level) ? NAN : level;
        }
        sum /= (long double)((cells.end - cells.first) * (lines.end - lines.first));
        p->levels[pixel[DOWN] * p->pixels[ACROSS] + pixel[ACROSS]] += (double)sum;
    }
}

void picture_add(picture *p, const stow_view *part) {
    const int *axis = p->plane.axis;
    const char *corner = part->data;
    for (int a = 0; a < part->ndim; a++) {
        if (a == axis[DOWN] || a == axis[ACROSS]) continue;
        int64_t within = p->plane.index[a] - part->start[a];
        if (within < 0 || within >= part->shape[a]) return;
        corner += within * part->strides[a];
    }
    run runs[2] = {run_of(part, axis[DOWN]), run_of(part, axis[ACROSS])};
    int way = runs[DOWN].stride > 0 && runs[DOWN].stride < runs[ACROSS].stride ? DOWN : ACROSS;
    run lines = runs[!way];
    for (int64_t at = lines.first; at < lines.end; at++)
        add_line(p, way, at, runs[way], part->dtype, corner + (at - lines.first) * lines.stride);
}

void picture_finish(picture *p) {
    p->low = INFINITY;
    p->high = -INFINITY;
    for (int64_t i = 0; i < p->pixels[DOWN] * p->pixels[ACROSS]; i++) {
        if (!isfinite(p->levels[i])) continue;
        if (p->levels[i] < p->low) p->low = p->levels[i];
        if (p->levels[i] > p->high) p->high = p->levels[i];
    }
}

void picture_destroy(picture *p) { free(p->levels); }

double picture_shade(const picture *p, int64_t row, int64_t column) {
    long double level = p->levels[row * p->pixels[ACROSS] + column];
    long double range = (long double)p->high - p->low;
    if (!isfinite(level)) return NAN;
    /* The means of a constant field differ by their rounding, which is no pattern to draw. */
    bool has_means = p->cells_per_pixel[DOWN] > 1 || p->cells_per_pixel[ACROSS] > 1;
    if (range <= (has_means ? 1e-12 * fabs(p->high) : 0)) return 0.5;
    return (double)((level - p->low) / range);
}
