/* Making a generation: check, lay out a draft, fill it, publish it. */
#include "core/hash.h"
#include "shelf/lanes.h"
#include "shelf/rows.h"
#include "shelf/shelf.h"
#include "team/agree.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

static stow_status check_entry(const stow_shelf *shelf, const stow_entry *entry) {
    STOW_TRY(stow_catalog_check_nesting(&shelf->catalog, entry->name));
    STOW_TRY(stow_array_check_idle(entry->array));
    STOW_TRY(stow_explain(stow_follow_pointer(entry), "\"%s\"", entry->name));
    if (entry->is_current || !entry->is_stored) return STOW_OK;
    return STOW_FAIL(STOW_ERR_STATE,
                     "\"%s\" was declared but never restored, so what is stored would be lost; "
                     "restore first, or open the shelf afresh",
                     entry->name);
}

static uint64_t hash_value(const stow_entry *entry, uint64_t seed) {
    if (!entry->value || stow_entry_is_ragged(entry)) return seed;
    return stow_hash(entry->value, (size_t)entry->value_bytes, seed);
}

static stow_status name_disputed_value(const stow_shelf *shelf) {
    for (int64_t i = 0; i < shelf->catalog.entries.count; i++) {
        const stow_entry *entry = shelf->catalog.entries.items[i];
        stow_opinion opinions[] = {{"its value", hash_value(entry, 0)}};
        if (entry->value)
            STOW_TRY(
                stow_explain(STOW_AGREE_ON(shelf->team, STOW_OK, opinions), "\"%s\"", entry->name));
    }
    return STOW_OK;
}

static stow_status check_commit(const stow_shelf *shelf) {
    stow_status status = stow_shelf_check_sound(shelf);
    uint64_t arrays = 0, values = 0;
    for (int64_t i = 0; i < shelf->catalog.entries.count && status == STOW_OK; i++) {
        const stow_entry *entry = shelf->catalog.entries.items[i];
        if (!entry->array) continue;
        status = check_entry(shelf, entry);
        arrays = STOW_HASH(entry->array->serial, arrays);
        values = hash_value(entry, values);
    }
    stow_opinion on_arrays[] = {{"the declared arrays", arrays}}, on_values[] = {{"", values}};
    STOW_TRY(STOW_AGREE_ON(shelf->team, status, on_arrays));
    return STOW_AGREE_ON(shelf->team, STOW_OK, on_values) == STOW_OK ? STOW_OK
                                                                     : name_disputed_value(shelf);
}

static bool is_any_entry(const stow_entry *entry) { return entry != NULL; }

static stow_status list_cargoes(const stow_shelf *shelf, stow_cargoes *cargoes) {
    for (int64_t i = 0; i < shelf->catalog.entries.count; i++)
        STOW_TRY(stow_stage_value(shelf->catalog.entries.items[i]));
    STOW_TRY(
        stow_agree(shelf->team, stow_list_cargoes(&shelf->catalog, is_any_entry, false, cargoes)));
    for (int64_t i = 0, row = STOW_FIRST_BLOCK_ROW; i < cargoes->count; i++) {
        cargoes->items[i].berth = (stow_berth){.first_row = row};
        row += stow_divide_up(cargoes->items[i].bytes, STOW_BLOCK_BYTES);
    }
    return STOW_OK;
}

/* The draft is created exclusively, so a poor identity can fail a commit but cannot spoil one. */
static uint64_t random_identity(void) {
    uint64_t token = (uint64_t)getpid();
    if (getrandom(&token, sizeof token, GRND_NONBLOCK) == sizeof token) return token;
    struct timespec now = {0};
    clock_gettime(CLOCK_REALTIME, &now);
    return STOW_HASH(now, token);
}

static stow_path path_of(const stow_shelf *shelf, const stow_generation *draft) {
    return stow_draft_path(&shelf->directory, draft->number, draft->identity);
}

static stow_status lay_out(const stow_shelf *shelf, stow_generation *draft, stow_cargoes *cargoes) {
    STOW_TRY(stow_directory_check_unclaimed(&shelf->directory, draft->number));
    stow_file file;
    STOW_TRY(stow_file_open(&file, path_of(shelf, draft).text, O_WRONLY | O_CREAT | O_EXCL));
    stow_status status = stow_format_write(&file, draft, cargoes);
    /* Another host may write to the rest of a page that holds metadata. */
    if (status == STOW_OK && shelf->team->nodes.count > 1) status = stow_file_sync(&file);
    return stow_file_close(&file, status);
}

static stow_status share_layout(const stow_team *team, stow_generation *draft,
                                stow_cargoes *cargoes) {
    int64_t *offsets = calloc((size_t)cargoes->count + 1, sizeof *offsets);
    stow_status status = stow_agree(team, offsets ? STOW_OK : STOW_NO_MEMORY());
    if (status == STOW_OK) status = stow_team_broadcast(team, draft, sizeof *draft, 0);
    for (int64_t i = 0; i < cargoes->count && status == STOW_OK; i++)
        offsets[i] = cargoes->items[i].berth.offset;
    if (status == STOW_OK) status = stow_team_broadcast(team, offsets, 8 * cargoes->count, 0);
    for (int64_t i = 0; i < cargoes->count && status == STOW_OK; i++)
        cargoes->items[i].berth.offset = offsets[i];
    free(offsets);
    return status;
}

static stow_status write_and_publish(const stow_shelf *shelf, stow_generation *draft,
                                     stow_cargoes *cargoes) {
    const stow_team *team = shelf->team;
    STOW_TRY(stow_agree(team, team->rank == 0 ? lay_out(shelf, draft, cargoes) : STOW_OK));
    STOW_TRY(share_layout(team, draft, cargoes));
    stow_path path = path_of(shelf, draft);
    STOW_TRY(stow_shelf_write_cargoes(shelf, cargoes, &path, draft->table_offset));
    stow_status status = STOW_OK;
    if (team->rank == 0) {
        status = stow_directory_publish(&shelf->directory, draft->number, draft->identity);
        if (status == STOW_OK)
            stow_directory_tidy(&shelf->directory, draft->number, draft->identity, shelf->keep);
    }
    return stow_agree(team, status);
}

static bool was_removed(const stow_attribute *attribute) {
    return attribute->dtype == STOW_NO_DTYPE;
}

static void adopt_generation(stow_shelf *shelf, const stow_generation *draft,
                             const stow_cargoes *cargoes) {
    shelf->catalog.generation = *draft;
    shelf->newest = draft->number;
    shelf->is_pinned = shelf->has_committed = true;
    shelf->removed.count = 0;
    for (int64_t i = 0; i < cargoes->count; i++) {
        stow_entry *entry = cargoes->items[i].entry;
        entry->stored = stow_spec_for_storage(stow_entry_spec(entry));
        entry->berth = cargoes->items[i].berth;
        entry->is_stored = true;
        entry->is_current = entry->array != NULL;
        entry->is_this_runs |= entry->is_current;
        stow_attributes_remove_if(&entry->attributes, was_removed);
        if (entry->array) shelf->is_broken |= stow_note_rows(entry, &entry->attributes) != STOW_OK;
    }
}

stow_status stow_shelf_commit(stow_shelf *shelf) {
    STOW_NEED(shelf);
    stow_shelf_sweep(shelf);
    stow_cargoes cargoes = {0};
    stow_generation draft = {.number = shelf->newest + 1,
                             .parent = shelf->catalog.generation.number,
                             .identity = random_identity(),
                             .starts_afresh = shelf->afresh && !shelf->has_committed};
    stow_status status = check_commit(shelf);
    if (status == STOW_OK) status = list_cargoes(shelf, &cargoes);
    if (status == STOW_OK) status = write_and_publish(shelf, &draft, &cargoes);
    if (status == STOW_OK)
        adopt_generation(shelf, &draft, &cargoes);
    else if (shelf->team->rank == 0)
        unlink(path_of(shelf, &draft).text);
    free(cargoes.items);
    return stow_explain(status, "cannot commit to shelf %s", shelf->directory.text);
}
