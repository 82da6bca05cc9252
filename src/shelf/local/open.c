/* Choosing the local commit that a run goes on from. */
#include "shelf/local/local.h"

#include <stdio.h>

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

/* Even for a commit that is not taken, so that its files go in the end. */
static stow_status note_directory(stow_shelf *shelf, const stow_local_record *record) {
    stow_tier *named = &shelf->local.named;
    stow_tier_free(named);
    *named = (stow_tier){0};
    return stow_tier_init(named, shelf->io.team, record->info.directory,
                          shelf->io.directory.path.text);
}

/* The caller may name another directory than the last run did, such as each job's own. */
static stow_status recover(stow_shelf *shelf, const stow_local_record *record) {
    stow_local *local = &shelf->local;
    bool is_another = strcmp(local->tier.folder.root.text, local->named.folder.root.text) != 0;
    STOW_TRY(stow_team_broadcast(shelf->io.team, &is_another, sizeof is_another, 0));
    const stow_status status = local->tier.team
                                   ? stow_tier_recover(local->source = &local->tier, record->id)
                                   : STOW_ERR_DAMAGED;
    return status == STOW_ERR_DAMAGED && is_another
               ? stow_tier_recover(local->source = &local->named, record->id)
               : status;
}

static stow_status take_record(stow_shelf *shelf, const stow_bytes *file) {
    const stow_local_record *record = stow_record_in(file);
    stow_catalog catalog = {0};
    stow_status status =
        stow_agree(shelf->io.team, stow_catalog_decode(file->items + sizeof *record,
                                                       file->items + file->count, &catalog));
    if (status == STOW_OK && !continues(shelf, record, &catalog))
        status = STOW_FAIL(STOW_ERR_DAMAGED, "it needs generation %" PRId64 " as that was",
                           record->info.generation);
    if (status == STOW_OK) status = recover(shelf, record);
    if (status == STOW_OK) status = stow_local_adopt(shelf, record, &catalog);
    stow_catalog_free(&catalog);
    if (!record->info.has_step) return stow_explain(status, "a local commit");
    return stow_explain(status, "the local commit of step %" PRId64, record->info.step);
}

/* On rank 0. Deletes those that have been superseded, which then lose their bits. */
static stow_status read_records(stow_shelf *shelf, stow_records *records) {
    STOW_TRY(stow_records_read(&shelf->io.directory, records));
    if (records->has_damage)
        fprintf(stderr, "stowage: warning: %s, and is passed over\n", stow_error_message());
    for (const stow_bytes *file = records->files; file < records->files + STOW_LOCAL_SLOTS;
         file++) {
        const stow_local_record *record = stow_record_in(file);
        if (!record) continue;
        shelf->local.sequence = stow_max64(shelf->local.sequence, record->sequence);
        if (stow_record_is_live(record, &shelf->inventory.history)) continue;
        (void)stow_record_delete(&shelf->io.directory, (int)record->id.slot);
        records->present &= ~(1U << record->id.slot);
    }
    return STOW_OK;
}

/* A tool between jobs would only rebuild pieces on a host where they are of no use. */
static stow_status take_newest(stow_shelf *shelf, stow_records *records) {
    const stow_team *team = shelf->io.team;
    const stow_shelf_options *options = &shelf->io.options;
    stow_local *local = &shelf->local;
    STOW_TRY(stow_agree(team, team->rank == 0 ? read_records(shelf, records) : STOW_OK));
    unsigned facts[] = {records->present, records->files[0].count > 0};
    STOW_TRY(stow_team_broadcast(team, facts, sizeof facts, 0));
    local->recorded = facts[0];
    for (int i = 0; i < STOW_LOCAL_SLOTS && facts[1]; i++) {
        STOW_TRY(STOW_SHARE_LIST(team, &records->files[i], STOW_OK));
        const stow_local_record *record = stow_record_in(&records->files[i]);
        if (record) STOW_TRY(note_directory(shelf, record));
        if (!record || !(local->recorded >> record->id.slot & 1)) continue;
        local->is_passed_over = true;
        if (options->afresh || options->generation || options->only_if_idle) break;
        const stow_status status = take_record(shelf, &records->files[i]);
        local->is_passed_over = status != STOW_OK;
        if (status != STOW_ERR_DAMAGED) return status;
        if (team->rank == 0)
            fprintf(stderr, "stowage: warning: passing over %s\n", stow_error_message());
    }
    return STOW_OK;
}

static stow_status open_tiers(stow_shelf *shelf) {
    stow_io *io = &shelf->io;
    stow_tier *tier = &shelf->local.tier;
    if (io->options.local) {
        STOW_TRY(stow_tier_init(tier, io->team, io->options.local, io->directory.path.text));
        STOW_TRY(stow_agree(io->team, stow_on_this_host(stow_folder_create(&tier->folder))));
        io->options.local = tier->folder.root.text;
    }
    stow_records records = {0};
    const stow_status status = take_newest(shelf, &records);
    stow_records_free(&records);
    return status;
}

stow_status stow_local_open(stow_shelf *shelf, stow_status status) {
    if (shelf->io.options.read_only) return status;
    if (status != STOW_ERR_DAMAGED) return status == STOW_OK ? open_tiers(shelf) : status;
    const stow_message damage = stow_keep_message();
    const stow_history *history = &shelf->inventory.history;
    bool is_listed = history->generations.count > 0 || history->latest > 0;
    STOW_TRY(stow_team_broadcast(shelf->io.team, &is_listed, sizeof is_listed, 0));
    shelf->has_fallen_back = true;
    if (!is_listed || stow_catalog_number(&shelf->catalog) > 0 || open_tiers(shelf) != STOW_OK ||
        shelf->local.catalog.datasets.count == 0)
        return STOW_FAIL(status, "%s", damage.text);
    if (shelf->io.team->rank == 0)
        fprintf(stderr, "stowage: warning: going on from a local commit alone, since %s\n",
                damage.text);
    return STOW_OK;
}
