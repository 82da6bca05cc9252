/* Stowage in the cases of global access. */
#include "contender.h"
#include "reach.h"

#include <stdlib.h>

typedef struct global {
    reach reach;
    stow_array *array;
    stow_view values;
} global;

static void *setup(const work *w) {
    global *s = allocate(sizeof *s);
    reach *r = &s->reach;
    *r = reach_create(w);
    stow_spec spec = slab_spec(w, 0);
    spec.global_access = true;
    if (w->access == FETCHES_AND_ADDS) spec.dtype = STOW_I64;
    STOW_CHECK(stow_array_create(w->team, &spec, &s->array));
    s->values = (stow_view){r->values,
                            STOW_F64,
                            1,
                            .itemsize = sizeof(cell),
                            .shape = {r->count},
                            .strides = {sizeof(cell)}};
    if (w->access == ACCUMULATES)
        s->values = (stow_view){r->values,
                                STOW_F64,
                                2,
                                .itemsize = sizeof(cell),
                                .shape = {r->count / PATCH_EDGE, PATCH_EDGE},
                                .strides = {PATCH_EDGE * sizeof(cell), sizeof(cell)}};
    return s;
}

static void prepare(void *state) {
    global *s = state;
    STOW_CHECK(stow_array_sync(s->array));
    reach_prepare(&s->reach, stow_array_local(s->array));
    STOW_CHECK(stow_array_sync(s->array));
}

static void run(void *state, int variant) {
    (void)variant;
    global *s = state;
    const reach r = s->reach;
    const int64_t one = 1;
    switch (r.work->access) {
    case GETS:
        for (int64_t i = 0; i < r.count; i++)
            STOW_CHECK(stow_get_at(s->array, r.index[i], STOW_F64, &r.values[i]));
        break;
    case FETCHES_AND_ADDS:
        for (int64_t i = 0; i < r.count; i++)
            STOW_CHECK(stow_fetch_add(s->array, r.patch.lo, STOW_I64, &one, &r.values[i]));
        break;
    case ACCUMULATES:
        STOW_CHECK(stow_accumulate(s->array, &r.patch, &s->values, STOW_OP_SUM, 1, NULL));
        break;
    default: STOW_CHECK(stow_get_cells(s->array, r.index[0], &s->values, NULL));
    }
    s->reach.runs++;
}

static bool check(void *state) {
    global *s = state;
    STOW_CHECK(stow_array_sync(s->array));
    return reach_is_right(&s->reach, stow_array_local(s->array));
}

static void teardown(void *state) {
    global *s = state;
    stow_array_destroy(s->array);
    reach_free(&s->reach);
    free(s);
}

const contender stowage_access = {
    .library = &stowage_library,
    .setup = setup,
    .prepare = prepare,
    .run = run,
    .check = check,
    .teardown = teardown,
};
