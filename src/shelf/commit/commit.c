/* Beginning a commit: all that the program must stop for. */
#include "shelf/commit/commit.h"

#include "core/base/text.h"

#include <errno.h>
#include <math.h>
#include <time.h>

enum { DEFAULT_KEEP = 2, LONGEST_UNSWEPT_SECONDS = 600 };

/* A foreground buffer stays in the cache between its filling and its writing. A snapshot's only
 * sets how often the ranks meet. */
#define FOREGROUND_BUFFER_BYTES (4 * STOW_MIB)
#define SNAPSHOT_BUFFER_BYTES (STOW_BUFFER_BLOCKS * STOW_BLOCK_BYTES)

static void record_job(stow_generation *generation) {
    const char *job = getenv("SLURM_JOB_ID"), *restarts = getenv("SLURM_RESTART_COUNT");
    if (!job || !stow_is_printable(job) || strlen(job) >= sizeof generation->job) return;
    memcpy(generation->job, job, strlen(job) + 1);
    generation->restarts = restarts ? stow_max64(strtoll(restarts, NULL, 10), 0) : 0;
}

/* On rank 0. */
static stow_generation lineage(const stow_commit *c) {
    const stow_shelf *shelf = c->shelf;
    return stow_history_extend(&shelf->inventory.history, &shelf->catalog.generation,
                               shelf->io.options.afresh && !shelf->has_committed, c->random);
}

/* On rank 0. The number comes from what this run has seen, so that a rival's commit is a conflict.
 */
static stow_status make_record(stow_commit *c, const stow_commit_options *options) {
    stow_shelf *shelf = c->shelf;
    stow_inventory *inventory = &shelf->inventory;
    const int64_t kept = shelf->catalog.generation.keep,
                  generations = inventory->history.generations.count;
    stow_generation *next = &c->catalog.generation;
    for (int i = 0; i < 2; i++) c->random[i] = stow_random_identity();
    *next = lineage(c);
    next->keep = shelf->io.options.keep ? shelf->io.options.keep : kept ? kept : DEFAULT_KEEP;
    next->made = time(NULL);
    next->ranks = shelf->io.team->size;
    next->has_step = options->step != NULL, next->step = options->step ? *options->step : 0;
    next->has_time = options->time != NULL, next->time = options->time ? *options->time : 0;
    record_job(next);
    STOW_TRY(stow_check_unclaimed(&shelf->io.directory, next->id.generation));
    if (inventory->clock == 1) stow_clear_leftovers(&shelf->io.directory);
    c->sweeps = stow_is_due(&inventory->sweeping_credit, generations + shelf->entries.count) ||
                inventory->clock == 1 || c->began - inventory->swept > LONGEST_UNSWEPT_SECONDS;
    if (c->sweeps) inventory->swept = c->began;
    if (c->sweeps) STOW_TRY(stow_inventory_list(inventory));
    return stow_history_highest(&inventory->history) < next->id.generation
               ? STOW_OK
               : stow_check_unclaimed(&shelf->io.directory, next->id.generation);
}

static stow_status record(stow_commit *c, const stow_commit_options *options) {
    const stow_team *team = c->shelf->io.team;
    stow_generation *next = &c->catalog.generation;
    c->shelf->inventory.clock++;
    STOW_TRY(stow_agree(team, team->rank == 0 ? make_record(c, options) : STOW_OK));
    STOW_TRY(stow_team_broadcast(team, next, sizeof *next, 0));
    c->draft = (stow_draft){next->id, next->first == next->id.generation ? 0 : next->parent,
                            options->pinned, false};
    return STOW_OK;
}

/* A file system that compresses may hold more than it says, so a run's own state is tried anyway.
 * A file that declares terabytes is not. */
static stow_status check_room(stow_commit *c) {
    stow_shelf *shelf = c->shelf;
    if (c->bytes <= stow_io_room(&shelf->io)) return STOW_OK;
    stow_pruning_finish(&shelf->pruning);
    int64_t room = stow_io_room(&shelf->io);
    if (c->bytes > room && c->catalog.generation.keep != STOW_KEEP_ALL)
        (void)stow_make_room(&shelf->inventory, &shelf->catalog, c->bytes - room);
    room = stow_io_room(&shelf->io);
    if (c->bytes <= room || !c->has_sources) return STOW_OK;
    return STOW_FAIL(STOW_ERR_IO, "it needs %" PRId64 " bytes, and %s has %" PRId64 ": %s",
                     c->bytes, shelf->io.directory.path.text, room, stow_errno_text(ENOSPC).text);
}

static void start_report(const stow_commit *c, stow_commit_way way) {
    stow_commit_info *report = &c->shelf->report;
    *report = (stow_commit_info){stow_commit_number(c), c->bytes, -c->bytes, .way = way};
    STOW_FOR_EACH(dataset, c->catalog.datasets)
        report->bytes_linked += stow_dataset_bytes(*dataset);
}

/* If a rank gets no thread, all finish the commit now, and that one does its own work. */
static stow_commit_way start_threads(stow_commit *c) {
    c->writer.bypasses_cache = c->writer.reader.is_quiet = true;
    if (c->draining.work) stow_snapshot_lend(&c->shelf->snapshot);
    bool has_threads = stow_task_start(&c->draining) && stow_task_start(&c->publishing);
    return stow_agree(c->shelf->io.team, has_threads ? STOW_OK : STOW_NO_MEMORY()) == STOW_OK
               ? STOW_COMMIT_BACKGROUND
               : STOW_COMMIT_NO_ROOM;
}

static void assign_tasks(stow_commit *c) {
    const bool drains =
        stow_schedule_has_work(&c->schedule) || c->shelf->snapshot.shadows.count > 0;
    c->draining = (stow_task){drains ? stow_commit_drain : NULL, .context = c};
    c->publishing = (stow_task){c->schedule.mine == 0 ? stow_commit_publish : NULL, .context = c};
}

/* Into a snapshot, or else straight into the files. */
static stow_status capture(stow_commit *c, bool asynchronous) {
    stow_shelf *shelf = c->shelf;
    if (c->schedule.mine >= 0)
        stow_profile_bytes(shelf->io.team, STOW_COMMITTING,
                           c->schedule.aggregators[c->schedule.mine].remaining);
    if (asynchronous)
        STOW_TRY(stow_snapshot_take(&shelf->snapshot, &c->schedule,
                                    shelf->io.options.max_snapshot_bytes, &c->has_snapshot));
    assign_tasks(c);
    c->writer.writes_behind = !c->has_snapshot && stow_commit_is_large(c);
    c->writer.bypasses_cache = c->writer.writes_behind;
    return c->has_snapshot
               ? STOW_OK
               : stow_schedule_gather(&c->schedule, stow_writer_put,
                                      c->writer.writes_behind ? stow_writer_settle : NULL,
                                      &c->writer);
}

stow_status stow_commit_write_again(stow_commit *c) {
    STOW_TRY(
        stow_draft_create(c, c->has_snapshot ? SNAPSHOT_BUFFER_BYTES : FOREGROUND_BUFFER_BYTES));
    if (!c->has_snapshot) return capture(c, false);
    assign_tasks(c);
    return STOW_OK;
}

/* Commits that follow each other closely do not wait for the reading back, but only once in a row,
 * since the generations pile up meanwhile. */
static stow_status prepare(stow_commit *c, const stow_commit_options *options) {
    stow_shelf *shelf = c->shelf;
    if (shelf->owes_pruning || stow_pruning_is_done(shelf->pruning))
        stow_pruning_finish(&shelf->pruning);
    STOW_TRY(record(c, options));
    STOW_TRY(stow_commit_list(c));
    start_report(c, options->asynchronous ? STOW_COMMIT_NO_ROOM : STOW_COMMIT_FOREGROUND);
    STOW_TRY(check_room(c));
    if (!shelf->pruning) c->pruning = stow_pruning_create(&shelf->inventory, &c->catalog);
    if (shelf->io.team->rank == 0) c->catalog.generation.damaged = lineage(c).damaged;
    STOW_TRY(stow_draft_create(c, options->asynchronous ? SNAPSHOT_BUFFER_BYTES
                                                        : FOREGROUND_BUFFER_BYTES));
    stow_pruning_start(c->pruning, &shelf->catalog, &c->catalog, c->bytes);
    STOW_TRY(capture(c, options->asynchronous));
    if (c->has_snapshot) shelf->report.way = start_threads(c);
    return STOW_OK;
}

static stow_status commit_locally(stow_shelf *shelf, const stow_commit_options *options,
                                  double began) {
    stow_catalog catalog = {0};
    stow_status status = stow_agree(shelf->io.team, stow_list_declared(shelf, &catalog));
    if (status == STOW_OK) status = stow_local_commit(shelf, options, &catalog);
    stow_catalog_free(&catalog);
    STOW_TRY(status);
    stow_commit_info *report = &shelf->report;
    *report = (stow_commit_info){stow_catalog_number(&shelf->catalog), shelf->local.info.bytes,
                                 .way = STOW_COMMIT_LOCAL, .is_finished = true};
    report->total_seconds = stow_seconds() - began;
    return stow_team_broadcast(shelf->io.team, &report->total_seconds, sizeof(double), 0);
}

static stow_status commit_to_shelf(stow_shelf *shelf, const stow_commit_options *options,
                                   double began) {
    stow_commit *c = calloc(1, sizeof *c);
    stow_status status = stow_agree(shelf->io.team, c ? STOW_OK : STOW_NO_MEMORY());
    if (status != STOW_OK) {
        free(c);
        return status;
    }
    c->shelf = shelf;
    c->began = began;
    shelf->commit = c;
    status = prepare(c, options);
    c->has_returned = shelf->report.way == STOW_COMMIT_BACKGROUND;
    if (!c->has_returned) return stow_commit_end(shelf, status);
    stow_watch_threads(shelf);
    return STOW_OK;
}

stow_status stow_commit_run(stow_shelf *shelf, const stow_commit_options *options, double began) {
    shelf->report = (stow_commit_info){0};
    STOW_TRY(stow_commit_check(shelf, options));
    const bool is_local = options->local && !options->pinned && stow_local_suffices(shelf);
    STOW_TRY((is_local ? commit_locally : commit_to_shelf)(shelf, options, began));
    shelf->report.stall_seconds = stow_seconds() - began;
    shelf->stalled_seconds += shelf->report.stall_seconds;
    return STOW_OK;
}

double stow_shelf_longest_commit(const stow_shelf *shelf) {
    stow_commit *c = shelf->commit;
    if (!c || shelf->io.team->rank != 0) return shelf->longest_commit;
    double end = stow_task_is_done(&c->publishing) ? c->published : stow_seconds();
    return fmax(shelf->longest_commit, end - c->began);
}
