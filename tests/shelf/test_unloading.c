/* usage: shelf_unloading LIBRARY
 *
 * A host that has unloaded the library must still be able to finalize MPI and to exit, though both
 * call back into it. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <stowage/stowage.h>
#include <unistd.h>

static void *library;

static void *find(const char *name) {
    void *symbol = library ? dlsym(library, name) : NULL;
    if (!symbol) MPI_Abort(MPI_COMM_WORLD, 2);
    return symbol;
}

#define CALL(name, ...) (__extension__(__typeof__(name) *) find(#name))(__VA_ARGS__)

static bool commit_in_background(const char *path) {
    stow_team *team = NULL;
    stow_shelf *shelf = NULL;
    int64_t step = 1;
    if (CALL(stow_team_create, MPI_COMM_WORLD, NULL, &team) != STOW_OK ||
        CALL(stow_shelf_open, team, path, NULL, &shelf) != STOW_OK ||
        CALL(stow_shelf_value, shelf, "step", STOW_I64, &step) != STOW_OK ||
        CALL(stow_shelf_commit_with, shelf, &(stow_commit_options){.asynchronous = true}) !=
            STOW_OK ||
        CALL(stow_shelf_close, shelf) != STOW_OK)
        return false;
    CALL(stow_team_destroy, team);
    return true;
}

static bool delete_from(const char *path, const char *name) {
    char member[64];
    snprintf(member, sizeof member, "%s/%s", path, name);
    return unlink(member) == 0;
}

int main(int argc, char **argv) {
    int level = 0, rank = 0;
    char path[] = "unloading.XXXXXX";
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (argc != 2 || (rank == 0 && !mkdtemp(path))) MPI_Abort(MPI_COMM_WORLD, 2);
    MPI_Bcast(path, sizeof path, MPI_CHAR, 0, MPI_COMM_WORLD);
    library = dlopen(argv[1], RTLD_NOW);
    if (!commit_in_background(path) || dlclose(library) != 0) MPI_Abort(MPI_COMM_WORLD, 1);
    MPI_Finalize();
    return rank == 0 && !(delete_from(path, "00000001.h5") && delete_from(path, "latest.h5") &&
                          rmdir(path) == 0);
}
