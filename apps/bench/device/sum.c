/* The sum of a cube on one device, until the host has it: Stowage's, which is exact, a tree's and
 * CUB's. The rivals read a packed array, and send the result to pinned memory. */
#include "cub.h"
#include "field.h"
#include "pattern.h"

#include <stdlib.h>

static const int64_t STRETCHES[] = {1 << 14, 1 << 17}; /* by variant: the terms of a group */

typedef struct summing {
    const rig *rig;
    field terms;
    double exact, *result;
    stow_pinned *pinned;
    stow_device_array *sums, *scratch;
    void *sum_stretches, *sum_sums;
    size_t scratch_bytes;
} summing;

static int64_t term_count(const summing *s) { return stow_view_count(&s->terms.staged); }

static void *buffer_of(const stow_device_array *array) {
    return stow_device_array_view(array).buffer;
}

static stow_device_array *create_buffer(const summing *s, size_t bytes) {
    const stow_form form = {.dtype = STOW_U8, .ndim = 1, .shape = {(int64_t)bytes}};
    stow_device_array *array = NULL;
    STOW_CHECK(stow_device_array_create(s->rig->device, &form, NULL, NULL, &array));
    return array;
}

static summing *create(const work *w, bool has_ghosts) {
    summing *s = allocate(sizeof *s);
    *s = (summing){.rig = w->rig, .terms = field_create(w, has_ghosts), .exact = pattern_sum(w)};
    field_load(&s->terms, pattern_fill);
    STOW_CHECK(stow_pinned_create(s->rig->device, sizeof(double), &s->pinned));
    s->result = stow_pinned_data(s->pinned);
    return s;
}

static void *setup_stowage(const work *w) { return create(w, true); }

static void *setup_tree(const work *w) {
    summing *s = create(w, false);
    s->sums = create_buffer(s, (size_t)(term_count(s) / STRETCHES[0]) * sizeof(double));
    s->sum_stretches = s->rig->driver->kernel("sum_stretches");
    s->sum_sums = s->rig->driver->kernel("sum_sums");
    return s;
}

/* The device's copy too, or a run that only downloads an old sum would pass. */
static void prepare(void *state) {
    summing *s = state;
    *s->result = SPOILT;
    if (!s->sums) return;
    stow_view spoilt = stow_device_array_view(s->sums).cells;
    spoilt.data = &(unsigned char){0xff};
    spoilt.strides[0] = 0;
    STOW_CHECK(stow_device_array_set(s->sums, &spoilt, NULL));
}

static void sum_by_stowage(void *state, int variant) {
    (void)variant;
    summing *s = state;
    STOW_CHECK(stow_sum(s->terms.array, s->result));
}

static void fetch_result(const summing *s) {
    s->rig->driver->download(s->result, buffer_of(s->sums), sizeof(double));
    s->rig->driver->finish();
}

static void sum_by_tree(void *state, int variant) {
    const summing *s = state;
    cube c = s->terms.cube;
    c.terms = term_count(s) < STRETCHES[variant] ? term_count(s) : STRETCHES[variant];
    const int64_t groups = term_count(s) / c.terms;
    s->rig->driver->launch(s->sum_stretches, groups, &c, buffer_of(s->sums), s->terms.buffer);
    c.terms = groups;
    s->rig->driver->launch(s->sum_sums, 1, &c, buffer_of(s->sums), NULL);
    fetch_result(s);
}

static bool is_exact(void *state) {
    const summing *s = state;
    return *s->result == s->exact;
}

static bool is_near(void *state) {
    const summing *s = state;
    return pattern_sum_is_near(*s->result, s->exact);
}

static void teardown(void *state) {
    summing *s = state;
    stow_array_destroy(s->terms.array);
    stow_device_array_destroy(s->sums);
    stow_device_array_destroy(s->scratch);
    stow_pinned_destroy(s->pinned);
    free(s);
}

const contender stowage_device_sum = {
    .library = &stowage_library,
    .setup = setup_stowage,
    .prepare = prepare,
    .run = sum_by_stowage,
    .check = is_exact,
    .teardown = teardown,
};

const contender kernel_sum = {
    .library = &device_library,
    .variants = {"2^14 terms a group", "2^17 terms a group"},
    .setup = setup_tree,
    .prepare = prepare,
    .run = sum_by_tree,
    .check = is_near,
    .teardown = teardown,
};

#ifdef HAVE_CUB
static const library cub_library = {.version = cub_version};

static const char *obstacle_to_cub(const work *w) {
    (void)w;
    return cub_obstacle();
}

static void enqueue_cub(summing *s) {
    const double *terms = (const double *)s->terms.buffer + s->terms.cube.first;
    REQUIRE(cub_enqueue_sum(s->scratch ? buffer_of(s->scratch) : NULL, &s->scratch_bytes, terms,
                            (int)term_count(s), buffer_of(s->sums), s->rig->queue) == 0);
}

static void *setup_cub(const work *w) {
    summing *s = create(w, false);
    s->sums = create_buffer(s, sizeof(double));
    enqueue_cub(s); /* which only asks for the size */
    s->scratch = create_buffer(s, s->scratch_bytes);
    return s;
}

static void sum_by_cub(void *state, int variant) {
    (void)variant;
    enqueue_cub(state);
    fetch_result(state);
}

const contender cub_sum = {
    .library = &cub_library,
    .obstacle = obstacle_to_cub,
    .setup = setup_cub,
    .prepare = prepare,
    .run = sum_by_cub,
    .check = is_near,
    .teardown = teardown,
};
#endif
