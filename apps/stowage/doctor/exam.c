/* The list of checks, and what they have in common. */
#include "exam.h"

#include "mpi_cures.h"
#include "output/say.h"

#include <math.h>
#include <signal.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#define STUCK_MPI                                                                                  \
    "see that the nodes reach each other, and name the network if they have "                      \
    "several: " NAME_NETWORK
#define STUCK_WINDOWS "make room in /dev/shm, and " ALLOW_WINDOWS
#define STUCK_DRIVER "see whether nvidia-smi, clinfo and lstopo answer on every node"
#define STUCK_TRANSPORT "try STOW_TRANSPORTS=pinned, and " STUCK_DRIVER
#define STUCK_DISK "see whether `ls` and `df` of the directory answer on every node, or use another"
#define STUCK_LOCKS "have the file system's lock service started (lockd on NFS), or use another"
#define STUCK_SPEED "give a smaller --size or a longer --timeout, or use another file system"

const check checks[CHECK_COUNT] = {
    [LAUNCHER] = {"launcher", check_launcher, STUCK_MPI},
    [SHM_ROOM] = {"shm_room", check_shm_room, STUCK_MPI},
    [SHARED_WINDOWS] = {"shared_windows", check_shared_windows, STUCK_WINDOWS},
    [RMA] = {"rma", check_rma, OTHER_RMA},
    [BINDING] = {"binding", check_binding, STUCK_DRIVER},
    [DEVICES] = {"devices", check_devices, STUCK_DRIVER},
    [TRANSPORTS] = {"transports", check_transports, STUCK_TRANSPORT},
    [WRITABLE] = {"writable", check_writable, STUCK_DISK},
    [VISIBLE] = {"visible", check_visible, STUCK_DISK},
    [LOCKS] = {"locks", check_locks, STUCK_LOCKS},
    [SYNC] = {"sync", check_sync, STUCK_DISK},
    [SPEED] = {"speed", check_speed, STUCK_SPEED},
};

static atomic_int *crash;

static void halt(int number) {
    *crash = number;
    for (;;) pause();
}

/* Slurm kills a whole step, parents and all, as soon as one of its MPI processes dies. */
static void halt_at_crashes(chart *c) {
    static const int fatal[] = {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGXFSZ};
    crash = &c->crash;
    for (size_t i = 0; i < sizeof fatal / sizeof *fatal; i++) signal(fatal[i], halt);
}

void run_checks(chart *c) {
    exam e = {.chart = c, .ranks = 1, .nodes = 1, .node_ranks = 1, .leads_node = true};
    struct utsname system;
    extend(&e.host, "%s", uname(&system) == 0 && *system.nodename ? system.nodename : "localhost");
    if (c->can_write) snprintf(e.folder, sizeof e.folder, "%s", c->scratch);
    e.has_written = c->can_write;
    signal(SIGALRM, SIG_DFL);
    for (int id = c->done; id < CHECK_COUNT; id = c->done) {
        alarm((unsigned)ceil(3 * c->patience) + 10); /* in case the parent has been killed */
        c->findings[id] = checks[id].run(&e);
        if (id == LAUNCHER && e.has_mpi) halt_at_crashes(c);
        /* One task that MPI has left on its own is enough to go on. */
        c->done = !e.team && !c->speaks ? CHECK_COUNT : id + 1;
    }
    stow_team_destroy(e.team);
    if (e.has_mpi) MPI_Finalize();
}

void broadcast(const exam *e, int root, void *data, size_t size) {
    if (e->team) MPI_Bcast(data, (int)size, MPI_BYTE, root, MPI_COMM_WORLD);
}

int64_t reduced(const exam *e, MPI_Op op, int64_t own) {
    if (e->team) MPI_Allreduce(MPI_IN_PLACE, &own, 1, MPI_INT64_T, op, MPI_COMM_WORLD);
    return own;
}

finding worst_of(const exam *e, finding own) {
    const bool is_worst = reduced(e, MPI_MAX, own.verdict) == own.verdict;
    const int first = (int)reduced(e, MPI_MIN, is_worst ? e->rank : e->ranks);
    const bool is_elsewhere =
        stow_team_node_of(e->team, first) != stow_team_node_of(e->team, e->rank);
    const int64_t others = reduced(e, MPI_SUM, is_worst && e->leads_node && is_elsewhere);
    broadcast(e, first, &own, sizeof own);
    if (others > 0 && own.verdict >= WARNING)
        extend(&own.found, " (and on %" PRId64 " more node%s)", others, plural(others));
    return own;
}

stow_status make_working_team(const exam *e, stow_team **out) {
    const bool lacks_windows = e->chart->findings[SHARED_WINDOWS].verdict == FAILED;
    *out = NULL;
    if (!e->team) return STOW_OK;
    return stow_team_create(MPI_COMM_WORLD, &(stow_team_options){.ranks_per_node = lacks_windows},
                            out);
}

void pause_briefly(void) { nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL); }
