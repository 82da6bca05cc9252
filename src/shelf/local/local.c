/* Making a local commit, and what becomes of it. */
#include "shelf/local/local.h"

#include "shelf/storage/publish.h"

#include <stdio.h>
#include <time.h>

/* The copies stay, so that a steady array which has not changed is linked again. */
stow_status stow_local_adopt(stow_shelf *shelf, const stow_local_record *record,
                             stow_catalog *catalog) {
    STOW_FOR_EACH(each, catalog->datasets) {
        stow_dataset *dataset = *each;
        const stow_dataset *old = STOW_FIND(&shelf->catalog.datasets, dataset->name);
        dataset->is_local = true;
        if (old && old->description &&
            old->description->fingerprint == dataset->description->fingerprint)
            memcpy(dataset->copies, old->copies, sizeof old->copies);
    }
    stow_catalog_free(&shelf->local.catalog);
    shelf->local.catalog = *catalog;
    shelf->local.id = record->id;
    shelf->local.info = record->info;
    *catalog = (stow_catalog){0};
    const stow_status status = stow_agree(shelf->io.team, stow_shelf_rebase(shelf));
    shelf->is_broken = status != STOW_OK;
    stow_shelf_check_invariants(shelf);
    return status;
}

stow_status stow_local_load(const stow_shelf *shelf, stow_array *const *arrays) {
    const stow_status status = stow_tier_load(shelf->local.source, arrays);
    return stow_explain(status == STOW_ERR_DAMAGED ? STOW_ERR_IO : status,
                        "the local commit was intact when the shelf was opened; open it again");
}

bool stow_local_suffices(const stow_shelf *shelf) {
    const int64_t number = stow_catalog_number(&shelf->catalog);
    bool suffices = number == stow_history_highest(&shelf->inventory.history) &&
                    !shelf->local.is_passed_over &&
                    (!shelf->io.options.afresh || shelf->has_committed || number == 0);
    bool has_declared = false;
    STOW_FOR_EACH(entry, shelf->entries) {
        has_declared |= (*entry)->binding.array != NULL;
        suffices &= (*entry)->binding.array ||
                    ((*entry)->state == STOW_CARRIED && (*entry)->edits.count == 0);
    }
    STOW_FOR_EACH(hidden, shelf->hidden) suffices &= !(*hidden)->is_hidden;
    suffices &= has_declared;
    return stow_team_broadcast(shelf->io.team, &suffices, sizeof suffices, 0) == STOW_OK &&
           suffices;
}

static void fill_record(stow_shelf *shelf, const stow_commit_options *options, stow_local_id id,
                        const stow_catalog *catalog, stow_local_record *record) {
    stow_local *local = &shelf->local;
    stow_local_info *info = &record->info;
    memset(record, 0, sizeof *record);
    record->id = id;
    record->sequence = ++local->sequence;
    record->parent_identity = shelf->catalog.generation.id.identity;
    record->carried = shelf->entries.count - catalog->datasets.count;
    info->generation = stow_catalog_number(&shelf->catalog);
    info->has_step = options->step != NULL, info->step = options->step ? *options->step : 0;
    info->has_time = options->time != NULL, info->time = options->time ? *options->time : 0;
    info->made = time(NULL);
    info->ranks = id.ranks, info->hosts = local->tier.set.hosts;
    STOW_FOR_EACH(dataset, catalog->datasets) info->bytes += stow_dataset_bytes(*dataset);
    snprintf(info->directory, sizeof info->directory, "%s", local->tier.folder.root.text);
}

/* On rank 0. A rival that no lock has stopped may have committed meanwhile. */
static stow_status publish(const stow_shelf *shelf, const stow_local_record *record,
                           const stow_catalog *catalog) {
    STOW_TRY(stow_check_unclaimed(&shelf->io.directory, record->info.generation + 1));
    return stow_record_write(&shelf->io.directory, record, catalog);
}

static stow_status store(stow_shelf *shelf, stow_local_id *id) {
    const stow_team *team = shelf->io.team;
    stow_local *local = &shelf->local;
    STOW_LIST(stow_array *) arrays = {0};
    stow_status status = STOW_OK;
    STOW_FOR_EACH(entry, shelf->entries)
        if (status == STOW_OK && (*entry)->binding.array)
            status = STOW_APPEND(&arrays, (*entry)->binding.array);
    status = stow_agree(team, status);
    *id = (stow_local_id){stow_random_identity() | 1,
                          local->catalog.datasets.count > 0 && local->id.slot == 0, team->size};
    if (status == STOW_OK) status = stow_team_broadcast(team, id, sizeof *id, 0);
    if (status == STOW_OK) status = stow_tier_store(&local->tier, *id, arrays.items, arrays.count);
    free((void *)arrays.items);
    return status;
}

stow_status stow_local_commit(stow_shelf *shelf, const stow_commit_options *options,
                              stow_catalog *catalog) {
    const stow_team *team = shelf->io.team;
    stow_local_id id;
    STOW_TRY(store(shelf, &id));
    stow_local_record record;
    fill_record(shelf, options, id, catalog, &record);
    STOW_TRY(stow_agree(team, team->rank == 0 ? publish(shelf, &record, catalog) : STOW_OK));
    shelf->local.recorded |= 1U << id.slot;
    shelf->has_committed = true;
    shelf->local.source = NULL;
    STOW_FOR_EACH(entry, shelf->entries) {
        if (!(*entry)->binding.array) continue;
        stow_entry_drop_changes(*entry);
        (*entry)->state = STOW_CURRENT;
        (*entry)->is_this_runs = true;
    }
    return stow_local_adopt(shelf, &record, catalog);
}

/* A record that stays is harmless, since it does not continue the newest generation. */
void stow_local_supersede(stow_shelf *shelf) {
    stow_local *local = &shelf->local;
    for (int slot = 0; slot < STOW_LOCAL_SLOTS && shelf->io.team->rank == 0; slot++)
        if (local->recorded >> slot & 1) (void)stow_record_delete(&shelf->io.directory, slot);
    stow_catalog_free(&local->catalog);
    local->source = NULL;
    local->recorded = 0;
    local->is_passed_over = false;
}

void stow_local_close(stow_shelf *shelf) {
    const stow_local *local = &shelf->local;
    if (local->recorded || (!local->tier.team && !local->named.team)) return;
    stow_tier_delete(&local->tier);
    stow_tier_delete(&local->named);
    if (stow_team_can_talk(shelf->io.team)) (void)stow_agree(shelf->io.team, STOW_OK);
}
