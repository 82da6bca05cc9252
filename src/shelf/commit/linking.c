/* Which entries go in linked files, and which of those need no writing.
 *
 * A linked entry has a copy that the current generation links and, after its second commit, a
 * spare. Each commit swaps them, so that no two generations in a row depend on the same bytes. */
#include "shelf/commit/commit.h"
#include "shelf/rows.h"
#include "team/agree.h"

#include <stdlib.h>

/* Small carried entries are copied, which costs less than a file, until they add up to this. */
#define MOST_COPIED_BYTES STOW_MIB

/* Entries share a linked file up to this size. It bounds what one of them can keep alive. */
#define SHARED_FILE_BYTES (16 * STOW_MIB)

/* However large the copies are, both are read again once in so many generations. */
enum { REREADING_PERIOD = 32 };

static bool has_spare(const stow_entry *entry) { return entry->spare.volume.generation != 0; }

static bool is_linked(const stow_item *item) { return item->berth.volume.is_linked; }

static bool links_small_ones(const stow_manifest *manifest) {
    int64_t total = 0;
    for (int64_t i = 0; i < manifest->items.count; i++) {
        const stow_item *item = &manifest->items.items[i];
        int64_t bytes = stow_spec_bytes(&item->spec);
        if (item->origin == STOW_FROM_SHELF && bytes < STOW_ALIGNED_BYTES) total += bytes;
    }
    return total > MOST_COPIED_BYTES;
}

/* Marks those to be linked and, as relinked, those that a linked file may hold already. */
static stow_status mark_linked(stow_manifest *manifest) {
    bool small_ones_too = links_small_ones(manifest);
    for (int64_t i = 0; i < manifest->items.count; i++) {
        stow_item *item = &manifest->items.items[i];
        const stow_entry *entry = item->entry;
        bool was_linked = entry->is_stored && entry->berth.volume.is_linked;
        bool is_worth_it = was_linked || stow_spec_bytes(&item->spec) >= STOW_ALIGNED_BYTES ||
                           (small_ones_too && item->spec.ndim > 0);
        if (item->origin == STOW_FROM_SHELF ? !is_worth_it : !entry->is_steady) continue;
        item->berth.volume.is_linked = true;
        STOW_TRY(stow_fingerprint(&item->spec, &entry->attributes, item->rows, &item->fingerprint));
        if (was_linked && item->fingerprint == entry->fingerprint) item->origin = STOW_RELINKED;
    }
    return STOW_OK;
}

static stow_item *item_of(const stow_shelf *shelf, const stow_manifest *manifest,
                          const stow_entry *entry) {
    return &manifest->items.items[stow_catalog_position(&shelf->catalog, entry->name)];
}

static void must_be_written(stow_item *item) {
    item->origin = item->is_declared ? STOW_FROM_MEMORY : STOW_FROM_SHELF;
}

/* A purge of old files, say, may have taken one since the last commit. */
static stow_status forget_missing_spares(const stow_shelf *shelf, const stow_manifest *manifest,
                                         int64_t *flags) {
    stow_reader reader = {.shelf = shelf};
    for (int64_t i = 0; i < manifest->items.count; i++) {
        const stow_item *item = &manifest->items.items[i];
        flags[i] = shelf->team->rank == 0 && item->origin == STOW_RELINKED &&
                   has_spare(item->entry) &&
                   stow_reader_open(&reader, &item->entry->spare.volume) != STOW_OK;
    }
    stow_reader_close(&reader);
    STOW_TRY(stow_team_broadcast(shelf->team, flags, 8 * manifest->items.count, 0));
    for (int64_t i = 0; i < manifest->items.count; i++)
        if (flags[i]) manifest->items.items[i].entry->spare = (stow_berth){0};
    return STOW_OK;
}

static bool is_time_to_reread(const stow_shelf *shelf, const stow_manifest *manifest) {
    int64_t bytes = 0;
    for (int64_t i = 0; i < manifest->items.count; i++)
        if (manifest->items.items[i].origin == STOW_RELINKED)
            bytes += stow_spec_bytes(&manifest->items.items[i].spec);
    return stow_shelf_rereads(shelf, 0, bytes) ||
           (!shelf->options.trusting &&
            manifest->generation.file.generation % REREADING_PERIOD < 2);
}

/* What an earlier run left may be the very copy that made this one fall back, and any may rot. */
static void verify_spares(const stow_shelf *shelf, const stow_manifest *manifest,
                          stow_cargoes *cargoes) {
    bool rereads = is_time_to_reread(shelf, manifest);
    for (int64_t i = 0; i < manifest->items.count; i++) {
        stow_entry *entry = manifest->items.items[i].entry;
        bool is_trusted = entry->spare.is_checked
                              ? !rereads
                              : shelf->options.trusting && !stow_shelf_fell_back(shelf);
        if (manifest->items.items[i].origin == STOW_RELINKED && has_spare(entry) && !is_trusted)
            (void)stow_cargoes_add_stored(cargoes, entry, &entry->spare);
    }
    if (cargoes->count == 0) return;
    bool are_whole = stow_shelf_read_cargoes(shelf, cargoes, true, STOW_OK) == STOW_OK;
    for (; cargoes->count > 0; cargoes->count--) {
        stow_entry *entry = cargoes->items[cargoes->count - 1].entry;
        entry->spare.is_checked = true;
        if (!are_whole) entry->spare = (stow_berth){0};
    }
}

static stow_status find_changed(const stow_shelf *shelf, const stow_manifest *manifest,
                                stow_cargoes *cargoes, int64_t *differs) {
    for (int64_t i = 0; i < manifest->items.count; i++) {
        const stow_item *item = &manifest->items.items[i];
        stow_entry *entry = item->entry;
        differs[i] = false;
        if (item->origin == STOW_RELINKED && item->is_declared)
            (void)stow_cargoes_add_stored(cargoes, entry,
                                          has_spare(entry) ? &entry->spare : &entry->berth);
    }
    if (cargoes->count == 0) return STOW_OK;
    STOW_TRY(stow_compare_cargoes(shelf, cargoes, differs));
    for (int64_t i = 0; i < cargoes->count; i++)
        if (differs[i]) must_be_written(item_of(shelf, manifest, cargoes->items[i].entry));
    return STOW_OK;
}

/* The lists get their room first, so that adding to them cannot fail on one rank. */
static stow_status confirm_relinked(const stow_shelf *shelf, const stow_manifest *manifest) {
    stow_cargoes cargoes = {0};
    int64_t *flags = calloc((size_t)manifest->items.count + 1, sizeof *flags);
    bool has_room = flags && STOW_RESERVE(&cargoes, manifest->items.count);
    stow_status status = stow_agree(shelf->team, has_room ? STOW_OK : STOW_NO_MEMORY());
    if (status == STOW_OK) status = forget_missing_spares(shelf, manifest, flags);
    if (status == STOW_OK) verify_spares(shelf, manifest, &cargoes);
    if (status == STOW_OK) status = find_changed(shelf, manifest, &cargoes, flags);
    free(cargoes.items);
    free(flags);
    return status;
}

static void swap_copies(stow_item *item) {
    item->spare = item->entry->berth;
    if (has_spare(item->entry))
        item->berth = item->entry->spare;
    else
        must_be_written(item);
}

static stow_status assign_files(stow_manifest *manifest) {
    stow_volume file = manifest->generation.file;
    file.is_linked = true;
    for (int64_t i = 0, filled = 0; i < manifest->items.count; i++) {
        stow_item *item = &manifest->items.items[i];
        if (item->origin == STOW_RELINKED) swap_copies(item);
        if (item->origin == STOW_RELINKED || !is_linked(item)) continue;
        int64_t bytes = stow_spec_bytes(&item->spec);
        if (manifest->linked.count == 0 || filled + bytes > SHARED_FILE_BYTES) {
            file.identity++;
            filled = 0;
            STOW_TRY(STOW_APPEND(&manifest->linked, file));
        }
        item->berth.volume = file;
        filled += bytes;
    }
    return STOW_OK;
}

static stow_status list_items(stow_shelf *shelf, stow_manifest *manifest) {
    for (int64_t i = 0; i < shelf->catalog.entries.count; i++) {
        stow_entry *entry = shelf->catalog.entries.items[i];
        STOW_TRY(stow_manifest_add(manifest, entry));
        const stow_item *item = &manifest->items.items[i];
        /* So that settling, which every rank must get through, needs no memory. */
        if (item->rows && !STOW_RESERVE(&entry->attributes, entry->attributes.count + 1))
            return STOW_NO_MEMORY();
        if (!entry->is_stored) entry->stored = item->spec;
        entry->is_in_flight = true;
    }
    return mark_linked(manifest);
}

stow_status stow_commit_list_items(stow_shelf *shelf, stow_manifest *manifest) {
    for (int64_t i = 0; i < shelf->catalog.entries.count; i++)
        STOW_TRY(stow_stage_value(shelf->catalog.entries.items[i]));
    STOW_TRY(stow_agree(shelf->team, list_items(shelf, manifest)));
    bool any_relinked = false;
    for (int64_t i = 0; i < manifest->items.count; i++)
        any_relinked |= manifest->items.items[i].origin == STOW_RELINKED;
    if (any_relinked) STOW_TRY(confirm_relinked(shelf, manifest));
    return stow_agree(shelf->team, assign_files(manifest));
}
