#include "shelf/pruning.h"

#include "team/agree.h"

#include <stdio.h>
#include <stdlib.h>

/* Of the generations that stay, so many of the newest are known to be whole before any goes. More
 * would make a run that keeps hundreds read them all. */
enum { CHECKED_SURVIVORS = 3, GLANCED_SURVIVORS = 32 };

static bool is_checked_as(const stow_berth *known, const stow_berth *berth) {
    return known->is_checked && stow_same_volume(&known->volume, &berth->volume);
}

static stow_status list_unchecked(const stow_shelf *shelf, const stow_catalog *catalog,
                                  bool rereads, stow_cargoes *cargoes) {
    for (int64_t i = 0; i < catalog->entries.count; i++) {
        stow_entry *entry = catalog->entries.items[i];
        const stow_entry *known = stow_catalog_find(&shelf->catalog, entry->name);
        if (rereads || !known ||
            !(is_checked_as(&known->berth, &entry->berth) ||
              is_checked_as(&known->spare, &entry->berth)))
            STOW_TRY(stow_cargoes_add_stored(cargoes, entry, &entry->berth));
    }
    return STOW_OK;
}

stow_status stow_audit(const stow_shelf *shelf, int64_t number, bool rereads) {
    const stow_team *team = shelf->team;
    stow_catalog catalog = {0};
    stow_cargoes cargoes = {0};
    stow_status status = stow_agree(
        team,
        team->rank == 0 ? stow_shelf_read_catalog(shelf, number, false, &catalog, NULL) : STOW_OK);
    if (status == STOW_OK) status = stow_catalog_share(team, &catalog);
    if (status == STOW_OK)
        status = stow_shelf_read_cargoes(shelf, &cargoes, true,
                                         list_unchecked(shelf, &catalog, rereads, &cargoes));
    free(cargoes.items);
    stow_catalog_free(&catalog);
    return status;
}

static stow_status glance(const stow_shelf *shelf, int64_t number) {
    return stow_agree(shelf->team, shelf->team->rank == 0
                                       ? stow_format_glance(&shelf->directory, number)
                                       : STOW_OK);
}

static bool rereads_generations(const stow_shelf *shelf) {
    int64_t bytes = 0;
    for (int64_t i = 0; i < shelf->catalog.entries.count; i++)
        bytes += stow_spec_bytes(&shelf->catalog.entries.items[i]->stored);
    return stow_shelf_rereads(shelf, shelf->catalog.entries.count, bytes);
}

/* Collective. Of much data, what this run wrote or has read through gets only a glance. */
static stow_status examine(stow_shelf *shelf, int64_t number) {
    if (rereads_generations(shelf)) return stow_audit(shelf, number, true);
    if (shelf->options.trusting || (shelf->first_own && number >= shelf->first_own) ||
        stow_numbers_have(&shelf->audited, number))
        return glance(shelf, number);
    STOW_TRY(stow_audit(shelf, number, false));
    bool has_room = STOW_RESERVE(&shelf->audited, shelf->audited.count + 1);
    STOW_TRY(stow_agree(shelf->team, has_room ? STOW_OK : STOW_NO_MEMORY()));
    return STOW_APPEND(&shelf->audited, number);
}

/* Newest first, with the pinned ones negative; none if not one of them could go. */
static stow_status list_ancestors(const stow_path *directory, const stow_generation *coming,
                                  stow_numbers *ancestors) {
    stow_numbers all = {0}, pins = {0};
    stow_status status = stow_list_generations(directory, &all);
    if (status == STOW_OK) status = stow_list_pins(directory, &pins);
    bool any_could_go = false;
    for (int64_t i = all.count - 1; i >= 0 && status == STOW_OK; i--) {
        int64_t number = all.items[i];
        if (number > coming->parent || stow_spans_have(&coming->passed_over, number)) continue;
        while (pins.count > 0 && pins.items[pins.count - 1] > number) pins.count--;
        bool is_pinned = pins.count > 0 && pins.items[pins.count - 1] == number;
        status = STOW_APPEND(ancestors, is_pinned ? -number : number);
        any_could_go |= !is_pinned && ancestors->count >= coming->keep;
    }
    if (status != STOW_OK || !any_could_go) ancestors->count = 0;
    free(all.items);
    free(pins.items);
    return status;
}

static stow_status share_numbers(const stow_team *team, stow_numbers *numbers) {
    int64_t count = numbers->count;
    STOW_TRY(stow_team_broadcast(team, &count, sizeof count, 0));
    if (count == 0) return STOW_OK;
    STOW_TRY(stow_agree(team, STOW_RESERVE(numbers, count) ? STOW_OK : STOW_NO_MEMORY()));
    numbers->count = count;
    return stow_team_broadcast(team, numbers->items, 8 * count, 0);
}

static void pass_over(const stow_shelf *shelf, stow_generation *coming, int64_t number) {
    stow_spans_add(&coming->passed_over, number, number);
    if (shelf->team->rank == 0)
        fprintf(stderr, "stowage: warning: %s; generation %" PRId64 " will not be pruned\n",
                stow_error_message(), number);
}

/* Collective. One that cannot be read stays, and does not count. */
static void choose_doomed(stow_shelf *shelf, stow_generation *coming, const stow_numbers *ancestors,
                          stow_numbers *doomed) {
    for (int64_t i = 0, kept = 1; i < ancestors->count; i++) {
        int64_t number = stow_abs64(ancestors->items[i]);
        bool is_due = kept >= coming->keep;
        if (is_due && ancestors->items[i] < 0) continue;
        stow_status status = is_due || kept < CHECKED_SURVIVORS ? examine(shelf, number)
                             : kept < GLANCED_SURVIVORS         ? glance(shelf, number)
                                                                : STOW_OK;
        if (status == STOW_ERR_DAMAGED) pass_over(shelf, coming, number);
        if (status != STOW_OK) continue;
        kept++;
        if (is_due && shelf->team->rank == 0 &&
            stow_foresee_fate(&shelf->directory, number) == STOW_FATE_DELETED)
            (void)STOW_APPEND(doomed, number);
    }
}

/* Not being able to prune is no reason to give up a commit. */
stow_status stow_plan_pruning(stow_shelf *shelf, stow_manifest *manifest,
                              stow_clearance *clearance) {
    stow_generation *coming = &manifest->generation;
    stow_numbers ancestors = {0};
    if (shelf->team->rank == 0 && coming->keep != STOW_KEEP_ALL)
        (void)list_ancestors(&shelf->directory, coming, &ancestors);
    stow_status status = share_numbers(shelf->team, &ancestors);
    if (status == STOW_OK) choose_doomed(shelf, coming, &ancestors, &clearance->generations);
    free(ancestors.items);
    if (shelf->team->rank == 0 && (clearance->generations.count > 0 || !shelf->first_own))
        stow_find_unneeded(&shelf->directory, manifest, clearance);
    return status;
}

static void strike(stow_volumes *candidates, const stow_volume *needed) {
    for (int64_t i = 0; i < candidates->count && needed->is_linked; i++)
        if (stow_same_volume(&candidates->items[i], needed))
            candidates->items[i] = candidates->items[--candidates->count];
}

/* Strikes those that generations `first` to `last` wrote. */
static void strike_range(stow_volumes *candidates, int64_t first, int64_t last) {
    for (int64_t i = candidates->count - 1; i >= 0; i--)
        if (candidates->items[i].generation >= first && candidates->items[i].generation <= last)
            candidates->items[i] = candidates->items[--candidates->count];
}

static void strike_needs_of(const stow_path *directory, int64_t number, stow_volumes *candidates) {
    stow_generation record;
    stow_link_rows links = {0};
    if (stow_format_read_record(directory, number, &record, &links) != STOW_OK)
        strike_range(candidates, 0, number);
    for (int64_t i = 0; i < 2 * links.count; i++) {
        stow_volume needed = stow_linked_volume(&links.items[i / 2], (int)(i % 2));
        strike(candidates, &needed);
    }
    free(links.items);
}

static bool any_as_old_as(const stow_volumes *candidates, int64_t number) {
    for (int64_t i = 0; i < candidates->count; i++)
        if (candidates->items[i].generation <= number) return true;
    return false;
}

/* Files of generations that are not published yet may be a rival's, and are not judged here. */
void stow_find_unneeded(const stow_path *directory, const stow_manifest *coming,
                        stow_clearance *clearance) {
    stow_volumes *candidates = &clearance->linked;
    stow_numbers all = {0};
    if (stow_list_linked(directory, candidates) != STOW_OK) candidates->count = 0;
    for (int64_t i = 0; coming && i < coming->items.count; i++) {
        strike(candidates, &coming->items.items[i].berth.volume);
        strike(candidates, &coming->items.items[i].spare.volume);
    }
    if (candidates->count > 0 && stow_list_generations(directory, &all) != STOW_OK)
        candidates->count = 0;
    strike_range(candidates, all.count > 0 ? all.items[all.count - 1] + 1 : 0, INT64_MAX);
    for (int64_t i = all.count - 1; i >= 0 && any_as_old_as(candidates, all.items[i]); i--)
        if (!stow_numbers_have(&clearance->generations, all.items[i]))
            strike_needs_of(directory, all.items[i], candidates);
    free(all.items);
}
