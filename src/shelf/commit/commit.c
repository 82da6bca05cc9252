/* Beginning a commit: all that the program must stop for. */
#include "shelf/commit/commit.h"

#include "array/checks.h"
#include "core/base/text.h"
#include "shelf/commit/snapshot.h"
#include "shelf/pruning.h"
#include "team/agree.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* A foreground window stays in the cache between its filling and its writing. A snapshot's only
 * sets how often the ranks meet. */
#define FOREGROUND_WINDOW_BYTES (4 * STOW_MIB)
#define SNAPSHOT_WINDOW_BYTES (STOW_WINDOW_BLOCKS * STOW_BLOCK_BYTES)

static void record_job(stow_generation *generation) {
    const char *job = getenv("SLURM_JOB_ID"), *restarts = getenv("SLURM_RESTART_COUNT");
    if (!job || !stow_is_printable(job) || strlen(job) >= sizeof generation->job) return;
    memcpy(generation->job, job, strlen(job) + 1);
    generation->restarts = restarts ? stow_max64(strtoll(restarts, NULL, 10), 0) : 0;
}

static stow_generation next_generation(const stow_shelf *shelf,
                                       const stow_commit_options *options) {
    stow_generation next = {
        .file = {.generation = shelf->newest + 1, .identity = stow_random_identity()},
        .parent = stow_catalog_number(&shelf->catalog),
        .keep = stow_shelf_keep(shelf),
        .made = time(NULL),
        .ranks = shelf->team->size,
        .step = options->step ? *options->step : 0,
        .time = options->time ? *options->time : 0,
        .has_step = options->step != NULL,
        .has_time = options->time != NULL,
        .starts_afresh = shelf->options.afresh && !shelf->first_own,
        .passed_over = shelf->catalog.generation.passed_over};
    stow_spans_add(&next.passed_over, next.parent + 1, shelf->newest);
    record_job(&next);
    return next;
}

static stow_status create_commit(stow_shelf *shelf, const stow_commit_options *options,
                                 double began) {
    stow_generation next = next_generation(shelf, options);
    STOW_TRY(stow_team_broadcast(shelf->team, &next, sizeof next, 0));
    stow_commit *c = calloc(1, sizeof *c);
    stow_status status = stow_agree(shelf->team, c ? STOW_OK : STOW_NO_MEMORY());
    if (status != STOW_OK) {
        free(c);
        return status;
    }
    c->shelf = shelf;
    c->manifest.generation = next;
    c->manifest.stripe_bytes = shelf->options.stripe_bytes;
    c->is_pinned = options->pinned;
    c->began = began;
    sem_init(&c->news, 0, 0);
    shelf->commit = c;
    return STOW_OK;
}

static void start_report(const stow_commit *c, stow_commit_way way) {
    stow_commit_info *report = &c->shelf->report;
    *report = (stow_commit_info){.generation = stow_commit_number(c), .way = way};
    for (int64_t i = 0; i < c->manifest.items.count; i++) {
        const stow_item *item = &c->manifest.items.items[i];
        *(item->origin == STOW_RELINKED ? &report->bytes_linked : &report->bytes_written) +=
            stow_spec_bytes(&item->spec);
    }
}

/* If a rank gets no thread, all finish the commit now, and that one does its own work. */
static stow_commit_way start_threads(stow_commit *c) {
    c->writer.bypasses_cache = c->writer.reader.is_quiet = true;
    bool has_threads = stow_task_start(&c->writing) && stow_task_start(&c->publishing);
    return stow_agree(c->shelf->team, has_threads ? STOW_OK : STOW_NO_MEMORY()) == STOW_OK
               ? STOW_COMMIT_BACKGROUND
               : STOW_COMMIT_NO_ROOM;
}

static stow_status move_data(stow_commit *c, bool asynchronous) {
    stow_shelf *shelf = c->shelf;
    if (c->lanes.mine >= 0)
        stow_profile_bytes(shelf->team, STOW_COMMITTING, c->lanes.lanes[c->lanes.mine].remaining);
    c->has_snapshot =
        asynchronous && stow_snapshot_reserve(&shelf->snapshot, &c->lanes,
                                              shelf->options.max_snapshot_bytes) == STOW_OK;
    STOW_TRY(c->has_snapshot ? stow_lanes_snapshot(&c->lanes, shelf->snapshot.memory)
                             : stow_lanes_gather(&c->lanes, stow_writer_put, &c->writer));
    c->writing.context = c->publishing.context = c;
    if (stow_lanes_have_work(&c->lanes)) c->writing.work = stow_commit_write;
    if (shelf->team->rank == 0) c->publishing.work = stow_commit_publish;
    if (c->has_snapshot)
        start_report(c, start_threads(c));
    else
        start_report(c, asynchronous ? STOW_COMMIT_NO_ROOM : STOW_COMMIT_FOREGROUND);
    return STOW_OK;
}

static stow_status prepare(stow_commit *c, bool asynchronous) {
    STOW_TRY(stow_commit_list_items(c->shelf, &c->manifest));
    STOW_TRY(stow_plan_pruning(c->shelf, &c->manifest, &c->clearance));
    STOW_TRY(stow_draft_create(c, asynchronous ? SNAPSHOT_WINDOW_BYTES : FOREGROUND_WINDOW_BYTES));
    return move_data(c, asynchronous);
}

/* Values are compared in every mode. */
static void check_clones(const stow_shelf *shelf) {
    for (int64_t i = 0; i < shelf->catalog.entries.count; i++) {
        const stow_entry *entry = shelf->catalog.entries.items[i];
        if (entry->array && !entry->value) stow_array_check_clones(entry->array);
    }
}

static stow_status commit(stow_shelf *shelf, const stow_commit_options *options, double began) {
    shelf->report = (stow_commit_info){0};
    STOW_TRY(stow_commit_check(shelf, options));
    if (shelf->team->checks) check_clones(shelf);
    STOW_TRY(create_commit(shelf, options, began));
    stow_status status = prepare(shelf->commit, options->asynchronous);
    if (shelf->report.way == STOW_COMMIT_BACKGROUND)
        stow_commit_enlist(shelf->commit);
    else
        STOW_TRY(stow_commit_settle(shelf, status));
    shelf->report.stall_seconds = stow_seconds() - began;
    shelf->stalled_seconds += shelf->report.stall_seconds;
    return STOW_OK;
}

stow_status stow_shelf_commit_with(stow_shelf *shelf, const stow_commit_options *options) {
    static const stow_commit_options defaults;
    double began = stow_seconds();
    STOW_NEED(shelf);
    STOW_COLLECTIVE(shelf->team, "stow_shelf_commit", .first = &shelf->label);
    STOW_TIME_AS(shelf->team, STOW_COMMITTING, 1);
    stow_shelf_sweep(shelf);
    STOW_TRY(stow_shelf_wait(shelf));
    return stow_explain(commit(shelf, options ? options : &defaults, began),
                        "cannot commit to shelf %s", shelf->directory.text);
}

stow_status stow_shelf_commit(stow_shelf *shelf) { return stow_shelf_commit_with(shelf, NULL); }

stow_status stow_shelf_describe_commit(const stow_shelf *shelf, stow_commit_info *info) {
    STOW_NEED(shelf);
    STOW_NEED(info);
    *info = shelf->report;
    return STOW_OK;
}

double stow_shelf_longest_commit(const stow_shelf *shelf) {
    stow_commit *c = shelf->commit;
    if (!c || shelf->team->rank != 0) return shelf->longest_commit;
    double end = stow_task_is_done(&c->publishing) ? c->published : stow_seconds();
    return fmax(shelf->longest_commit, end - c->began);
}
