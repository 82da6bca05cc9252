#include "scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TEMPLATE ".stowage-doctor-XXXXXX"

enum { SAMPLE_BYTES = 4096, OPEN_FOLDERS = 8, REMOVAL_SECONDS = 2 };

static bool join_path(char *path, const char *directory, const char *name) {
    if (snprintf(path, PATH_MAX, "%s/%s", directory, name) < PATH_MAX) return true;
    *path = '\0';
    errno = ENAMETOOLONG;
    return false;
}

/* The name is on the chart before the folder exists, so that no kill can come between. Each rank
 * puts it after its own DIRECTORY, as it would a shelf's: working directories may differ. */
int make_scratch(exam *e) {
    chart *c = e->chart;
    struct {
        int error;
        char name[sizeof TEMPLATE];
    } made = {0};
    if (e->rank == 0 && join_path(c->scratch, c->directory, TEMPLATE) && mkdtemp(c->scratch)) {
        memcpy(made.name, strrchr(c->scratch, '/') + 1, sizeof made.name);
    } else if (e->rank == 0) {
        made.error = errno;
        *c->scratch = '\0';
    }
    broadcast(e, 0, &made, sizeof made);
    if (made.error == 0) join_path(e->folder, c->directory, made.name);
    return made.error;
}

scratch_path in_scratch(const exam *e, const char *name) {
    scratch_path path = {""};
    if (*e->folder) snprintf(path.text, sizeof path.text, "%s/%.60s", e->folder, name);
    return path;
}

scratch_path file_of_node(const exam *e, int node) {
    char name[32];
    snprintf(name, sizeof name, "node-%d", node);
    return in_scratch(e, name);
}

int write_sample(const char *path, bool syncs) {
    char sample[SAMPLE_BYTES];
    memset(sample, 's', sizeof sample);
    int error = 0, file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (file < 0) return errno;
    for (size_t left = sizeof sample; left > 0 && error == 0;) {
        ssize_t written = write(file, sample, left);
        if (written > 0) left -= (size_t)written;
        if (written == 0) error = ENOSPC;
        if (written < 0 && errno != EINTR) error = errno;
    }
    if (error == 0 && syncs && fsync(file) != 0) error = errno;
    return close(file) != 0 && error == 0 ? errno : error;
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *place) {
    (void)info, (void)kind, (void)place;
    remove(path);
    return 0;
}

/* It tries again, since ranks that are being ended may still add files, or hold some open on NFS.
 */
int remove_scratch(const char *folder) {
    for (const double end = seconds_now() + REMOVAL_SECONDS;; pause_briefly()) {
        nftw(folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
        if (rmdir(folder) == 0 || errno == ENOENT) return 0;
        const int error = errno;
        if (seconds_now() > end) return error;
    }
}
