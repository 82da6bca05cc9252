/* Seeing a commit end, with the same result on every rank. */
#include "shelf/commit/commit.h"
#include "shelf/rows.h"
#include "shelf/storage/publish.h"
#include "team/agree.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static void announce(stow_commit *c, stow_verdict verdict) {
    c->verdict = verdict;
    sem_post(&c->news);
}

/* In the foreground a task is this rank's own work. */
static stow_status finish_task(const stow_commit *c, stow_task *task) {
    if (c->shelf->report.way != STOW_COMMIT_BACKGROUND) return stow_task_finish(task);
    STOW_TIME_AS_WAITING(c->shelf->team);
    return stow_task_finish(task);
}

/* A lane can fail after its receipt has been seen, as it closes the file. So a generation that was
 * published is a success whatever the lanes say. */
static stow_status finish_tasks(stow_commit *c) {
    const stow_team *team = c->shelf->team;
    stow_status written = stow_agree(team, finish_task(c, &c->writing));
    char cause[STOW_MESSAGE_BYTES];
    snprintf(cause, sizeof cause, "%s", stow_error_message());
    announce(c, written == STOW_OK ? STOW_ALL_WRITTEN : STOW_ABANDONED);
    stow_status published = stow_agree(team, finish_task(c, &c->publishing));
    if (published == STOW_OK || written == STOW_OK) return published;
    return stow_agree(team, STOW_FAIL(written, "%s", cause));
}

/* A rival that no lock has stopped deletes this draft, which then fails in all sorts of ways. */
static stow_status check_for_rival(const stow_commit *c) {
    const stow_path *directory = &c->shelf->directory;
    stow_path draft = stow_draft_path(directory, &c->manifest.generation.file);
    if (!c->has_draft || !stow_is_absent(&draft) || stow_is_absent(directory)) return STOW_OK;
    if (stow_check_unclaimed(directory, stow_commit_number(c)) == STOW_ERR_CONFLICT)
        return STOW_ERR_CONFLICT;
    return STOW_FAIL(STOW_ERR_CONFLICT,
                     "another program has deleted %s, as a second writer does; give each job a "
                     "shelf of its own",
                     draft.text);
}

static stow_status clean_up(stow_commit *c, stow_status failure) {
    const stow_team *team = c->shelf->team;
    char cause[STOW_MESSAGE_BYTES];
    snprintf(cause, sizeof cause, "%s", stow_error_message());
    stow_status rivalry = team->rank == 0 ? check_for_rival(c) : STOW_OK;
    if (team->rank == 0) stow_draft_discard(c);
    STOW_TRY(stow_agree(team, rivalry));
    return stow_agree(team, STOW_FAIL(failure, "%s", cause));
}

static bool was_removed(const stow_attribute *attribute) {
    return attribute->dtype == STOW_NO_DTYPE;
}

static void adopt_item(stow_item *item) {
    stow_entry *entry = item->entry;
    entry->stored = item->spec;
    entry->berth = item->berth;
    entry->berth.is_checked |= item->origin != STOW_RELINKED;
    entry->spare = item->spare;
    entry->fingerprint = item->fingerprint;
    entry->is_stored = true;
    entry->is_current = entry->array != NULL;
    entry->is_this_runs |= item->is_declared || entry->feed;
    stow_entry_drop_feed(entry);
    stow_attributes_remove_if(&entry->attributes, was_removed);
    stow_adopt_rows(entry, item->rows);
    item->rows = NULL;
}

static void adopt_generation(stow_commit *c) {
    stow_shelf *shelf = c->shelf;
    shelf->catalog.generation = c->manifest.generation;
    shelf->newest = stow_commit_number(c);
    if (!shelf->first_own) shelf->first_own = shelf->newest;
    shelf->is_anchored = true;
    shelf->removed.count = 0;
    for (int64_t i = 0; i < c->manifest.items.count; i++) adopt_item(&c->manifest.items.items[i]);
    shelf->report.is_finished = true;
    shelf->report.total_seconds = c->published - c->began;
    (void)stow_team_broadcast(shelf->team, &shelf->report.total_seconds, sizeof(double), 0);
    shelf->longest_commit = fmax(shelf->longest_commit, shelf->report.total_seconds);
}

static void free_commit(stow_commit *c) {
    for (int64_t i = 0; i < c->manifest.items.count; i++)
        c->manifest.items.items[i].entry->is_in_flight = false;
    stow_catalog_drop_vacant(&c->shelf->catalog);
    stow_manifest_free(&c->manifest);
    stow_clearance_free(&c->clearance);
    free(c->cargoes.items);
    sem_destroy(&c->news);
    free(c);
}

stow_status stow_commit_settle(stow_shelf *shelf, stow_status status) {
    stow_commit *c = shelf->commit;
    stow_commit_discharge(c);
    if (status == STOW_OK) status = finish_tasks(c);
    stow_writer_free(&c->writer);
    if (status == STOW_OK) {
        adopt_generation(c);
    } else {
        status = clean_up(c, status);
        shelf->report = (stow_commit_info){0};
    }
    free_commit(c);
    shelf->commit = NULL;
    return status;
}

stow_status stow_shelf_wait(stow_shelf *shelf) {
    STOW_NEED(shelf);
    STOW_SHELF_COLLECTIVE(shelf);
    if (!shelf->commit) return STOW_OK;
    STOW_TIME_AS(shelf->team, STOW_COMMITTING, 0);
    int64_t number = stow_commit_number(shelf->commit);
    return stow_explain(stow_commit_settle(shelf, STOW_OK),
                        "the asynchronous commit of generation %" PRId64 " to shelf %s failed",
                        number, shelf->directory.text);
}

stow_status stow_shelf_test(stow_shelf *shelf, bool *done) {
    STOW_NEED(shelf);
    STOW_NEED(done);
    STOW_SHELF_COLLECTIVE(shelf);
    stow_commit *c = shelf->commit;
    *done = !c;
    if (!c) return STOW_OK;
    STOW_TIME_AS(shelf->team, STOW_COMMITTING, 0);
    enum { IS_WRITING, HAS_FAILED, IS_PUBLISHING, FLAGS };
    int64_t any[FLAGS] = {!stow_task_is_done(&c->writing), 0, !stow_task_is_done(&c->publishing)};
    any[HAS_FAILED] = !any[IS_WRITING] && c->writing.status != STOW_OK;
    STOW_TRY(stow_team_reduce(shelf->team, any, FLAGS, MPI_MAX));
    if (any[IS_WRITING]) return STOW_OK;
    if (!any[HAS_FAILED] && c->verdict == STOW_UNDECIDED) announce(c, STOW_ALL_WRITTEN);
    *done = any[HAS_FAILED] || !any[IS_PUBLISHING];
    return *done ? stow_shelf_wait(shelf) : STOW_OK;
}
