/* MPI's one-sided calls as a rival, in one epoch that stays open. On one node the window is a
 * shared one, which Open MPI serves with its `sm` component. */
#include "contender.h"
#include "reach.h"

#include <stdlib.h>

typedef struct window {
    reach reach;
    MPI_Win win;
    stow_view slab;
    MPI_Datatype patch;
    int *owner_of_row;
    MPI_Aint *offset_of_row; /* in cells */
    int *from, *to;          /* room for the description of a gather */
} window;

static void tabulate_rows(window *s, const work *w) {
    s->owner_of_row = allocate((size_t)w->shape[0] * sizeof *s->owner_of_row);
    s->offset_of_row = allocate((size_t)w->shape[0] * sizeof *s->offset_of_row);
    for (int rank = 0; rank < w->ranks; rank++)
        for (int64_t first = slab_start(w, 0, rank), row = first; row < slab_start(w, 0, rank + 1);
             row++) {
            s->owner_of_row[row] = rank;
            s->offset_of_row[row] = (row - first) * w->shape[1];
        }
}

static void *setup(const work *w) {
    window *s = allocate(sizeof *s);
    s->reach = reach_create(w);
    s->slab = slab_view(w, 0);
    (stow_team_node_count(w->team) == 1 ? MPI_Win_allocate_shared : MPI_Win_allocate)(
        s->slab.shape[0] * s->slab.strides[0], sizeof(cell), MPI_INFO_NULL, MPI_COMM_WORLD,
        &s->slab.data, &s->win);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, s->win);
    MPI_Type_vector((int)(s->reach.patch.hi[0] - s->reach.patch.lo[0]), PATCH_EDGE,
                    (int)w->shape[1], MPI_DOUBLE, &s->patch);
    MPI_Type_commit(&s->patch);
    tabulate_rows(s, w);
    s->from = allocate((size_t)s->reach.count * sizeof *s->from);
    s->to = allocate((size_t)s->reach.count * sizeof *s->to);
    return s;
}

static void synchronise(const window *s) {
    MPI_Win_sync(s->win);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_sync(s->win);
}

static void prepare(void *state) {
    window *s = state;
    synchronise(s);
    reach_prepare(&s->reach, s->slab);
    synchronise(s);
}

static int get_one(const window *s, int64_t i) {
    const int64_t *index = s->reach.index[i];
    int owner = s->owner_of_row[index[0]];
    MPI_Get(&s->reach.values[i], 1, MPI_DOUBLE, owner, s->offset_of_row[index[0]] + index[1], 1,
            MPI_DOUBLE, s->win);
    return owner;
}

static void run_get(void *state, int variant) {
    (void)variant;
    window *s = state;
    for (int64_t i = 0; i < s->reach.count; i++) MPI_Win_flush_local(get_one(s, i), s->win);
}

static void run_fetch_add(void *state, int variant) {
    (void)variant;
    window *s = state;
    const int64_t one = 1;
    for (int64_t i = 0; i < s->reach.count; i++) {
        MPI_Fetch_and_op(&one, &s->reach.values[i], MPI_INT64_T, s->reach.target, 0, MPI_SUM,
                         s->win);
        MPI_Win_flush(s->reach.target, s->win);
    }
    s->reach.runs++;
}

enum { IN_PIECES, WITH_DATATYPE };

static void run_accumulate(void *state, int variant) {
    window *s = state;
    reach *r = &s->reach;
    if (variant == WITH_DATATYPE)
        MPI_Accumulate(r->values, (int)r->count, MPI_DOUBLE, r->target, 0, 1, s->patch, MPI_SUM,
                       s->win);
    for (int64_t row = 0; variant == IN_PIECES && row < r->count / PATCH_EDGE; row++)
        MPI_Accumulate(r->values + row * PATCH_EDGE, PATCH_EDGE, MPI_DOUBLE, r->target,
                       row * r->work->shape[1], PATCH_EDGE, MPI_DOUBLE, MPI_SUM, s->win);
    MPI_Win_flush(r->target, s->win);
    r->runs++;
}

static MPI_Datatype picking(int count, const int *offsets) {
    MPI_Datatype type;
    MPI_Type_create_indexed_block(count, 1, offsets, MPI_DOUBLE, &type);
    MPI_Type_commit(&type);
    return type;
}

static void gather_from(const window *s, int owner) {
    const reach *r = &s->reach;
    int count = 0;
    for (int i = 0; i < r->count; i++) {
        s->from[count] = (int)(s->offset_of_row[r->index[i][0]] + r->index[i][1]);
        s->to[count] = i;
        count += s->owner_of_row[r->index[i][0]] == owner;
    }
    MPI_Datatype from = picking(count, s->from), to = picking(count, s->to);
    MPI_Get(r->values, 1, to, owner, 0, 1, from, s->win);
    MPI_Type_free(&from);
    MPI_Type_free(&to);
}

static void run_gather(void *state, int variant) {
    window *s = state;
    if (variant == IN_PIECES)
        for (int64_t i = 0; i < s->reach.count; i++) get_one(s, i);
    else
        for (int owner = 0; owner < s->reach.work->ranks; owner++) gather_from(s, owner);
    MPI_Win_flush_local_all(s->win);
}

static bool check(void *state) {
    window *s = state;
    synchronise(s);
    return reach_is_right(&s->reach, s->slab);
}

static void teardown(void *state) {
    window *s = state;
    MPI_Win_unlock_all(s->win);
    MPI_Win_free(&s->win);
    MPI_Type_free(&s->patch);
    reach_free(&s->reach);
    void *blocks[] = {s->owner_of_row, s->offset_of_row, s->from, s->to, s};
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++) free(blocks[i]);
}

#define STAGES                                                                                     \
    .library = &mpi_library, .setup = setup, .prepare = prepare, .check = check,                   \
    .teardown = teardown

const contender mpi_get = {STAGES, .run = run_get};
const contender mpi_fetch_add = {STAGES, .run = run_fetch_add};
const contender mpi_accumulate = {STAGES, .run = run_accumulate,
                                  .variants = {"a call for each row", "a vector datatype"}};
const contender mpi_gather = {STAGES, .run = run_gather,
                              .variants = {"a call for each element", "indexed datatypes"}};
