/* A real commit to a shelf in the scratch folder, and a restore of it. */
#include "output/say.h"
#include "scratch.h"

#include <fcntl.h>
#include <stowage/generations.h>
#include <string.h>
#include <unistd.h>

#define DISK_CURE                                                                                  \
    "see that there is room for --size (`df`, `quota`), or use another file system; a shelf "      \
    "needs fsync, and hard links or renames that do not replace"
#define MEMORY_CURE "give a smaller --size"
#define DAMAGE_CURE "keep no data on this file system, and tell the site"

/* It does not repeat, so that a file system that compresses gains nothing. */
static uint64_t cell_at(int64_t index) { return (uint64_t)(index + 1) * 0x9E3779B97F4A7C15U; }

/* Opens the shelf to commit the array or else to restore it, and times that one call. */
static stow_status transfer(const char *path, stow_array *array, bool commits, double *seconds) {
    stow_shelf *shelf = NULL;
    stow_status status = stow_shelf_open(stow_array_team(array), path,
                                         &(stow_shelf_options){.read_only = !commits}, &shelf);
    if (status == STOW_OK) status = stow_shelf_add(shelf, "sample", array);
    const double start = seconds_now();
    if (status == STOW_OK)
        status = commits ? stow_shelf_commit(shelf) : stow_shelf_restore(shelf, NULL);
    *seconds = seconds_now() - start;
    stow_shelf_discard(shelf);
    return status;
}

/* Otherwise the restore would measure the node's memory. */
static void drop_from_cache(const char *shelf) {
    stow_generation_info info;
    if (stow_generation_describe(shelf, 1, &info) != STOW_OK) return;
    char path[sizeof(scratch_path) + sizeof info.file];
    snprintf(path, sizeof path, "%s/%s", shelf, info.file);
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return;
    posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED);
    close(file);
}

static finding refusal(stow_status status) {
    return failure(status == STOW_ERR_MEMORY    ? MEMORY_CURE
                   : status == STOW_ERR_DAMAGED ? DAMAGE_CURE
                                                : DISK_CURE,
                   "%s", stow_error_message());
}

static finding round_trip(const exam *e, stow_array *array) {
    chart *c = e->chart;
    const scratch_path shelf = in_scratch(e, "shelf");
    const stow_view own = stow_array_local(array);
    uint64_t *cells = own.data;
    double writing = 0, reading = 0;
    for (int64_t i = 0; i < own.shape[0]; i++) cells[i] = cell_at(own.start[0] + i);
    stow_status status = transfer(shelf.text, array, true, &writing);
    if (status != STOW_OK) return refusal(status);
    for (int64_t i = 0; i < own.shape[0]; i++) cells[i] = 0;
    if (e->leads_node) drop_from_cache(shelf.text);
    status = transfer(shelf.text, array, false, &reading);
    if (status != STOW_OK) return refusal(status);
    int64_t wrong = 0;
    for (int64_t i = 0; i < own.shape[0]; i++) wrong += cells[i] != cell_at(own.start[0] + i);
    if (reduced(e, MPI_SUM, wrong) > 0) return failure(DAMAGE_CURE, "other data came back");
    c->commit_rate = (double)c->bytes / writing;
    c->read_rate = (double)c->bytes / reading;
    return fine("%d rank%s committed %s at %s/s, and read it at %s/s", e->ranks, plural(e->ranks),
                size_text(c->bytes).text, size_text((int64_t)c->commit_rate).text,
                size_text((int64_t)c->read_rate).text);
}

static finding measure(const exam *e) {
    const stow_spec spec = {.dtype = STOW_U64,
                            .ndim = 1,
                            .shape = {e->chart->bytes / (int64_t)sizeof(uint64_t)},
                            .memory = STOW_MEMORY_PRIVATE};
    stow_team *team = NULL;
    stow_array *array = NULL;
    stow_status status = make_working_team(e, &team);
    if (status == STOW_OK) status = stow_array_create(team, &spec, &array);
    finding f = status == STOW_OK ? round_trip(e, array) : refusal(status);
    stow_array_destroy(array);
    stow_team_destroy(team);
    return f;
}

finding check_speed(exam *e) {
    const finding *earlier = e->chart->findings;
    if (!reduced(e, MPI_MAX, e->chart->can_write))
        return skipped("it takes a directory that can be written");
    if (earlier[WRITABLE].verdict != FAILED && earlier[VISIBLE].verdict != FAILED)
        return measure(e);
    /* The directory still serves a job on one node. */
    exam alone = *e;
    alone.team = NULL;
    alone.ranks = 1;
    finding f = e->rank == 0 ? measure(&alone) : skipped("rank 0 measures");
    broadcast(e, 0, &f, sizeof f);
    return f;
}
