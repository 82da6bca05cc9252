#include "progress.h"

#include <inttypes.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define REFRESH_SECONDS 0.2

static long parent_of(long pid) {
    char path[64], line[128];
    snprintf(path, sizeof path, "/proc/%ld/status", pid);
    FILE *file = fopen(path, "re");
    long parent = 0;
    while (file && fgets(line, sizeof line, file))
        if (strncmp(line, "PPid:", 5) == 0) parent = strtol(line + 5, NULL, 10);
    if (file) fclose(file);
    return parent;
}

/* Under mpirun a rank's stderr is always a pipe, so what counts is where mpirun's own goes. MPICH
 * puts a proxy between the two. */
static bool launcher_has_terminal(void) {
    const bool has_proxy = getenv("MPI_LOCALRANKID");
    if (!has_proxy && !getenv("OMPI_COMM_WORLD_RANK")) return false;
    char link[64], target[64] = "";
    snprintf(link, sizeof link, "/proc/%ld/fd/2",
             has_proxy ? parent_of(getppid()) : (long)getppid());
    if (readlink(link, target, sizeof target - 1) < 0) return false;
    return strncmp(target, "/dev/pts/", 9) == 0 || strncmp(target, "/dev/tty", 8) == 0;
}

progress progress_start(bool speaks, int64_t first_step, int64_t last_step) {
    bool is_watched = speaks && (isatty(STDERR_FILENO) || launcher_has_terminal());
    return (progress){is_watched, false, first_step, last_step, MPI_Wtime(), 0};
}

void progress_show(progress *p, int64_t step) {
    if (!p->is_watched) return;
    double now = MPI_Wtime();
    if (p->is_showing && now - p->shown < REFRESH_SECONDS) return;
    double left =
        (now - p->started) * (double)(p->last_step - step) / (double)(step - p->first_step);
    fprintf(stderr, "\r\033[Kstep %" PRId64 " of %" PRId64 " (%.0f%%), %.0f s left", step,
            p->last_step, 100.0 * (double)step / (double)p->last_step, left);
    p->is_showing = true;
    p->shown = now;
}

void progress_clear(progress *p) {
    if (p->is_showing) fputs("\r\033[K", stderr);
    p->is_showing = false;
}
