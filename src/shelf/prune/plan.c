#include "shelf/prune/plan.h"

#include <stdio.h>

enum { NEAREST = 3 };

typedef struct planner {
    stow_inventory *inventory;
    const stow_generation *tip;
    stow_prune_plan *plan;
    char *glanced;       /* 1: at its record; 2: at its links too */
    int64_t unpublished; /* the tip's number, or 0 */
} planner;

static void warn(const planner *p, int64_t number, stow_status status) {
    if (status == STOW_ERR_DAMAGED && !p->plan->is_quiet && p->inventory->io->team->rank == 0)
        fprintf(stderr, "stowage: warning: %s; generation %" PRId64 " will not be pruned\n",
                stow_error_message(), number);
}

/* What was intact may have rotted since, and what could not be read may be there now. */
static stow_status begin(planner *p, const stow_catalog *tip) {
    stow_history *history = &p->inventory->history;
    STOW_FOR_EACH(known, history->generations) {
        if (known->verdict != STOW_DAMAGED) known->verdict = STOW_UNREAD;
        known->is_in_use = false;
    }
    if (stow_catalog_number(tip) > stow_history_highest(history)) {
        p->unpublished = stow_catalog_number(tip);
        STOW_TRY(stow_inventory_add(p->inventory, &tip->generation, false));
    }
    p->plan->fates = calloc((size_t)history->generations.count + 1, sizeof *p->plan->fates);
    p->glanced = calloc((size_t)history->generations.count + 1, sizeof *p->glanced);
    return p->plan->fates && p->glanced ? STOW_OK : STOW_NO_MEMORY();
}

static void glance(planner *p, stow_known *known, bool would_go) {
    const stow_directory *directory = &p->inventory->io->directory;
    warn(p, known->number,
         stow_inventory_glance(p->inventory, known->number,
                               would_go ? &p->plan->clearance.linked : NULL));
    known->is_pinned = stow_is_pinned(directory, known->number);
    known->is_in_use = would_go && stow_is_in_use(directory, known->number);
}

static bool is_to_be_read(const planner *p, const stow_known *known, stow_fate fate, int64_t kept) {
    const stow_reading reading = p->plan->reading;
    if (known->verdict != STOW_UNREAD || reading == STOW_READ_RECORDS) return false;
    if (reading == STOW_READ_ALL) return fate != STOW_FATE_PINNED && fate != STOW_FATE_IN_USE;
    if (known->number == p->plan->witness) return true;
    return reading == STOW_READ_NEAREST && p->plan->witness &&
           (fate == STOW_FATE_DELETED ||
            (fate == STOW_FATE_KEPT && kept <= NEAREST && stow_leads_to(known, p->tip)));
}

/* Asks the history, until it has the records that it goes by. Then lists those to be read. */
static stow_status consult(planner *p, stow_numbers *unread) {
    const stow_history *history = &p->inventory->history;
    stow_prune_plan *plan = p->plan;
    for (bool has_news = true; has_news;) {
        plan->witness = stow_history_retain(history, p->tip, plan->retention, plan->fates);
        has_news = false;
        unread->count = 0;
        for (int64_t i = history->generations.count - 1, kept = 0; i >= 0; i--) {
            stow_known *known = &history->generations.items[i];
            const bool would_go = plan->fates[i] == STOW_FATE_DELETED;
            kept += plan->fates[i] == STOW_FATE_KEPT && stow_leads_to(known, p->tip);
            if (known->number == p->unpublished) continue;
            const bool is_unseen = !known->record || p->inventory->io->options.trusting;
            const char needed = (char)(would_go ? 2 : known->number == plan->witness && is_unseen);
            if (p->glanced[i] < needed) {
                glance(p, known, would_go);
                has_news = true;
                p->glanced[i] = needed;
            }
            if (is_to_be_read(p, known, plan->fates[i], kept))
                STOW_TRY(STOW_APPEND(unread, known->number));
        }
    }
    return STOW_OK;
}

/* Collective. */
static void read_generation(const planner *p, int64_t number) {
    stow_inventory *inventory = p->inventory;
    stow_verification v = {.inventory = inventory};
    stow_status status = inventory->io->team->rank == 0
                             ? stow_verification_add_generation(&v, number, NULL, inventory->clock)
                             : STOW_OK;
    status = stow_verify_now(&v, status);
    stow_known *known = stow_history_find(&inventory->history, number);
    if (known && known->verdict == STOW_UNREAD) known->verdict = STOW_UNKNOWN;
    warn(p, number, status);
}

static stow_status conclude(const planner *p, const stow_catalog *tip) {
    const stow_history *history = &p->inventory->history;
    stow_prune_plan *plan = p->plan;
    for (int64_t i = 0; i < history->generations.count; i++)
        if (plan->fates[i] == STOW_FATE_DELETED)
            STOW_TRY(
                STOW_APPEND(&plan->clearance.generations, history->generations.items[i].number));
    const stow_known *witness = stow_history_find(history, plan->witness);
    if (witness && witness->verdict == STOW_INTACT) plan->witness = 0;
    stow_find_unneeded(p->inventory, p->unpublished ? tip : NULL, &plan->clearance);
    return STOW_OK;
}

stow_status stow_plan_pruning(stow_inventory *inventory, const stow_catalog *tip,
                              stow_prune_plan *plan) {
    const stow_team *team = inventory->io->team;
    planner p = {inventory, &tip->generation, .plan = plan};
    stow_numbers unread = {0};
    stow_status status = team->rank == 0 ? begin(&p, tip) : STOW_OK;
    do {
        unread.count = 0;
        if (team->rank == 0 && status == STOW_OK) status = consult(&p, &unread);
        status = STOW_SHARE_LIST(team, &unread, status);
        for (int64_t i = 0; i < unread.count && status == STOW_OK; i++)
            read_generation(&p, unread.items[i]);
    } while (status == STOW_OK && unread.count > 0);
    if (status == STOW_OK) status = stow_agree(team, team->rank == 0 ? conclude(&p, tip) : STOW_OK);
    stow_inventory_forget(inventory, p.unpublished);
    free(unread.items);
    free(p.glanced);
    return status;
}

void stow_prune_plan_free(stow_prune_plan *plan) {
    stow_clearance_free(&plan->clearance);
    free(plan->fates);
    plan->fates = NULL;
    plan->witness = 0;
}
