/* Global Arrays as a rival. */
#include "rival_ga.h"

#include "pattern.h"

#include <macdecls.h>
#include <stdio.h>
#include <stdlib.h>

/* For the buffers of ghost updates and transposes. Only what is used gets touched. */
enum { STACK_DOUBLES = 32 << 20, HEAP_DOUBLES = 1 << 20 };

static const char *version(void) {
    static char text[64];
    snprintf(text, sizeof text, "GA %d.%d.%d", GA_VERSION_MAJOR, GA_VERSION_MINOR,
             GA_VERSION_PATCH);
    return text;
}

static ga_method strided_method;

static void initialise(void) {
    setenv("ARMCI_RMA_ATOMICITY", "0", 0); /* plain puts and gets, at twice the speed */
    setenv("ARMCI_STRIDED_METHOD", strided_method == GA_BY_ROW ? "IOV" : "DIRECT", 1);
    GA_Initialize();
}

void ga_move_strided(ga_method method) {
    if (method == strided_method) return;
    strided_method = method;
    GA_Terminate();
    initialise();
}

static void start(void) {
    initialise();
    REQUIRE(MA_init(C_DBL, STACK_DOUBLES, HEAP_DOUBLES));
}

const library ga_library = {version, start, GA_Terminate};

typedef struct handles {
    const work *work;
    int array, copy;
    int *block_starts;
} handles;

int *ga_list_block_starts(const work *w, int cut_axis) {
    int *starts = allocate((size_t)(w->ranks + w->ndim) * sizeof *starts);
    for (int rank = 0; rank < w->ranks; rank++)
        starts[cut_axis + rank] = (int)slab_start(w, cut_axis, rank);
    return starts;
}

int ga_create_array(const work *w, int cut_axis, int *block_starts, bool has_ghosts) {
    int shape[WORK_DIMS], blocks[WORK_DIMS], widths[WORK_DIMS] = {1, 1, 1};
    for (int a = 0; a < w->ndim; a++) {
        shape[a] = (int)w->shape[a];
        blocks[a] = a == cut_axis ? w->ranks : 1;
    }
    int array = GA_Create_handle();
    GA_Set_data(array, w->ndim, shape, w->access == FETCHES_AND_ADDS ? C_LONG : C_DBL);
    GA_Set_irreg_distr(array, block_starts, blocks);
    if (has_ghosts) {
        GA_Set_ghosts(array, widths);
        GA_Set_ghost_corner_flag(array, 0);
    }
    REQUIRE(GA_Allocate(array));
    return array;
}

static handles *describe(const work *w) {
    handles *s = allocate(sizeof *s);
    s->work = w;
    s->block_starts = ga_list_block_starts(w, w->cut_axis);
    return s;
}

static void teardown(void *state) {
    handles *s = state;
    if (s->copy) GA_Destroy(s->copy);
    if (s->array) GA_Destroy(s->array);
    free(s->block_starts);
    free(s);
}

ga_loan ga_borrow(const work *w, int array, int cut_axis) {
    ga_loan l = {.array = array, .view = slab_view(w, cut_axis)};
    NGA_Distribution(array, w->rank, l.lo, l.hi);
    REQUIRE(l.hi[cut_axis] + 1 - l.lo[cut_axis] == l.view.shape[cut_axis]);
    NGA_Access(array, l.lo, l.hi, &l.view.data, l.pitches);
    return l;
}

void ga_give_back(ga_loan *loan) { NGA_Release_update(loan->array, loan->lo, loan->hi); }

static void fill(const work *w, int array) {
    ga_loan l = ga_borrow(w, array, 0);
    pattern_fill(w, l.view);
    ga_give_back(&l);
    GA_Sync();
}

enum { UPDATE_GHOSTS, UPDATE_EACH_FACE };

static void *setup_ghosts(const work *w) {
    ga_move_strided(GA_BY_DATATYPE);
    handles *s = describe(w);
    s->array = ga_create_array(w, w->cut_axis, s->block_starts, true);
    return s;
}

static stow_view access_ghosted(const handles *s) {
    int shape[WORK_DIMS], pitches[WORK_DIMS];
    double *memory;
    NGA_Access_ghosts(s->array, shape, &memory, pitches);
    return slab_within_ghosts(slab_view(s->work, s->work->cut_axis), memory);
}

static void prepare_ghosts(void *state) {
    handles *s = state;
    pattern_prepare_ghosts(s->work, access_ghosted(s));
    NGA_Release_update_ghosts(s->array);
    GA_Sync();
}

/* Without corners, no face depends on another: only the first and the last need to synchronise. */
static void update_each_face(int array) {
    for (int face = 0; face < 2 * WORK_DIMS; face++) {
        GA_Mask_sync(face == 0, face == 2 * WORK_DIMS - 1);
        REQUIRE(NGA_Update_ghost_dir(array, face / 2, face % 2 ? 1 : -1, 0));
    }
}

static void run_ghosts(void *state, int variant) {
    handles *s = state;
    if (variant == UPDATE_GHOSTS)
        GA_Update_ghosts(s->array);
    else
        update_each_face(s->array);
}

static bool check_ghosts(void *state) {
    handles *s = state;
    bool matches = pattern_ghosts_match(s->work, access_ghosted(s));
    NGA_Release_ghosts(s->array);
    return matches;
}

const contender ga_ghosts = {
    .library = &ga_library,
    .variants = {[UPDATE_GHOSTS] = "GA_Update_ghosts", [UPDATE_EACH_FACE] = "NGA_Update_ghost_dir"},
    .setup = setup_ghosts,
    .prepare = prepare_ghosts,
    .run = run_ghosts,
    .check = check_ghosts,
    .teardown = teardown,
};

enum { COPY, GET };

static int copy_axis(const work *w) { return w->transposes ? 0 : 1; }

static void *setup_copy(const work *w) {
    ga_move_strided(GA_BY_ROW);
    handles *s = describe(w);
    s->array = ga_create_array(w, 0, s->block_starts, false);
    int *starts = ga_list_block_starts(w, copy_axis(w));
    s->copy = ga_create_array(w, copy_axis(w), starts, false);
    free(starts);
    fill(w, s->array);
    return s;
}

static void prepare_copy(void *state) {
    handles *s = state;
    ga_loan to = ga_borrow(s->work, s->copy, copy_axis(s->work));
    pattern_spoil(to.view);
    ga_give_back(&to);
    GA_Sync();
}

static void get_own_columns(const handles *s) {
    GA_Sync();
    ga_loan to = ga_borrow(s->work, s->copy, 1);
    NGA_Get(s->array, to.lo, to.hi, to.view.data, to.pitches);
    ga_give_back(&to);
    GA_Sync();
}

static void run_redistribute(void *state, int variant) {
    handles *s = state;
    if (variant == COPY)
        GA_Copy(s->array, s->copy);
    else
        get_own_columns(s);
}

static void run_transpose(void *state, int variant) {
    (void)variant;
    handles *s = state;
    GA_Transpose(s->array, s->copy);
}

static bool check_copy(void *state) {
    handles *s = state;
    ga_loan from = ga_borrow(s->work, s->array, 0),
            to = ga_borrow(s->work, s->copy, copy_axis(s->work));
    bool copied = pattern_copied(s->work, to.view, from.view);
    ga_give_back(&to);
    ga_give_back(&from);
    return copied;
}

const contender ga_redistribute = {
    .library = &ga_library,
    .variants = {[COPY] = "GA_Copy", [GET] = "NGA_Get"},
    .setup = setup_copy,
    .prepare = prepare_copy,
    .run = run_redistribute,
    .check = check_copy,
    .teardown = teardown,
};

const contender ga_transpose = {
    .library = &ga_library,
    .setup = setup_copy,
    .prepare = prepare_copy,
    .run = run_transpose,
    .check = check_copy,
    .teardown = teardown,
};

static void *setup_create(const work *w) { return describe(w); }

static void run_create(void *state, int variant) {
    (void)variant;
    handles *s = state;
    GA_Destroy(ga_create_array(s->work, 0, s->block_starts, false));
}

/* A run leaves nothing to look at, so this makes one more array. */
static bool check_create(void *state) {
    handles *s = state;
    int array = ga_create_array(s->work, 0, s->block_starts, false);
    fill(s->work, array);
    ga_loan l = ga_borrow(s->work, array, 0);
    bool holds_data = pattern_matches(s->work, l.view);
    ga_give_back(&l);
    GA_Destroy(array);
    return holds_data;
}

const contender ga_create = {
    .library = &ga_library,
    .setup = setup_create,
    .run = run_create,
    .check = check_create,
    .teardown = teardown,
};
