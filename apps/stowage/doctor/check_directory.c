/* Whether a shelf could live in the directory. These use plain system calls, since the library
 * would give one failure for several causes, and does without locks in silence. */
#include "scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SHARE_CURE                                                                                 \
    "use a file system that every node mounts at that path, such as the site's scratch or your "   \
    "home; /tmp, $TMPDIR and /dev/shm are usually each node's own"
#define LOCK_CURE                                                                                  \
    "have it mounted with flock (Lustre; not localflock or noflock), or without nolock and "       \
    "local_lock (NFS). Until then, never start two writers on one shelf, or prune beside a job"
#define SYNC_CURE "use another file system, since no commit can succeed here; and tell the site"
#define NO_FOLDER "it takes a directory that can be written"

enum { CACHE_SECONDS = 1 };

static const char *cure_for_writing(int error) {
    if (error == ENOENT || error == ENOTDIR) return "create it with mkdir -p, or name another";
    if (error == ENOSPC || error == EDQUOT) return "make room: see `df`, `df -i` and `quota`";
    if (error == EROFS) return "use a file system that the compute nodes mount for writing";
    return "use a directory that you may write to on every node: see `ls -ld` and `id` there";
}

static finding cannot_write(const exam *e, int error) {
    return failure(cure_for_writing(error), "%s cannot write in %.300s: %s", e->host.text,
                   e->chart->directory, strerror(error));
}

/* A network file system may take a moment to show what another node has made. */
static bool appears(const char *path, double by) {
    struct stat info;
    for (; stat(path, &info) != 0; pause_briefly())
        if (seconds_now() > by) return false;
    return true;
}

static int own_node(const exam *e) { return stow_team_node_of(e->team, e->rank); }

/* A node that does not see the folder is left to the next check. */
finding check_writable(exam *e) {
    int error = make_scratch(e);
    if (error != 0) return cannot_write(e, error);
    if (e->leads_node && appears(e->folder, seconds_now() + CACHE_SECONDS)) {
        error = write_sample(file_of_node(e, own_node(e)).text, false);
        e->has_written = error == 0;
    }
    e->chart->can_write = e->rank == 0 && e->has_written;
    if (!reduced(e, MPI_MAX, e->chart->can_write)) *e->folder = '\0';
    return worst_of(e, error ? cannot_write(e, error)
                             : fine("%.300s takes new files", e->chart->directory));
}

static finding look_for_folder(const exam *e) {
    const char *directory = e->chart->directory, *host = e->host.text;
    struct stat info;
    if (stat(e->folder, &info) == 0) return fine("%d nodes see the same directory", e->nodes);
    if (stat(directory, &info) != 0)
        return failure(SHARE_CURE, "%s does not see %.300s: %s", host, directory, strerror(errno));
    return failure(SHARE_CURE, "on %s, %.300s is another directory of the same name", host,
                   directory);
}

/* The way back matters too: a container's overlay shows the folder, but keeps what is written. */
finding check_visible(exam *e) {
    if (e->nodes == 1) return skipped("it takes two nodes");
    if (!reduced(e, MPI_MAX, *e->folder != '\0')) return skipped(NO_FOLDER);
    finding f = worst_of(e, look_for_folder(e));
    const int64_t written = reduced(e, MPI_SUM, e->has_written);
    if (f.verdict != OK) return f;
    int64_t seen = 0;
    const double by = seconds_now() + CACHE_SECONDS;
    for (int node = 0; e->rank == 0 && node < e->nodes && seen < written; node++)
        seen += appears(file_of_node(e, node).text, by);
    if (reduced(e, MPI_MAX, seen) == written) return f;
    return failure(SHARE_CURE, "%s does not see what other nodes write in %.300s", e->host.text,
                   e->chart->directory);
}

/* With the library's kind of lock. Returns 0, EAGAIN if another has it, or errno. */
static int try_lock(const exam *e, int *file) {
    *file = open(file_of_node(e, 0).text, O_RDWR | O_CLOEXEC);
    if (*file < 0) return errno;
    if (fcntl(*file, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK}) == 0) return 0;
    return errno == EACCES ? EAGAIN : errno;
}

static finding cannot_lock(const exam *e, int error) {
    return warning(LOCK_CURE, "%s cannot lock a file: %s", e->host.text, strerror(error));
}

static finding contend(const exam *e, int64_t nodes) {
    int file = -1, error = try_lock(e, &file);
    if (file >= 0) close(file);
    if (error == 0)
        return warning(LOCK_CURE, "%s got a lock that %s holds", e->host.text,
                       e->rank == 0 ? "it already" : "another node");
    if (error != EAGAIN) return cannot_lock(e, error);
    return fine("a lock keeps a second writer out, %s",
                nodes > 1 ? "also on another node" : "tried on one node");
}

finding check_locks(exam *e) {
    const int64_t nodes = reduced(e, MPI_SUM, e->has_written);
    if (!reduced(e, MPI_MAX, e->chart->can_write)) return skipped(NO_FOLDER);
    int held = -1, error = e->rank == 0 ? try_lock(e, &held) : 0;
    finding f = worst_of(e, error ? cannot_lock(e, error) : fine("locked"));
    if (f.verdict == OK) f = worst_of(e, e->has_written ? contend(e, nodes) : skipped("no file"));
    if (held >= 0) close(held);
    return f;
}

/* As in a commit, a file system may say that its directories need no sync. */
static finding try_syncing(const exam *e) {
    int error = write_sample(file_of_node(e, own_node(e)).text, true);
    if (error != 0)
        return failure(SYNC_CURE, "%s cannot sync a file: %s", e->host.text, strerror(error));
    const int folder = open(e->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0 || (fsync(folder) != 0 && errno != EINVAL)) error = errno;
    if (folder >= 0) close(folder);
    if (error == 0) return fine("files and directories can be synced");
    return failure(SYNC_CURE, "%s cannot sync a directory: %s", e->host.text, strerror(error));
}

finding check_sync(exam *e) {
    return worst_of(e, e->has_written && *e->folder ? try_syncing(e) : skipped(NO_FOLDER));
}
