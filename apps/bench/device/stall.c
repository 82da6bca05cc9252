/* How long a background commit from one device stops the program, beside a download. */
#include "field.h"
#include "pattern.h"
#include "scratch.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_WEIGHTS = 256 };

typedef struct stalling {
    work work; /* a copy, so that its edition can change */
    field cells;
    path path;
    stow_shelf *shelf;
    stow_device_array *ballast[MOST_WEIGHTS];
    int weights;
    stow_pinned *pinned;
} stalling;

static stalling *create(const work *w, bool has_ghosts) {
    stalling *s = allocate(sizeof *s);
    s->work = *w;
    s->cells = field_create(&s->work, has_ghosts);
    return s;
}

static int64_t cube_bytes(const stalling *s) { return (int64_t)slab_bytes(slab_view(&s->work, 0)); }

/* The shelf stays open, as in a simulation, so the warm-up leaves it the snapshot's memory. */
static void *setup_stowage(const work *w) {
    stalling *s = create(w, true);
    s->path = scratch_path(w, "shelf");
    STOW_CHECK(stow_shelf_open(w->team, s->path.text, NULL, &s->shelf));
    STOW_CHECK(stow_shelf_add(s->shelf, "u", s->cells.array));
    return s;
}

static void *setup_download(const work *w) {
    stalling *s = create(w, false);
    REQUIRE(s->cells.cube.first == 0);
    STOW_CHECK(stow_pinned_create(w->rig->device, cube_bytes(s), &s->pinned));
    return s;
}

/* With the last round's values, an old snapshot or generation would pass. */
static void prepare(void *state) {
    stalling *s = state;
    s->work.edition++;
    field_load(&s->cells, pattern_fill);
}

const char *filling_obstacle(const work *w) {
    return w->rig->driver->shares_host_memory() ? "the device's memory is the host's" : NULL;
}

/* NULL if there is no room. */
static stow_device_array *take(const stalling *s, int64_t bytes) {
    const stow_form form = {.dtype = STOW_U8, .ndim = 1, .shape = {bytes}};
    stow_device_array *taken = NULL;
    const stow_status status =
        stow_device_array_create(s->work.rig->device, &form, NULL, NULL, &taken);
    if (status != STOW_ERR_MEMORY) STOW_CHECK(status);
    return taken;
}

/* Leaves about half of what a snapshot needs. It takes no more than the device has, since a driver
 * may promise more. */
static void fill_device(stalling *s) {
    stow_device_array *spared = take(s, cube_bytes(s) / 2);
    int64_t left = stow_device_info_of(s->work.rig->device)->memory_bytes;
    for (int64_t bytes = left / 4; bytes >= cube_bytes(s) / 8;) {
        stow_device_array *weight = bytes <= left ? take(s, bytes) : NULL;
        if (!weight) {
            bytes /= 2;
            continue;
        }
        REQUIRE(s->weights < MOST_WEIGHTS);
        s->ballast[s->weights++] = weight;
        left -= bytes;
    }
    stow_device_array_destroy(spared);
    stow_device_array *snapshot = take(s, cube_bytes(s));
    if (snapshot)
        fputs("stowage-bench: the driver still gives memory, so the device is not full\n", stderr);
    stow_device_array_destroy(snapshot);
}

/* By now the rival has its memory too. */
static void prepare_full(void *state) {
    stalling *s = state;
    if (s->weights == 0) fill_device(s);
    prepare(s);
}

/* A copy that is only enqueued would still hold up the program's next kernel. */
static void commit(void *state, int variant) {
    (void)variant;
    stalling *s = state;
    STOW_CHECK(stow_shelf_commit_with(s->shelf, &(stow_commit_options){.asynchronous = true}));
    s->work.rig->driver->finish();
}

static void download(void *state, int variant) {
    (void)variant;
    stalling *s = state;
    const device_driver *driver = s->work.rig->driver;
    driver->download(stow_pinned_data(s->pinned), s->cells.buffer, (size_t)cube_bytes(s));
    driver->finish();
}

/* The array is spoilt while the commit is under way, so only a real snapshot passes. */
static bool check_commit(void *state) {
    stalling *s = state;
    field_load(&s->cells, NULL);
    STOW_CHECK(stow_shelf_wait(s->shelf));
    stow_shelf *reader = NULL;
    stow_shelf_options newest = {.read_only = true, .generation = stow_shelf_generation(s->shelf)};
    STOW_CHECK(stow_shelf_open(s->work.team, s->path.text, &newest, &reader));
    STOW_CHECK(stow_shelf_add(reader, "u", s->cells.array));
    STOW_CHECK(stow_shelf_restore(reader, NULL));
    STOW_CHECK(stow_shelf_close(reader));
    return pattern_matches(&s->work, field_fetch(&s->cells));
}

static bool check_download(void *state) {
    stalling *s = state;
    stow_view copy = s->cells.staged;
    copy.data = stow_pinned_data(s->pinned);
    return pattern_matches(&s->work, copy);
}

static void teardown(void *state) {
    stalling *s = state;
    STOW_CHECK(stow_shelf_close(s->shelf));
    scratch_remove_alone(&s->path);
    while (s->weights > 0) stow_device_array_destroy(s->ballast[--s->weights]);
    stow_array_destroy(s->cells.array);
    stow_pinned_destroy(s->pinned);
    free(s);
}

const contender stowage_device_stall = {
    .library = &stowage_library,
    .setup = setup_stowage,
    .prepare = prepare,
    .run = commit,
    .check = check_commit,
    .teardown = teardown,
};

const contender stowage_full_device_stall = {
    .library = &stowage_library,
    .setup = setup_stowage,
    .prepare = prepare_full,
    .run = commit,
    .check = check_commit,
    .teardown = teardown,
};

const contender driver_download = {
    .library = &device_library,
    .setup = setup_download,
    .prepare = prepare,
    .run = download,
    .check = check_download,
    .teardown = teardown,
};
