#include "shelf/local/local.h"

#include "shelf/local/record.h"
#include "shelf/storage/publish.h"

#include <stdio.h>
#include <time.h>

/* The copies stay, so that a steady array which has not changed is linked again. */
static stow_status adopt(stow_shelf *shelf, const stow_local_record *record,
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

/* ---- Opening ---- */

/* Behind a damaged generation it will do if it needs nothing of either. */
static bool continues(const stow_shelf *shelf, const stow_local_record *record,
                      const stow_catalog *catalog) {
    const stow_file_id *current = &shelf->catalog.generation.id;
    if (record->info.generation == current->generation)
        return record->parent_identity == current->identity;
    STOW_FOR_EACH(dataset, shelf->catalog.datasets)
        if (!STOW_FIND(&catalog->datasets, (*dataset)->name)) return false;
    return shelf->has_fallen_back && record->carried == 0;
}

static stow_status take_record(stow_shelf *shelf, const stow_bytes *file) {
    const stow_local_record *record = stow_record_in(file);
    stow_tier *tier = &shelf->local.tier;
    stow_catalog catalog = {0};
    stow_status status =
        stow_agree(shelf->io.team, stow_catalog_decode(file->items + sizeof *record,
                                                       file->items + file->count, &catalog));
    if (status == STOW_OK && !continues(shelf, record, &catalog))
        status = STOW_FAIL(STOW_ERR_DAMAGED, "it needs generation %" PRId64 " as that was",
                           record->info.generation);
    if (status == STOW_OK && !tier->team)
        status = stow_tier_init(tier, shelf->io.team, record->info.directory,
                                shelf->io.directory.path.text);
    if (status == STOW_OK) status = stow_tier_recover(tier, record->id);
    if (status == STOW_OK) status = adopt(shelf, record, &catalog);
    stow_catalog_free(&catalog);
    if (!record->info.has_step) return stow_explain(status, "a local commit");
    return stow_explain(status, "the local commit of step %" PRId64, record->info.step);
}

/* On rank 0. Empties those that a later generation has superseded, or that this run does not want.
 */
static stow_status read_records(stow_shelf *shelf, stow_records *records) {
    const stow_shelf_options *options = &shelf->io.options;
    STOW_TRY(stow_records_read(&shelf->io.directory, records));
    int intact = 0;
    for (stow_bytes *file = records->files; file < records->files + STOW_LOCAL_SLOTS; file++) {
        const stow_local_record *record = stow_record_in(file);
        if (!record) continue;
        intact++;
        shelf->local.sequence = stow_max64(shelf->local.sequence, record->sequence);
        if (options->afresh || options->generation ||
            record->info.generation != stow_history_highest(&shelf->inventory.history))
            file->count = 0;
    }
    if (intact < __builtin_popcount(records->present))
        fprintf(stderr,
                "stowage: warning: the record of a local commit in %s is incomplete or damaged, "
                "and is passed over\n",
                shelf->io.directory.path.text);
    return STOW_OK;
}

static stow_status take_newest(stow_shelf *shelf, stow_records *records) {
    const stow_team *team = shelf->io.team;
    STOW_TRY(stow_agree(team, team->rank == 0 ? read_records(shelf, records) : STOW_OK));
    STOW_TRY(stow_team_broadcast(team, &records->present, sizeof records->present, 0));
    shelf->local.recorded = records->present;
    for (int i = 0; i < STOW_LOCAL_SLOTS && records->present; i++) {
        STOW_TRY(STOW_SHARE_LIST(team, &records->files[i], STOW_OK));
        if (records->files[i].count == 0) continue;
        const stow_status status = take_record(shelf, &records->files[i]);
        if (status != STOW_ERR_DAMAGED) return status;
        if (team->rank == 0)
            fprintf(stderr, "stowage: warning: passing over %s\n", stow_error_message());
    }
    return STOW_OK;
}

stow_status stow_local_open(stow_shelf *shelf) {
    stow_io *io = &shelf->io;
    stow_tier *tier = &shelf->local.tier;
    if (io->options.read_only) return STOW_OK;
    if (io->options.local) {
        STOW_TRY(stow_tier_init(tier, io->team, io->options.local, io->directory.path.text));
        STOW_TRY(stow_agree(io->team, stow_explain(stow_folder_create(&tier->folder), "on host %s",
                                                   stow_host_text().text)));
        io->options.local = tier->folder.root.text;
    }
    stow_records records = {0};
    const stow_status status = take_newest(shelf, &records);
    stow_records_free(&records);
    return status;
}

stow_status stow_local_load(const stow_shelf *shelf, stow_array *const *arrays) {
    const stow_status status = stow_tier_load(&shelf->local.tier, arrays);
    return stow_explain(status == STOW_ERR_DAMAGED ? STOW_ERR_IO : status,
                        "the local commit was intact when the shelf was opened; open it again");
}

/* ---- Committing ---- */

bool stow_local_suffices(const stow_shelf *shelf) {
    const int64_t number = stow_catalog_number(&shelf->catalog);
    bool suffices = number == stow_history_highest(&shelf->inventory.history) &&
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

/* On rank 0. What a run has passed over must not come back with its hosts. */
static stow_status delete_records(const stow_shelf *shelf, unsigned slots) {
    for (int slot = 0; slot < STOW_LOCAL_SLOTS; slot++)
        if (slots >> slot & 1) STOW_TRY(stow_record_delete(&shelf->io.directory, slot));
    return STOW_OK;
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
    const unsigned kept = local->catalog.datasets.count > 0 ? 1U << local->id.slot : 0;
    STOW_LIST(stow_array *) arrays = {0};
    stow_status status = team->rank == 0 && !local->is_tidy
                             ? delete_records(shelf, local->recorded & ~kept)
                             : STOW_OK;
    STOW_FOR_EACH(entry, shelf->entries)
        if (status == STOW_OK && (*entry)->binding.array)
            status = STOW_APPEND(&arrays, (*entry)->binding.array);
    status = stow_agree(team, status);
    if (status == STOW_OK && !local->is_tidy) local->recorded = kept;
    local->is_tidy |= status == STOW_OK;
    *id = (stow_local_id){stow_random_identity() | 1, kept ? !local->id.slot : 0, team->size};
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
    stow_tier_forget(&shelf->local.tier);
    STOW_FOR_EACH(entry, shelf->entries) {
        if (!(*entry)->binding.array) continue;
        stow_entry_drop_changes(*entry);
        (*entry)->state = STOW_CURRENT;
        (*entry)->is_this_runs = true;
    }
    return adopt(shelf, &record, catalog);
}

/* A record that stays is harmless, since it does not continue the newest generation. */
void stow_local_supersede(stow_shelf *shelf) {
    stow_local *local = &shelf->local;
    if (shelf->io.team->rank == 0) (void)delete_records(shelf, local->recorded);
    stow_catalog_free(&local->catalog);
    stow_tier_forget(&local->tier);
    local->recorded = 0;
}

void stow_local_close(stow_shelf *shelf) {
    const stow_team *team = shelf->io.team;
    if (!shelf->local.tier.team || shelf->local.recorded) return;
    stow_tier_delete(&shelf->local.tier);
    if (stow_team_can_talk(team)) (void)stow_agree(team, STOW_OK);
}
