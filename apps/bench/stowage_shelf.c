/* Stowage in the cases that use files. */
#include "contender.h"
#include "pattern.h"
#include "scratch.h"

#include <stdlib.h>

typedef struct shelved {
    work work; /* a copy, so that its edition can change */
    path path;
    stow_array *array;
    stow_shelf *shelf;
    double element;
} shelved;

static void open_shelf(shelved *s) {
    STOW_CHECK(stow_shelf_open(s->work.team, s->path.text, NULL, &s->shelf));
    STOW_CHECK(stow_shelf_add(s->shelf, "u", s->array));
}

static void close_shelf(shelved *s) {
    STOW_CHECK(stow_shelf_close(s->shelf));
    s->shelf = NULL;
}

static void *setup_commit(const work *w) {
    shelved *s = allocate(sizeof *s);
    s->work = *w;
    s->path = scratch_path(w, "shelf");
    stow_spec spec = slab_spec(w, w->cut_axis);
    STOW_CHECK(stow_array_create(w->team, &spec, &s->array));
    pattern_fill(w, stow_array_local(s->array));
    return s;
}

/* An empty shelf has no generation to prune, as the rivals have no file to replace. */
static void prepare_commit(void *state) {
    shelved *s = state;
    scratch_remove(&s->path);
    open_shelf(s);
}

static void run_commit(void *state, int variant) {
    (void)variant;
    shelved *s = state;
    STOW_CHECK(stow_shelf_commit(s->shelf));
}

static void prepare_restore(void *state) {
    shelved *s = state;
    pattern_spoil(stow_array_local(s->array));
}

static void run_restore(void *state, int variant) {
    (void)variant;
    shelved *s = state;
    open_shelf(s);
    STOW_CHECK(stow_shelf_restore(s->shelf, NULL));
    close_shelf(s);
}

static bool check_restore(void *state) {
    shelved *s = state;
    return pattern_matches(&s->work, stow_array_local(s->array));
}

static bool check_commit(void *state) {
    close_shelf(state);
    prepare_restore(state);
    run_restore(state, 0);
    return check_restore(state);
}

static void *setup_restore(const work *w) {
    shelved *s = setup_commit(w);
    prepare_commit(s);
    run_commit(s, 0);
    close_shelf(s);
    return s;
}

/* The shelf stays open, as in a simulation, so the warm-up leaves it the snapshot's memory. */
static void *setup_stall(const work *w) {
    shelved *s = setup_commit(w);
    prepare_commit(s);
    return s;
}

/* With the last round's values, an old snapshot or generation would pass. */
static void next_edition(void *state) {
    shelved *s = state;
    s->work.edition++;
    pattern_fill(&s->work, stow_array_local(s->array));
}

static void run_stall(void *state, int variant) {
    (void)variant;
    shelved *s = state;
    STOW_CHECK(stow_shelf_commit_with(s->shelf, &(stow_commit_options){.asynchronous = true}));
}

/* The array is spoilt while the commit is under way, so only a real snapshot passes. */
static bool check_stall(void *state) {
    shelved *s = state;
    prepare_restore(s);
    STOW_CHECK(stow_shelf_wait(s->shelf));
    stow_shelf *reader = NULL;
    stow_shelf_options newest = {.read_only = true, .generation = stow_shelf_generation(s->shelf)};
    STOW_CHECK(stow_shelf_open(s->work.team, s->path.text, &newest, &reader));
    STOW_CHECK(stow_shelf_add(reader, "u", s->array));
    STOW_CHECK(stow_shelf_restore(reader, NULL));
    STOW_CHECK(stow_shelf_close(reader));
    return check_restore(s);
}

static void run_local(void *state, int variant) {
    (void)variant;
    shelved *s = state;
    STOW_CHECK(stow_shelf_commit_with(s->shelf, &(stow_commit_options){.local = true}));
}

static void open_local(shelved *s) {
    const path local = scratch_local(&s->work);
    const stow_shelf_options options = {.local = local.text};
    STOW_CHECK(stow_shelf_open(s->work.team, s->path.text, &options, &s->shelf));
    STOW_CHECK(stow_shelf_add(s->shelf, "u", s->array));
}

static void *setup_local(const work *w) {
    shelved *s = setup_commit(w);
    open_local(s);
    return s;
}

/* The first two commits after an opening create the files, and the later ones recycle them. */
static void prepare_local(void *state) {
    for (int i = 0; i < 2; i++) run_local(state, 0);
    next_edition(state);
}

/* A restore reads no parity while the pieces are whole. */
static bool has_local_files(const shelved *s) {
    if (!is_first_of_host(&s->work)) return true;
    stow_local_info info;
    stow_local_findings found;
    return stow_shelf_describe_local(s->shelf, &info) == STOW_OK &&
           stow_local_verify(s->path.text, scratch_local(&s->work).text, &found) == STOW_OK &&
           found.pieces > 0 && (info.hosts == 1 || found.parities > 0);
}

static bool check_local(void *state) {
    shelved *s = state;
    const bool is_local = has_local_files(s);
    close_shelf(s);
    open_local(s);
    prepare_restore(s);
    STOW_CHECK(stow_shelf_restore(s->shelf, NULL));
    return is_local && check_restore(s);
}

static void prepare_map(void *state) { ((shelved *)state)->element = SPOILT; }

/* Each rank reads the first element of its slab. */
static void run_map(void *state, int variant) {
    (void)variant;
    shelved *s = state;
    stow_mapping *mapping = NULL;
    STOW_CHECK(stow_shelf_open(s->work.team, s->path.text, &(stow_shelf_options){.read_only = true},
                               &s->shelf));
    STOW_CHECK(stow_shelf_map(s->shelf, "u", &(stow_map_options){.unverified = true}, &mapping));
    stow_view whole = stow_mapping_view(mapping), mine = stow_array_local(s->array);
    s->element = STOW_AT(double, whole, mine.start[0], mine.start[1], mine.start[2]);
    stow_mapping_destroy(mapping);
    close_shelf(s);
}

static bool check_map(void *state) {
    shelved *s = state;
    return s->element == *(double *)stow_array_local(s->array).data;
}

static void teardown(void *state) {
    shelved *s = state;
    close_shelf(s);
    stow_array_destroy(s->array);
    scratch_remove(&s->path);
    free(s);
}

const contender stowage_commit = {
    .library = &stowage_library,
    .setup = setup_commit,
    .prepare = prepare_commit,
    .run = run_commit,
    .check = check_commit,
    .teardown = teardown,
};

const contender stowage_restore = {
    .library = &stowage_library,
    .setup = setup_restore,
    .prepare = prepare_restore,
    .run = run_restore,
    .check = check_restore,
    .teardown = teardown,
};

const contender stowage_stall = {
    .library = &stowage_library,
    .setup = setup_stall,
    .prepare = next_edition,
    .run = run_stall,
    .check = check_stall,
    .teardown = teardown,
};

const contender stowage_commit_local = {
    .library = &stowage_library,
    .setup = setup_local,
    .prepare = prepare_local,
    .run = run_local,
    .check = check_local,
    .teardown = teardown,
};

const contender stowage_map = {
    .library = &stowage_library,
    .setup = setup_restore,
    .prepare = prepare_map,
    .run = run_map,
    .check = check_map,
    .teardown = teardown,
};
