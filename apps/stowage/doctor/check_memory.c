/* Whether the ranks of a node can share memory, and how much. */
#include "exam.h"
#include "mpi_cures.h"

#include <errno.h>
#include <stdlib.h>
#include <stowage/array.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define ROOM_CURE                                                                                  \
    "delete what old jobs left there (`stowage shm clean`), or have it enlarged (mount -o "        \
    "remount,size=50% /dev/shm; docker run --shm-size), or give arrays STOW_MEMORY_PRIVATE"
#define PLACE_CURE "have a tmpfs mounted there with mode 1777" OTHER_PLACE
#define WINDOW_CURE ALLOW_WINDOWS ". Otherwise give the team ranks_per_node = 1"

/* A team's first window, and what MPI keeps there for each rank's messages. */
enum { LEAST_ROOM = 16 << 20, ROOM_PER_RANK = 1 << 20 };
enum { CELLS_EACH = 1024 };

static finding judge_room(const exam *e, int64_t *room) {
    const char *place = getenv("OMPI_MCA_osc_sm_backing_directory"), *host = e->host.text;
    if (!place || !*place) place = "/dev/shm";
    const int64_t memory = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    struct statvfs info;
    if (statvfs(place, &info) != 0 || access(place, W_OK | X_OK) != 0)
        return failure(PLACE_CURE, "%s cannot use %s: %s", host, place, strerror(errno));
    *room = info.f_blocks == 0 ? memory : (int64_t)(info.f_bavail * info.f_frsize); /* no limit */
    phrase found = {""};
    extend(&found, "%s has %s free in %s, and %s of memory", host, size_text(*room).text, place,
           size_text(memory).text);
    if (*room < LEAST_ROOM + (int64_t)e->node_ranks * ROOM_PER_RANK)
        return failure(ROOM_CURE, "%s", found.text);
    return *room < memory / 4 ? warning(ROOM_CURE, "%s", found.text) : fine("%s", found.text);
}

finding check_shm_room(exam *e) {
    int64_t room = INT64_MAX;
    finding own = e->leads_node ? judge_room(e, &room) : skipped("its node's first rank looks");
    if (reduced(e, MPI_MIN, room) != room && own.verdict == OK) own.verdict = SKIPPED;
    own = worst_of(e, own);
    if (own.verdict == OK && e->nodes > 1) extend(&own.found, "; no node has less room");
    return own;
}

static int next_on_node(const exam *e) {
    int rank = (e->rank + 1) % e->ranks;
    while (stow_team_node_of(e->team, rank) != stow_team_node_of(e->team, e->rank))
        rank = (rank + 1) % e->ranks;
    return rank;
}

static finding read_neighbour(const exam *e, stow_array *array) {
    const int neighbour = next_on_node(e);
    stow_view own = stow_array_local(array), theirs;
    for (int64_t i = 0; i < own.shape[0]; i++) ((int64_t *)own.data)[i] = ~(own.start[0] + i);
    if (stow_array_sync(array) != STOW_OK || stow_array_peer(array, neighbour, &theirs) != STOW_OK)
        return failure(WINDOW_CURE, "%s", stow_error_message());
    for (int64_t i = 0; i < theirs.shape[0]; i++)
        if (((const int64_t *)theirs.data)[i] != ~(theirs.start[0] + i))
            return failure(WINDOW_CURE, "on %s, rank %d does not see what rank %d wrote",
                           e->host.text, e->rank, neighbour);
    return fine("each rank read what its neighbour on the node wrote");
}

finding check_shared_windows(exam *e) {
    if (e->ranks == e->nodes) return skipped("it takes two ranks on a node");
    const stow_spec spec = {
        .dtype = STOW_I64, .ndim = 1, .shape = {(int64_t)e->ranks * CELLS_EACH}};
    stow_array *array = NULL;
    stow_status status = stow_array_create(e->team, &spec, &array);
    if (status != STOW_OK)
        return failure(status == STOW_ERR_MEMORY ? ROOM_CURE : WINDOW_CURE, "%s",
                       stow_error_message());
    finding f = worst_of(e, read_neighbour(e, array));
    stow_array_destroy(array);
    return f;
}
