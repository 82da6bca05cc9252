/* Rivals that need only the compiler and the operating system. */
#include "contender.h"
#include "pattern.h"
#include "scratch.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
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
    s->slab = slab_allocate(w, 0);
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

static void run_sum(void *state, int variant) {
    (void)variant;
    plain *s = state;
    const double *values = s->slab.data;
    double sum = 0;
    for (int64_t i = 0; i < s->slab.shape[0]; i++) sum += values[i];
    s->sum = sum;
    MPI_Allreduce(MPI_IN_PLACE, &s->sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

static bool check_sum(void *state) {
    plain *s = state;
    return pattern_sum_is_near(s->sum, s->exact_sum);
}

const contender plain_sum = {
    .library = &compiler_library,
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

static bool transfer_slab(const stow_view *slab, int file, bool writes) {
    char *next = slab->data;
    off_t offset = slab->start[0] * slab->strides[0];
    for (size_t left = (size_t)(slab->shape[0] * slab->strides[0]); left > 0;) {
        ssize_t done = writes ? pwrite(file, next, left, offset) : pread(file, next, left, offset);
        if (done <= 0) return false;
        next += done;
        offset += done;
        left -= (size_t)done;
    }
    return true;
}

static void run_commit(void *state, int variant) {
    (void)variant;
    plain *s = state;
    int file = open(s->path.text, O_WRONLY | O_CREAT, 0644);
    REQUIRE(file >= 0);
    REQUIRE(transfer_slab(&s->slab, file, true));
    REQUIRE(fsync(file) == 0);
    REQUIRE(close(file) == 0);
}

static bool check_commit(void *state) {
    plain *s = state;
    pattern_spoil(s->slab);
    int file = open(s->path.text, O_RDONLY);
    REQUIRE(file >= 0);
    bool is_whole = transfer_slab(&s->slab, file, false);
    close(file);
    return is_whole && pattern_matches(s->work, s->slab);
}

static void teardown_commit(void *state) {
    prepare_commit(state);
    free_slab(state);
}

const contender plain_commit = {
    .library = &kernel_library,
    .setup = setup_commit,
    .prepare = prepare_commit,
    .run = run_commit,
    .check = check_commit,
    .teardown = teardown_commit,
};
