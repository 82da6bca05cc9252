#include "shelf/prune/pruning.h"

#include "core/os/task.h"
#include "shelf/io/receipts.h"

#include <stdio.h>

/* Linked copies are read again in turn: at each commit, as many bytes as it writes and these. */
#define LEAST_REREAD_BYTES STOW_MIB

struct stow_pruning {
    stow_inventory *inventory;
    stow_prune_plan plan;
    stow_file_id tip;
    bool is_brief, reads; /* if it does not, releasing it deletes */
    atomic_bool is_released;
    stow_verification verification;
    stow_receipts receipts;
    stow_task reading, clearing;
};

stow_pruning *stow_pruning_create(stow_inventory *inventory, const stow_catalog *tip) {
    const stow_io *io = inventory->io;
    stow_pruning *p = calloc(1, sizeof *p);
    if (stow_agree(io->team, p ? STOW_OK : STOW_NO_MEMORY()) != STOW_OK) {
        free(p);
        return NULL;
    }
    int64_t bytes = 0;
    STOW_FOR_EACH(dataset, tip->datasets) bytes += stow_dataset_bytes(*dataset);
    const int64_t keep = tip->generation.keep;
    p->inventory = p->verification.inventory = inventory;
    p->tip = tip->generation.id;
    p->is_brief = stow_io_rereads(io, tip->datasets.count, bytes);
    p->plan = (stow_prune_plan){{.keep = keep == STOW_KEEP_ALL ? INT64_MAX : keep},
                                .reading = p->is_brief ? STOW_READ_NEAREST : STOW_READ_RECORDS};
    if ((keep != STOW_KEEP_ALL || inventory->clock == 1) &&
        stow_plan_pruning(inventory, tip, &p->plan) != STOW_OK)
        stow_pruning_finish(&p);
    return p;
}

static const stow_catalog *own_catalog(const stow_pruning *p, const stow_catalog *current,
                                       const stow_catalog *tip) {
    for (int i = -2; i < STOW_REMEMBERED_CATALOGS; i++) {
        const stow_catalog *catalog = i == -2 ? tip : i == -1 ? current : &p->inventory->earlier[i];
        if (stow_catalog_number(catalog) == p->plan.witness && catalog->metadata.count > 0)
            return catalog;
    }
    return NULL;
}

/* Each copy that this run has never read, and others for as long as the credit lasts. */
static stow_status add_linked_copies(stow_pruning *p, const stow_catalog *tip, int64_t bytes) {
    stow_inventory *inventory = p->inventory;
    const int64_t copies = 2 * tip->datasets.count, first = inventory->reading_cursor;
    bool has_credit = true;
    inventory->reading_credit += bytes + LEAST_REREAD_BYTES;
    STOW_FOR_EACH(check, p->verification.checks) /* the witness's, which are not listed twice */
        if (check->location.file.is_linked)
            stow_inventory_find(inventory, check->name.text, &check->location.file, STOW_UNREAD);
    for (int64_t i = first; i < first + copies; i++) {
        const stow_dataset *dataset = tip->datasets.items[i % copies / 2];
        const stow_file_id *file = &dataset->copies[i % 2].file;
        if (!file->is_linked) continue;
        const stow_finding finding = stow_inventory_finding(inventory, dataset->name, file);
        if (finding.clock == inventory->clock) continue;
        has_credit &= inventory->reading_credit >= stow_dataset_bytes(dataset);
        if (has_credit) {
            inventory->reading_credit -= stow_dataset_bytes(dataset);
            inventory->reading_cursor = (i + 1) % copies;
        }
        STOW_TRY(stow_verification_add_copy(&p->verification, dataset, (int)(i % 2),
                                            has_credit ? inventory->clock : 0));
    }
    if (has_credit) inventory->reading_credit = 0;
    return STOW_OK;
}

static void give_up_deleting(stow_pruning *p) {
    stow_prune_plan_free(&p->plan);
    p->inventory->knows_linked = false;
}

static void warn(const stow_pruning *p) {
    fprintf(stderr, "stowage: warning: %s%s\n", stow_error_message(),
            p->plan.witness ? "; older generations stay until a newer one is found intact" : "");
}

static stow_status list_checks(stow_pruning *p, const stow_catalog *current,
                               const stow_catalog *tip, int64_t bytes) {
    if (p->inventory->io->options.trusting) return STOW_OK;
    if (p->plan.witness && stow_verification_add_generation(
                               &p->verification, p->plan.witness, own_catalog(p, current, tip),
                               p->is_brief ? p->inventory->clock : 0) != STOW_OK) {
        warn(p);
        give_up_deleting(p);
    }
    return p->is_brief ? STOW_OK : add_linked_copies(p, tip, bytes);
}

/* The ranks after the first may hear of it only from the directory. */
static stow_status await_release(stow_pruning *p) {
    const stow_io *io = p->inventory->io;
    for (; !p->is_released; stow_receipts_nap(&p->receipts)) {
        if (p->receipts.news == STOW_ABANDONED)
            return STOW_FAIL(STOW_ERR_STATE, "the commit failed");
        if (io->team->rank != 0 &&
            !stow_member_is_absent(&io->directory, stow_file_name(&p->tip).text))
            break;
    }
    return STOW_OK;
}

static stow_status read_share(void *pruning) {
    stow_pruning *p = pruning;
    STOW_TRY(await_release(p));
    STOW_TRY(stow_verification_run(&p->verification));
    if (p->verification.schedule.mine > 0)
        (void)stow_receipt_leave(&p->receipts, &(uint64_t){0}, 0);
    return STOW_OK;
}

/* Where the receipts fail, it waits for what the ranks say at their next meeting. */
static stow_status clear_when_intact(void *pruning) {
    stow_pruning *p = pruning;
    const stow_schedule *schedule = &p->verification.schedule;
    uint64_t *slot = aligned_alloc(STOW_ALIGNED_BYTES, STOW_ALIGNED_BYTES);
    while (!stow_task_is_done(&p->reading)) stow_receipts_nap(&p->receipts);
    bool is_intact = slot && p->reading.status == STOW_OK;
    for (int i = 1; i < schedule->count && is_intact; i++)
        is_intact = schedule->aggregators[i].remaining == 0 ||
                    stow_receipt_await(&p->receipts, i, slot, 0) == STOW_OK;
    free(slot);
    while (!is_intact && p->receipts.news == STOW_NO_NEWS) stow_receipts_nap(&p->receipts);
    stow_receipts_delete(&p->receipts);
    if (!is_intact && p->receipts.news != STOW_ALL_DONE) return STOW_OK;
    return stow_clear(&p->inventory->io->directory, &p->plan.clearance);
}

void stow_pruning_start(stow_pruning *p, const stow_catalog *current, const stow_catalog *tip,
                        int64_t bytes) {
    if (!p) return;
    const stow_io *io = p->inventory->io;
    stow_verification *v = &p->verification;
    if (stow_verification_share(v, io->team->rank == 0 ? list_checks(p, current, tip, bytes)
                                                       : STOW_OK) != STOW_OK) {
        give_up_deleting(p);
        return;
    }
    p->reads = v->checks.count > 0 || v->metadata.count > 0;
    if (stow_team_broadcast(io->team, &p->reads, sizeof p->reads, 0) != STOW_OK || !p->reads)
        return;
    (void)stow_receipts_begin(&p->receipts, io, &v->schedule,
                              stow_unique_name(STOW_VERDICTS_PREFIX, &p->tip, ""), false);
    v->is_quiet = true;
    v->is_uncached = !p->is_brief;
    p->reading.context = p->clearing.context = p;
    if (io->team->rank == 0 || stow_schedule_has_work(&v->schedule)) p->reading.work = read_share;
    if (io->team->rank == 0) p->clearing.work = clear_when_intact;
    if (stow_task_start(&p->reading)) (void)stow_task_start(&p->clearing);
}

void stow_pruning_release(stow_pruning *p) {
    if (!p || atomic_exchange(&p->is_released, true)) return;
    if (p->reads)
        stow_receipts_wake(&p->receipts);
    else if (p->inventory->io->team->rank == 0)
        (void)stow_clear(&p->inventory->io->directory, &p->plan.clearance);
}

bool stow_pruning_is_brief(const stow_pruning *p) { return !p || p->is_brief || !p->reads; }

bool stow_pruning_is_done(stow_pruning *p) {
    if (!p) return true;
    int64_t is_reading = !stow_task_is_done(&p->reading);
    return stow_team_reduce(p->inventory->io->team, &is_reading, 1, MPI_MAX) != STOW_OK ||
           !is_reading;
}

static void finish_tasks(stow_pruning *p) {
    const stow_team *team = p->inventory->io->team;
    stow_status status = STOW_OK;
    if (!p->is_released) stow_receipts_announce(&p->receipts, STOW_ABANDONED);
    {
        STOW_TIME_AS_WAITING(team);
        status = stow_task_finish(&p->reading);
    }
    if (p->is_released) {
        status = stow_verification_conclude(&p->verification, status);
        if (status != STOW_OK && team->rank == 0) warn(p);
        const stow_known *witness = stow_history_find(&p->inventory->history, p->plan.witness);
        stow_receipts_announce(&p->receipts,
                               !p->plan.witness || (witness && witness->verdict == STOW_INTACT)
                                   ? STOW_ALL_DONE
                                   : STOW_ABANDONED);
    }
    (void)stow_task_finish(&p->clearing);
    stow_receipts_end(&p->receipts);
}

/* It may run between a failure and its report, so the message stays. */
void stow_pruning_finish(stow_pruning **pruning) {
    stow_pruning *p = *pruning;
    if (!p) return;
    char message[STOW_MESSAGE_BYTES];
    snprintf(message, sizeof message, "%s", stow_error_message());
    if (p->reads) finish_tasks(p);
    if (p->inventory->io->team->rank == 0) stow_note_cleared(p->inventory, &p->plan.clearance);
    (void)stow_agree(p->inventory->io->team,
                     STOW_OK); /* so that no rank still sees what has gone */
    stow_set_message("%s", message);
    stow_prune_plan_free(&p->plan);
    stow_verification_free(&p->verification);
    free(p);
    *pruning = NULL;
}
