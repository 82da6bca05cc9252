/* Seeing a commit end, with the same result on every rank. */
#include "shelf/commit/commit.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

/* In the foreground a task is this rank's own work. */
static stow_status finish_task(const stow_commit *c, stow_task *task) {
    if (!task->has_thread) return stow_task_finish(task);
    STOW_TIME_AS_WAITING(c->shelf->io.team);
    return stow_task_finish(task);
}

/* An aggregator can fail after its receipt has been seen, as it closes the file. So a generation
 * that was published is a success whatever the aggregators say. */
static stow_status finish_tasks(stow_commit *c) {
    const stow_team *team = c->shelf->io.team;
    stow_status written = stow_agree(team, finish_task(c, &c->draining));
    stow_message cause = stow_keep_message();
    stow_receipts_announce(&c->receipts, written == STOW_OK ? STOW_ALL_DONE : STOW_ABANDONED);
    stow_status published = stow_agree(team, finish_task(c, &c->publishing));
    if (published == STOW_OK || written == STOW_OK) return published;
    return stow_agree(team, STOW_FAIL(written, "%s", cause.text));
}

/* A rival that no lock has stopped deletes this draft, which then fails in all sorts of ways. */
static stow_status check_for_rival(const stow_commit *c) {
    const stow_directory *directory = &c->shelf->io.directory;
    const stow_text draft = stow_draft_name(&c->draft.id);
    if (!c->draft.exists || !stow_member_is_absent(directory, draft.text) ||
        access(directory->path.text, F_OK) != 0)
        return STOW_OK;
    if (stow_check_unclaimed(directory, stow_commit_number(c)) == STOW_ERR_CONFLICT)
        return STOW_ERR_CONFLICT;
    return STOW_FAIL(STOW_ERR_CONFLICT,
                     "another program has deleted %s, as a second writer does; give each job a "
                     "shelf of its own",
                     stow_member_path(directory, draft.text).text);
}

/* Collective. A quota does not show what is lacking, but the draft's `reach` does. If it got no
 * further for the last deletion, the room went to somebody else, and so would more. */
static bool make_room(stow_commit *c, int64_t reach) {
    stow_shelf *shelf = c->shelf;
    if (c->catalog.generation.keep == STOW_KEEP_ALL || reach < shelf->least_reach) return false;
    if (!stow_make_room(&shelf->inventory, &shelf->catalog, c->bytes - reach)) return false;
    shelf->least_reach = reach + 1;
    return true;
}

/* Collective. Where the disk was full, it makes room for another try, and says whether that can
 * follow now: sources are borrowed only during the call. */
static bool clean_up(stow_commit *c, stow_status *failure) {
    stow_shelf *shelf = c->shelf;
    const stow_team *team = shelf->io.team;
    stow_message cause = stow_keep_message();
    bool is_full = *failure == STOW_ERR_IO && shelf->report.generation && stow_failed_for_room();
    const stow_status rivalry = stow_agree(team, team->rank == 0 ? check_for_rival(c) : STOW_OK);
    if (rivalry != STOW_OK) cause = stow_keep_message();
    stow_pruning_finish(&c->pruning);
    int64_t facts[] = {is_full && rivalry == STOW_OK, 0};
    for (int64_t i = 0; i <= c->linked.count && team->rank == 0; i++)
        facts[1] +=
            stow_bytes_on_disk(&shelf->io.directory, stow_draft_name(stow_commit_file(c, i)));
    stow_draft_discard(c);
    is_full = stow_team_broadcast(team, facts, sizeof facts, 0) == STOW_OK && facts[0];
    const bool was_pruning = shelf->pruning;
    if (is_full) stow_pruning_finish(&shelf->pruning);
    const bool has_room = is_full && (was_pruning || make_room(c, facts[1]));
    shelf->forgoes_spares |= is_full && !has_room && c->writes_spares;
    *failure =
        stow_agree(team, STOW_FAIL(rivalry == STOW_OK ? *failure : rivalry, "%s", cause.text));
    return has_room && !(c->has_returned && c->has_sources) &&
           (!c->has_snapshot || stow_snapshot_keep(&shelf->snapshot, team));
}

static void adopt_generation(stow_commit *c) {
    stow_shelf *shelf = c->shelf;
    stow_inventory *inventory = &shelf->inventory;
    for (int64_t i = 0; i < shelf->entries.count; i++) {
        stow_entry *entry = shelf->entries.items[i];
        entry->is_this_runs |= entry->state != STOW_CARRIED;
        entry->stored = c->catalog.datasets.items[i];
        stow_entry_drop_changes(entry);
        if (entry->binding.array) entry->state = STOW_CURRENT;
    }
    stow_shelf_forget_hidden(shelf);
    stow_local_supersede(shelf);
    stow_inventory_remember(inventory, &shelf->catalog);
    shelf->catalog = c->catalog;
    c->catalog = (stow_catalog){0};
    if (shelf->io.team->rank == 0) {
        inventory->history.latest = stow_catalog_number(&shelf->catalog);
        (void)stow_inventory_add(inventory, &shelf->catalog.generation, c->draft.is_pinned);
    }
    shelf->has_committed = shelf->report.is_finished = true;
    shelf->has_fallen_back = false;
    shelf->least_reach = 0;
    shelf->report.total_seconds = c->published - c->began;
    (void)stow_team_broadcast(shelf->io.team, &shelf->report.total_seconds, sizeof(double), 0);
    shelf->longest_commit = fmax(shelf->longest_commit, shelf->report.total_seconds);
    stow_shelf_check_invariants(shelf);
}

static void hand_over_pruning(stow_commit *c) {
    stow_shelf *shelf = c->shelf;
    shelf->owes_pruning = !c->pruning;
    if (!c->pruning) return;
    stow_pruning_release(shelf->pruning = c->pruning);
    if (stow_pruning_is_brief(shelf->pruning)) stow_pruning_finish(&shelf->pruning);
}

stow_status stow_commit_end(stow_shelf *shelf, stow_status status) {
    stow_commit *c = shelf->commit;
    for (;; status = stow_commit_write_again(c)) {
        if (status == STOW_OK) status = finish_tasks(c);
        stow_writer_free(&c->writer);
        if (status == STOW_OK || !clean_up(c, &status)) break;
    }
    if (status == STOW_OK) {
        adopt_generation(c);
        hand_over_pruning(c);
    } else {
        shelf->report = (stow_commit_info){0};
    }
    if (c->has_snapshot) stow_snapshot_yield(&shelf->snapshot);
    stow_receipts_end(&c->receipts);
    stow_catalog_free(&c->catalog);
    free(c->origins);
    free(c->linked.items);
    free(c->extents.items);
    free(c);
    shelf->commit = NULL;
    stow_watch_threads(shelf);
    return status;
}

stow_status stow_commit_wait(stow_shelf *shelf) {
    if (!shelf->commit) return STOW_OK;
    STOW_TIME_AS(shelf->io.team, STOW_COMMITTING, 0);
    int64_t number = stow_commit_number(shelf->commit);
    return stow_explain(stow_commit_end(shelf, STOW_OK),
                        "the asynchronous commit of generation %" PRId64 " to shelf %s failed",
                        number, shelf->io.directory.path.text);
}

stow_status stow_commit_test(stow_shelf *shelf, bool *done) {
    stow_commit *c = shelf->commit;
    *done = !c;
    if (!c) return STOW_OK;
    STOW_TIME_AS(shelf->io.team, STOW_COMMITTING, 0);
    enum { IS_WRITING, HAS_FAILED, IS_PUBLISHING, FLAGS };
    int64_t any[FLAGS] = {!stow_task_is_done(&c->draining), 0, !stow_task_is_done(&c->publishing)};
    any[HAS_FAILED] = !any[IS_WRITING] && c->draining.status != STOW_OK;
    STOW_TRY(stow_team_reduce(shelf->io.team, any, FLAGS, MPI_MAX));
    if (any[IS_WRITING]) return STOW_OK;
    if (!any[HAS_FAILED] && c->receipts.news == STOW_NO_NEWS)
        stow_receipts_announce(&c->receipts, STOW_ALL_DONE);
    *done = any[HAS_FAILED] || !any[IS_PUBLISHING];
    return *done ? stow_commit_wait(shelf) : STOW_OK;
}
