/* Copy, transpose, fill and axpby on one device. Each run is complete when it returns. */
#include "field.h"
#include "pattern.h"

#include <math.h>
#include <stdlib.h>

#define ROW_VARIANTS                                                                               \
    { "one row at a time", "four rows at a time" }
enum { ONE_ROW, BATCH_OF_ROWS };

static const double ALPHA = 0.5, BETA = 0.25, TOLERANCE = 1e-14;

typedef struct operands {
    const work *work;
    const device_driver *driver;
    field to, from;
    void *kernels[2]; /* by variant */
    double factor;    /* axpby leaves `to` so many times `from` */
} operands;

static operands *create(const work *w, bool has_ghosts, const char *first, const char *second) {
    operands *s = allocate(sizeof *s);
    *s = (operands){w, w->rig->driver, field_create(w, has_ghosts), field_create(w, has_ghosts),
                    .factor = 1};
    s->to.cube.alpha = ALPHA;
    s->to.cube.beta = BETA;
    if (first) s->kernels[0] = s->driver->kernel(first);
    if (second) s->kernels[1] = s->driver->kernel(second);
    field_load(&s->from, pattern_fill);
    return s;
}

static void *setup(const work *w) { return create(w, true, NULL, NULL); }
static void *setup_packed(const work *w) { return create(w, false, NULL, NULL); }
static void *setup_transpose(const work *w) { return create(w, true, "transpose", NULL); }
static void *setup_fill(const work *w) { return create(w, true, "fill_one", "fill_batch"); }
static void *setup_axpby(const work *w) { return create(w, true, "axpby_one", "axpby_batch"); }

static void spoil(void *state) { field_load(&((operands *)state)->to, NULL); }

static void prepare_axpby(void *state) {
    operands *s = state;
    s->factor = 1;
    field_load(&s->to, pattern_fill);
}

static void copy_by_stowage(void *state, int variant) {
    (void)variant;
    static const int reversed[] = {2, 1, 0};
    const operands *s = state;
    const stow_copy_options options = {.axes = s->work->transposes ? reversed : NULL};
    STOW_CHECK(stow_copy(s->to.array, s->from.array, &options));
}

static void fill_by_stowage(void *state, int variant) {
    (void)variant;
    STOW_CHECK(stow_fill(((operands *)state)->to.array, STOW_F64, &ALPHA));
}

static void axpby_by_stowage(void *state, int variant) {
    (void)variant;
    operands *s = state;
    STOW_CHECK(stow_axpby(s->to.array, ALPHA, s->from.array, BETA));
    s->factor = ALPHA + BETA * s->factor;
}

static int64_t cell_count(const operands *s) { return stow_view_count(&s->to.staged); }

static void copy_by_driver(void *state, int variant) {
    (void)variant;
    const operands *s = state;
    s->driver->copy(s->to.buffer, s->from.buffer, (size_t)s->to.cube.first * sizeof(double),
                    (size_t)cell_count(s) * sizeof(double));
    s->driver->finish();
}

static void run_kernel(const operands *s, int variant, int64_t groups) {
    s->driver->launch(s->kernels[variant], groups, &s->to.cube, s->to.buffer, s->from.buffer);
    s->driver->finish();
}

static void transpose_by_kernel(void *state, int variant) {
    run_kernel(state, variant, cell_count(state) / (CUBE_TILE * CUBE_TILE));
}

static void run_over_rows(void *state, int variant) {
    const work *w = ((operands *)state)->work;
    const int64_t lines = w->shape[0] * w->shape[1] / (variant == ONE_ROW ? 1 : CUBE_BATCH);
    run_kernel(state, variant, rig_groups(w, lines));
}

static void axpby_by_kernel(void *state, int variant) {
    operands *s = state;
    run_over_rows(s, variant);
    s->factor = ALPHA + BETA * s->factor;
}

static bool check_copy(void *state) {
    const operands *s = state;
    stow_view copy = field_fetch(&s->to);
    if (s->work->transposes) {
        copy.strides[0] = s->to.staged.strides[2];
        copy.strides[2] = s->to.staged.strides[0];
    }
    return pattern_matches(s->work, copy) && pattern_matches(s->work, field_fetch(&s->from));
}

static bool check_fill(void *state) {
    const stow_view v = field_fetch(&((operands *)state)->to);
    bool matches = true;
    for (int64_t i = 0; i < v.shape[0]; i++)
        for (int64_t j = 0; j < v.shape[1]; j++) {
            const double *row = STOW_ROW(double, v, i, j);
            for (int64_t k = 0; k < v.shape[2]; k++) matches &= row[k] == ALPHA;
        }
    return matches;
}

static bool check_axpby(void *state) {
    const operands *s = state;
    const stow_view y = field_fetch(&s->to);
    double *x = allocate((size_t)y.shape[2] * sizeof *x);
    stow_view row = {.data = x, .dtype = STOW_F64, .ndim = 3, .itemsize = sizeof *x};
    row.shape[0] = row.shape[1] = 1;
    row.shape[2] = y.shape[2];
    row.strides[2] = sizeof *x;
    bool matches = true;
    for (row.start[0] = 0; row.start[0] < y.shape[0]; row.start[0]++)
        for (row.start[1] = 0; row.start[1] < y.shape[1]; row.start[1]++) {
            const double *got = STOW_ROW(double, y, row.start[0], row.start[1]);
            pattern_fill(s->work, row);
            for (int64_t k = 0; k < y.shape[2]; k++)
                matches &= fabs(got[k] - s->factor * x[k]) < TOLERANCE * fabs(x[k]);
        }
    free(x);
    return matches;
}

static void teardown(void *state) {
    operands *s = state;
    stow_array_destroy(s->to.array);
    stow_array_destroy(s->from.array);
    free(s);
}

#define COPIES .prepare = spoil, .check = check_copy, .teardown = teardown
#define FILLS .prepare = spoil, .check = check_fill, .teardown = teardown
#define AXPBYS .prepare = prepare_axpby, .check = check_axpby, .teardown = teardown

const contender stowage_device_copy = {&stowage_library, COPIES, .setup = setup,
                                       .run = copy_by_stowage};
const contender driver_copy = {&device_library, COPIES, .setup = setup_packed,
                               .run = copy_by_driver};
const contender kernel_transpose = {&device_library, COPIES, .setup = setup_transpose,
                                    .run = transpose_by_kernel};
const contender stowage_device_fill = {&stowage_library, FILLS, .setup = setup,
                                       .run = fill_by_stowage};
const contender kernel_fill = {&device_library, ROW_VARIANTS, FILLS, .setup = setup_fill,
                               .run = run_over_rows};
const contender stowage_device_axpby = {&stowage_library, AXPBYS, .setup = setup,
                                        .run = axpby_by_stowage};
const contender kernel_axpby = {&device_library, ROW_VARIANTS, AXPBYS, .setup = setup_axpby,
                                .run = axpby_by_kernel};
