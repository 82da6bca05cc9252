/* Rivals that need only the compiler and the operating system. */
#include "contender.h"
#include "pattern.h"
#include "scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

static const char *compiler_version(void) {
#ifdef __clang__
    return __VERSION__;
#else
    return "GCC " __VERSION__;
#endif
}

static const char *kernel_version(void) {
    static char text[sizeof(struct utsname)];
    struct utsname system;
    REQUIRE(uname(&system) == 0);
    snprintf(text, sizeof text, "%s %s", system.sysname, system.release);
    return text;
}

const library compiler_library = {.version = compiler_version};
const library kernel_library = {.version = kernel_version};

typedef struct plain {
    const work *work;
    stow_view slab;
    double sum, exact_sum;
    path path;
} plain;

static plain *filled_slab(const work *w) {
    plain *s = allocate(sizeof *s);
    s->work = w;
    s->slab = slab_view(w, 0);
    size_t bytes = (size_t)(s->slab.shape[0] * s->slab.strides[0]);
    s->slab.data = allocate(bytes < HUGE_PAGE ? HUGE_PAGE : bytes); /* aligned for O_DIRECT */
    pattern_fill(w, s->slab);
    return s;
}

static void free_slab(void *state) {
    plain *s = state;
    free(s->slab.data);
    free(s);
}

static void *setup_sum(const work *w) {
    plain *s = filled_slab(w);
    s->exact_sum = pattern_sum(w);
    return s;
}

static void prepare_sum(void *state) {
    plain *s = state;
    s->sum = SPOILT;
}

enum { ONE_ACCUMULATOR, MANY_ACCUMULATORS, FETCHING_AHEAD };
enum { ACCUMULATORS = 16, VALUES_AHEAD = 512 };

static inline double sum_in_lanes(const double *values, int64_t count, bool fetches) {
    double lanes[ACCUMULATORS] = {0}, sum = 0;
    for (const double *next = values; next < values + count; next += ACCUMULATORS) {
        if (fetches) __builtin_prefetch(next + VALUES_AHEAD);
        if (fetches) __builtin_prefetch(next + VALUES_AHEAD + ACCUMULATORS / 2);
        for (int lane = 0; lane < ACCUMULATORS; lane++) lanes[lane] += next[lane];
    }
    for (int lane = 0; lane < ACCUMULATORS; lane++) sum += lanes[lane];
    return sum;
}

static void run_sum(void *state, int variant) {
    plain *s = state;
    const double *values = s->slab.data;
    int64_t count = s->slab.shape[0];
    int64_t bulk = variant == ONE_ACCUMULATOR ? 0 : count - count % ACCUMULATORS;
    double sum = variant == FETCHING_AHEAD ? sum_in_lanes(values, bulk, true)
                                           : sum_in_lanes(values, bulk, false);
    for (int64_t i = bulk; i < count; i++) sum += values[i];
    s->sum = sum;
    MPI_Allreduce(MPI_IN_PLACE, &s->sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

static bool check_sum(void *state) {
    plain *s = state;
    return pattern_sum_is_near(s->sum, s->exact_sum);
}

const contender plain_sum = {
    .library = &compiler_library,
    .variants = {"one accumulator", "16 accumulators", "16 accumulators, fetching ahead"},
    .setup = setup_sum,
    .prepare = prepare_sum,
    .run = run_sum,
    .check = check_sum,
    .teardown = free_slab,
};

static void *setup_commit(const work *w) {
    plain *s = filled_slab(w);
    s->path = scratch_path(w, "raw");
    return s;
}

static void prepare_commit(void *state) {
    plain *s = state;
    scratch_remove(&s->path);
}

enum { ONE_CALL, WRITING_BEHIND, DIRECT };
enum { PIECE_BYTES = 4 << 20 };

/* A file system may accept O_DIRECT and yet refuse a write, for its alignment. */
static void write_slab(const stow_view *slab, int file, int variant) {
    const char *next = slab->data;
    off_t offset = slab->start[0] * slab->strides[0], left = slab->shape[0] * slab->strides[0];
    if (variant == DIRECT) fallocate(file, 0, offset, left); /* only a help */
    bool is_direct = variant == DIRECT && fcntl(file, F_SETFL, O_DIRECT) == 0;
    while (left > 0) {
        off_t wanted = variant == WRITING_BEHIND && left > PIECE_BYTES ? PIECE_BYTES : left;
        ssize_t done = pwrite(file, next, (size_t)wanted, offset);
        if (done < 0 && errno == EINVAL && is_direct) {
            REQUIRE(fcntl(file, F_SETFL, 0) == 0);
            is_direct = false;
            continue;
        }
        REQUIRE(done > 0);
        if (variant == WRITING_BEHIND) sync_file_range(file, offset, done, SYNC_FILE_RANGE_WRITE);
        next += done;
        offset += done;
        left -= done;
    }
}

static bool read_slab(const stow_view *slab, int file) {
    char *next = slab->data;
    off_t offset = slab->start[0] * slab->strides[0];
    for (size_t left = (size_t)(slab->shape[0] * slab->strides[0]); left > 0;) {
        ssize_t done = pread(file, next, left, offset);
        if (done <= 0) return false;
        next += done;
        offset += done;
        left -= (size_t)done;
    }
    return true;
}

static void run_commit(void *state, int variant) {
    plain *s = state;
    int file = open(s->path.text, O_WRONLY | O_CREAT, 0644);
    REQUIRE(file >= 0);
    write_slab(&s->slab, file, variant);
    REQUIRE(fsync(file) == 0);
    REQUIRE(close(file) == 0);
}

static bool check_commit(void *state) {
    plain *s = state;
    pattern_spoil(s->slab);
    int file = open(s->path.text, O_RDONLY);
    REQUIRE(file >= 0);
    bool is_whole = read_slab(&s->slab, file);
    close(file);
    return is_whole && pattern_matches(s->work, s->slab);
}

static void teardown_commit(void *state) {
    prepare_commit(state);
    free_slab(state);
}

const contender plain_commit = {
    .library = &kernel_library,
    .variants = {"one call", "4 MiB at a time, with sync_file_range", "fallocate and O_DIRECT"},
    .setup = setup_commit,
    .prepare = prepare_commit,
    .run = run_commit,
    .check = check_commit,
    .teardown = teardown_commit,
};

typedef struct snapshot {
    work work; /* a copy, so that its edition can change */
    stow_view cells, copy;
} snapshot;

static void *setup_snapshot(const work *w) {
    snapshot *s = allocate(sizeof *s);
    *s = (snapshot){*w, slab_allocate(w, w->cut_axis), slab_allocate(w, w->cut_axis)};
    return s;
}

static void prepare_snapshot(void *state) {
    snapshot *s = state;
    s->work.edition++;
    pattern_fill(&s->work, s->cells);
}

static void run_snapshot(void *state, int variant) {
    (void)variant;
    snapshot *s = state;
    memcpy(s->copy.data, s->cells.data, slab_bytes(s->cells));
}

static bool check_snapshot(void *state) {
    snapshot *s = state;
    return pattern_matches(&s->work, s->copy);
}

static void teardown_snapshot(void *state) {
    snapshot *s = state;
    free(s->cells.data);
    free(s->copy.data);
    free(s);
}

const contender plain_snapshot = {
    .library = &compiler_library,
    .setup = setup_snapshot,
    .prepare = prepare_snapshot,
    .run = run_snapshot,
    .check = check_snapshot,
    .teardown = teardown_snapshot,
};
