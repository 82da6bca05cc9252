/* MPI's own calls as rivals. */
#include "contender.h"
#include "pattern.h"

#include <stdlib.h>
#include <string.h>

static const char *version(void) {
    static char text[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;
    MPI_Get_library_version(text, &length);
    text[strcspn(text, ",\n\"\\")] = '\0'; /* details of the build follow */
    for (char *tab = strchr(text, '\t'); tab; tab = strchr(tab, '\t')) *tab = ' ';
    return text;
}

const library mpi_library = {.version = version};

typedef struct all_to_all {
    const work *work;
    stow_view rows, columns;
    int *ones, *zeros;
    MPI_Datatype *sent, *received;
    double *packed;
    MPI_Request *requests;
} all_to_all;

/* The part of `slab` that lies in `rank`'s slab along the other axis, `axis`. */
static MPI_Datatype block_type(const work *w, const stow_view *slab, int axis, int rank) {
    int shape[2] = {(int)slab->shape[0], (int)slab->shape[1]};
    int block[2] = {shape[0], shape[1]}, start[2] = {0, 0};
    start[axis] = (int)slab_start(w, axis, rank);
    block[axis] = (int)slab_start(w, axis, rank + 1) - start[axis];
    MPI_Datatype type;
    MPI_Type_create_subarray(2, shape, block, start, MPI_ORDER_C, MPI_DOUBLE, &type);
    MPI_Type_commit(&type);
    return type;
}

static void *setup_redistribute(const work *w) {
    all_to_all *s = allocate(sizeof *s);
    size_t ranks = (size_t)w->ranks;
    *s = (all_to_all){.work = w,
                      .rows = slab_allocate(w, 0),
                      .columns = slab_allocate(w, 1),
                      .ones = allocate(ranks * sizeof(int)),
                      .zeros = allocate(ranks * sizeof(int)),
                      .sent = allocate(ranks * sizeof(MPI_Datatype)),
                      .received = allocate(ranks * sizeof(MPI_Datatype))};
    for (int rank = 0; rank < w->ranks; rank++) {
        s->ones[rank] = 1;
        s->sent[rank] = block_type(w, &s->rows, 1, rank);
        s->received[rank] = block_type(w, &s->columns, 0, rank);
    }
    s->packed = allocate((size_t)stow_view_count(&s->rows) * sizeof(double));
    s->requests = allocate(2 * ranks * sizeof(MPI_Request));
    pattern_fill(w, s->rows);
    return s;
}

static void prepare_redistribute(void *state) {
    all_to_all *s = state;
    pattern_spoil(s->columns);
}

static void run_redistribute(void *state, int variant) {
    (void)variant;
    all_to_all *s = state;
    MPI_Alltoallw(s->rows.data, s->ones, s->zeros, s->sent, s->columns.data, s->ones, s->zeros,
                  s->received, MPI_COMM_WORLD);
}

static bool check_redistribute(void *state) {
    all_to_all *s = state;
    return pattern_copied(s->work, s->columns, s->rows);
}

static void teardown_redistribute(void *state) {
    all_to_all *s = state;
    for (int rank = 0; rank < s->work->ranks; rank++) {
        MPI_Type_free(&s->sent[rank]);
        MPI_Type_free(&s->received[rank]);
    }
    void *blocks[] = {s->rows.data, s->columns.data, s->ones,     s->zeros, s->sent,
                      s->received,  s->packed,       s->requests, s};
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++) free(blocks[i]);
}

const contender mpi_redistribute = {
    .library = &mpi_library,
    .setup = setup_redistribute,
    .prepare = prepare_redistribute,
    .run = run_redistribute,
    .check = check_redistribute,
    .teardown = teardown_redistribute,
};

static void pack_columns(const all_to_all *s, int rank, double *to) {
    int64_t first = slab_start(s->work, 1, rank), width = slab_start(s->work, 1, rank + 1) - first;
    for (int64_t i = 0; i < s->rows.shape[0]; i++)
        memcpy(to + i * width, STOW_ROW(double, s->rows, i) + first, (size_t)width * sizeof *to);
}

/* What arrives is contiguous, and so needs no unpacking. The rank's own block goes last, while the
 * messages are on their way. */
static void run_packed(void *state, int variant) {
    (void)variant;
    all_to_all *s = state;
    const work *w = s->work;
    MPI_Request *request = s->requests;
    for (int rank = 0; rank < w->ranks; rank++) {
        int64_t first = slab_start(w, 0, rank), rows = slab_start(w, 0, rank + 1) - first;
        if (rank != w->rank)
            MPI_Irecv(STOW_ROW(double, s->columns, first), (int)(rows * s->columns.shape[1]),
                      MPI_DOUBLE, rank, 0, MPI_COMM_WORLD, request++);
    }
    for (int distance = 1; distance < w->ranks; distance++) {
        int rank = (w->rank + distance) % w->ranks;
        int64_t first = slab_start(w, 1, rank), width = slab_start(w, 1, rank + 1) - first;
        double *block = s->packed + first * s->rows.shape[0];
        pack_columns(s, rank, block);
        MPI_Isend(block, (int)(width * s->rows.shape[0]), MPI_DOUBLE, rank, 0, MPI_COMM_WORLD,
                  request++);
    }
    pack_columns(s, w->rank, STOW_ROW(double, s->columns, s->rows.start[0]));
    while (request > s->requests) MPI_Wait(--request, MPI_STATUS_IGNORE);
}

const contender mpi_packed_redistribute = {
    .library = &mpi_library,
    .setup = setup_redistribute,
    .prepare = prepare_redistribute,
    .run = run_packed,
    .check = check_redistribute,
    .teardown = teardown_redistribute,
};

typedef struct windows {
    const work *work;
    MPI_Comm node;
    stow_view slab;
} windows;

static void *setup_create(const work *w) {
    windows *s = allocate(sizeof *s);
    s->work = w;
    s->slab = slab_view(w, 0);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &s->node);
    return s;
}

static MPI_Win create_window(windows *s) {
    MPI_Win window;
    MPI_Win_allocate_shared(s->slab.shape[0] * s->slab.strides[0], sizeof(double), MPI_INFO_NULL,
                            s->node, &s->slab.data, &window);
    return window;
}

static void run_create(void *state, int variant) {
    (void)variant;
    MPI_Win window = create_window(state);
    MPI_Win_free(&window);
}

/* A run leaves nothing to look at, so this makes one more window. */
static bool check_create(void *state) {
    windows *s = state;
    MPI_Win window = create_window(s);
    pattern_fill(s->work, s->slab);
    MPI_Barrier(s->node);
    bool holds_data = pattern_matches(s->work, s->slab);
    MPI_Win_free(&window);
    return holds_data;
}

static void teardown_create(void *state) {
    windows *s = state;
    MPI_Comm_free(&s->node);
    free(s);
}

const contender mpi_create = {
    .library = &mpi_library,
    .setup = setup_create,
    .run = run_create,
    .check = check_create,
    .teardown = teardown_create,
};
