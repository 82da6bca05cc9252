/* usage: PROGRAM STEPS FILE
 * An MPI heat solver on a periodic grid, which ends by writing the field as raw doubles.
 * adopt_before.c is plain MPI, and adopt_after.c is the same with checkpoints. */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <stowage/stowage.h>

enum { NX = 61, NY = 47 };

/* This rank has nx by ny cells from (x, y) on, inside one layer of ghosts. */
typedef struct block {
    MPI_Comm cart;
    int rank, x, y, nx, ny;
} block;

#define AT(u, i, j) (u)[((i) + 1) * (b.ny + 2) + (j) + 1]

static block decompose(void) {
    block b;
    int size, dims[2] = {0, 0}, periods[2] = {1, 1}, at[2];
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Dims_create(size, 2, dims);
    MPI_Cart_create(MPI_COMM_WORLD, 2, dims, periods, 1, &b.cart);
    MPI_Comm_rank(b.cart, &b.rank);
    MPI_Cart_coords(b.cart, b.rank, 2, at);
    b.x = NX * at[0] / dims[0];
    b.y = NY * at[1] / dims[1];
    b.nx = NX * (at[0] + 1) / dims[0] - b.x;
    b.ny = NY * (at[1] + 1) / dims[1] - b.y;
    return b;
}

static double *allocate(int64_t nx, int64_t ny) {
    double *cells = calloc((size_t)(nx * ny), sizeof *cells);
    if (!cells) abort();
    return cells;
}

static void initialise(block b, double *u) {
    for (int i = 0; i < b.nx; i++)
        for (int j = 0; j < b.ny; j++) AT(u, i, j) = (b.x + i) * (b.y + j) % 7;
}

static void shift(block b, int axis, int direction, MPI_Datatype edge, double *out, double *in) {
    int from, to;
    MPI_Cart_shift(b.cart, axis, direction, &from, &to);
    MPI_Sendrecv(out, 1, edge, to, 0, in, 1, edge, from, 0, b.cart, MPI_STATUS_IGNORE);
}

static void exchange_halos(block b, double *u) {
    MPI_Datatype row, column;
    MPI_Type_contiguous(b.ny, MPI_DOUBLE, &row);
    MPI_Type_vector(b.nx, 1, b.ny + 2, MPI_DOUBLE, &column);
    MPI_Type_commit(&row);
    MPI_Type_commit(&column);
    shift(b, 0, 1, row, &AT(u, b.nx - 1, 0), &AT(u, -1, 0));
    shift(b, 0, -1, row, &AT(u, 0, 0), &AT(u, b.nx, 0));
    shift(b, 1, 1, column, &AT(u, 0, b.ny - 1), &AT(u, 0, -1));
    shift(b, 1, -1, column, &AT(u, 0, 0), &AT(u, 0, b.ny));
    MPI_Type_free(&row);
    MPI_Type_free(&column);
}

static void diffuse(block b, const double *u, double *next) {
    for (int i = 0; i < b.nx; i++)
        for (int j = 0; j < b.ny; j++) {
            double around = AT(u, i - 1, j) + AT(u, i + 1, j) + AT(u, i, j - 1) + AT(u, i, j + 1);
            AT(next, i, j) = AT(u, i, j) + 0.1 * (around - 4 * AT(u, i, j));
        }
}

static void write_field(block b, const double *u, const char *path) {
    double *mine = allocate(NX, NY), *whole = allocate(NX, NY);
    for (int i = 0; i < b.nx; i++)
        for (int j = 0; j < b.ny; j++) mine[(b.x + i) * NY + b.y + j] = AT(u, i, j);
    MPI_Reduce(mine, whole, NX * NY, MPI_DOUBLE, MPI_SUM, 0, b.cart);
    if (b.rank == 0) {
        FILE *file = fopen(path, "wb");
        if (!file || fwrite(whole, NY * sizeof *whole, NX, file) != NX || fclose(file) != 0) {
            perror(path);
            MPI_Abort(b.cart, 1);
        }
    }
    free(mine);
    free(whole);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int64_t step = 0, steps = argc > 1 ? strtoll(argv[1], NULL, 10) : 1000;
    block b = decompose();
    int64_t padded[2] = {b.nx + 2, b.ny + 2};
    double *u = allocate(padded[0], padded[1]), *next = allocate(padded[0], padded[1]);
    initialise(b, u);
    stow_team *team;
    stow_shelf *shelf;
    stow_box box = {.lo = {b.x, b.y}, .hi = {b.x + b.nx, b.y + b.ny}};
    stow_buffer field = {(void **)&u, STOW_F64, .ndim = 2, .box = box, .ghosts = {1, 1}};
    STOW_CHECK(stow_team_create(b.cart, NULL, &team));
    STOW_CHECK(stow_shelf_open(team, "run.shelf", NULL, &shelf));
    STOW_CHECK(stow_shelf_buffer(shelf, "u", &field));
    STOW_CHECK(stow_shelf_value(shelf, "step", STOW_I64, &step));
    STOW_CHECK(stow_shelf_restore(shelf, NULL));

    int64_t first = step;
    while (step < steps) {
        exchange_halos(b, u);
        diffuse(b, u, next);
        double *old = u;
        u = next;
        next = old;
        step++;
        if (step % 5 == 0) STOW_CHECK(stow_shelf_commit(shelf));
    }
    write_field(b, u, argc > 2 ? argv[2] : "u.bin");
    if (b.rank == 0) printf("steps %lld to %lld\n", (long long)first, (long long)step);

    STOW_CHECK(stow_shelf_close(shelf));
    stow_team_destroy(team);
    free(u);
    free(next);
    MPI_Comm_free(&b.cart);
    return MPI_Finalize();
}
