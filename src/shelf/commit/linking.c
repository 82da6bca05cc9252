/* Which datasets go in linked files, and which of those need no writing.
 *
 * A linked dataset has a copy that the current generation links and, after its second commit, a
 * spare. Each commit swaps them, so that no two generations in a row show other programs the same
 * bytes. */
#include "shelf/commit/commit.h"

/* Small carried datasets are copied, which costs less than a file, until they add up to this. */
#define MOST_COPIED_BYTES STOW_MIB

/* Datasets share a linked file up to this size. It bounds what one of them can keep alive. */
#define SHARED_FILE_BYTES (16 * STOW_MIB)

#define BUFFER_BYTES (4 * STOW_MIB)

/* For each entry, a bit for each of its stored copies that is fit to be linked again. */
enum { FIRST = 1, SPARE = 2 };

static const stow_entry *entry_at(const stow_commit *c, int64_t i) {
    return c->shelf->entries.items[i];
}

static bool links_small_ones(const stow_commit *c) {
    int64_t total = 0;
    for (int64_t i = 0; i < c->catalog.datasets.count; i++) {
        int64_t bytes = stow_dataset_bytes(c->catalog.datasets.items[i]);
        if (c->origins[i] == STOW_FROM_SHELF && bytes < STOW_ALIGNED_BYTES) total += bytes;
    }
    return total > MOST_COPIED_BYTES;
}

/* Marks those to be linked and, as relinked, those that a linked file may hold already. Gives the
 * bytes of these, or -1 if there are none. */
static int64_t mark_linked(stow_commit *c) {
    const bool small_ones_too = links_small_ones(c);
    int64_t relinked = -1;
    for (int64_t i = 0; i < c->catalog.datasets.count; i++) {
        stow_dataset *dataset = c->catalog.datasets.items[i];
        const stow_dataset *stored = entry_at(c, i)->stored;
        const bool was_linked = stored && stow_dataset_is_linked(stored);
        const bool is_worth_it = was_linked || stow_dataset_bytes(dataset) >= STOW_ALIGNED_BYTES ||
                                 (small_ones_too && dataset->description->spec.ndim > 0);
        if (c->origins[i] == STOW_FROM_SHELF ? !is_worth_it : !entry_at(c, i)->binding.is_steady)
            continue;
        dataset->copies[0].file.is_linked = true;
        if (!was_linked || dataset->description->fingerprint != stored->description->fingerprint)
            continue;
        c->origins[i] = STOW_RELINKED;
        relinked = stow_max64(relinked, 0) + stow_dataset_bytes(dataset);
    }
    return relinked;
}

static stow_status list_spares(const stow_commit *c, stow_verification *v) {
    for (int64_t i = 0; i < c->catalog.datasets.count; i++) {
        const stow_dataset *stored = entry_at(c, i)->stored;
        if (c->origins[i] == STOW_RELINKED && stored->copies[1].file_bytes)
            STOW_TRY(stow_verification_add_copy(v, stored, 1, v->inventory->clock));
    }
    return STOW_OK;
}

/* On rank 0. A purge, say, may have taken a file since the last commit. */
static stow_status find_fit_copies(const stow_commit *c, int64_t *fit) {
    stow_inventory *inventory = &c->shelf->inventory;
    stow_file_ids present = {0};
    stow_status status = stow_list_linked(&c->shelf->io.directory, &present);
    for (int64_t i = 0; i < 2 * c->catalog.datasets.count && status == STOW_OK; i++) {
        if (c->origins[i / 2] != STOW_RELINKED) continue;
        const stow_dataset *stored = entry_at(c, i / 2)->stored;
        const stow_location *copy = &stored->copies[i % 2];
        if (!copy->file.is_linked) continue;
        if (!STOW_SEARCH(&present, &copy->file, stow_compare_file_ids))
            stow_inventory_find(inventory, stored->name, &copy->file, STOW_DAMAGED);
        else if (copy->file_bytes &&
                 stow_inventory_finding(inventory, stored->name, &copy->file).verdict !=
                     STOW_DAMAGED)
            fit[i / 2] |= i % 2 ? SPARE : FIRST;
    }
    free(present.items);
    return status;
}

typedef struct comparison {
    stow_reader reader;
    int64_t *fit;
} comparison;

/* Checksums that cannot be read or trusted only mean that the array is written again. */
static stow_status compare_segment(void *context, const stow_io_segment *s, const char *data) {
    comparison *c = context;
    const stow_location *location = s->extent->stored.copies;
    int64_t *fit = &c->fit[s->extent->index];
    stow_checksum checksums[STOW_BUFFER_BLOCKS];
    const int64_t first = s->start / STOW_BLOCK_BYTES, count = stow_block_count(s->bytes);
    if (*fit && stow_reader_checksums(&c->reader, location, first, count, checksums) != STOW_OK)
        *fit = 0;
    for (int64_t i = 0; i < count && *fit; i++)
        if (!stow_checksum_is_intact(checksums[i], location, first + i) ||
            stow_hash(data + i * STOW_BLOCK_BYTES, (size_t)stow_block_bytes(s->bytes, i), 0) !=
                checksums[i].of_block)
            *fit = 0;
    return STOW_OK;
}

/* Collective. No copy of a steady array that has changed is fit. `extents` has room. */
static stow_status compare_arrays(const stow_commit *c, stow_extents *extents, int64_t *fit) {
    const stow_io *io = &c->shelf->io;
    for (int64_t i = 0; i < c->catalog.datasets.count; i++) {
        const stow_entry *entry = entry_at(c, i);
        if (!fit[i] || !entry->binding.array) continue;
        const stow_stored stored = {entry->name,
                                    stow_dataset_bytes(entry->stored),
                                    {entry->stored->copies[fit[i] >= SPARE]}};
        extents->items[extents->count++] =
            (stow_io_extent){stored, .array = entry->binding.array, .index = i};
    }
    if (extents->count == 0) return STOW_OK;
    stow_schedule schedule;
    stow_schedule_init(&schedule, io, extents, BUFFER_BYTES);
    comparison compared = {{.io = io}, fit};
    stow_status status = stow_schedule_gather(&schedule, compare_segment, NULL, &compared);
    stow_reader_close(&compared.reader);
    STOW_TRY(status);
    return stow_team_reduce(io->team, fit, (int)c->catalog.datasets.count, MPI_MIN);
}

/* Collective. */
static bool has_room_for_spares(const stow_commit *c, const int64_t *fit) {
    int64_t bytes = 0, spares = 0;
    for (int64_t i = 0; i < c->catalog.datasets.count; i++) {
        if (fit[i] != (FIRST | SPARE)) bytes += stow_dataset_bytes(c->catalog.datasets.items[i]);
        spares += fit[i] == FIRST || fit[i] == SPARE;
    }
    return spares > 0 && !c->shelf->forgoes_spares &&
           bytes + bytes / 64 < stow_io_room(&c->shelf->io);
}

/* With one fit copy, that becomes the spare of a new one, or is linked again for want of room. */
static void swap_copies(stow_commit *c, int64_t i, int64_t fit) {
    const stow_entry *entry = entry_at(c, i);
    stow_location *copies = c->catalog.datasets.items[i]->copies;
    if ((fit == FIRST || fit == SPARE) && !c->writes_spares) {
        copies[0] = entry->stored->copies[fit == SPARE];
        return;
    }
    if (fit) copies[1] = entry->stored->copies[fit == SPARE];
    if (fit == (FIRST | SPARE))
        copies[0] = entry->stored->copies[1];
    else
        c->origins[i] = entry->binding.array ? STOW_FROM_MEMORY : STOW_FROM_SHELF;
}

/* Spares that are small are read now. The pruning reads the others back in their turn. */
static stow_status confirm_relinked(stow_commit *c, int64_t bytes) {
    const stow_io *io = &c->shelf->io;
    const bool is_first = io->team->rank == 0;
    stow_verification spares = {.inventory = &c->shelf->inventory};
    if (stow_io_rereads(io, 0, bytes))
        (void)stow_verify_now(&spares, is_first ? list_spares(c, &spares) : STOW_OK);
    stow_extents extents = {0};
    int64_t *fit = calloc((size_t)c->catalog.datasets.count, sizeof *fit);
    stow_status status =
        fit && STOW_RESERVE(&extents, c->catalog.datasets.count) ? STOW_OK : STOW_NO_MEMORY();
    status = stow_agree(io->team, status == STOW_OK && is_first ? find_fit_copies(c, fit) : status);
    if (status == STOW_OK)
        status = stow_team_broadcast(io->team, fit, 8 * c->catalog.datasets.count, 0);
    if (status == STOW_OK) status = compare_arrays(c, &extents, fit);
    c->writes_spares = status == STOW_OK && has_room_for_spares(c, fit);
    for (int64_t i = 0; i < c->catalog.datasets.count && status == STOW_OK; i++)
        if (c->origins[i] == STOW_RELINKED) swap_copies(c, i, fit[i]);
    free(extents.items);
    free(fit);
    return status;
}

static stow_status assign_files(stow_commit *c) {
    stow_file_id file = c->catalog.generation.id;
    file.is_linked = true;
    for (int64_t i = 0, filled = 0; i < c->catalog.datasets.count; i++) {
        stow_dataset *dataset = c->catalog.datasets.items[i];
        if (c->origins[i] == STOW_RELINKED || !stow_dataset_is_linked(dataset)) continue;
        if (c->linked.count == 0 || filled + stow_dataset_bytes(dataset) > SHARED_FILE_BYTES) {
            file.identity++;
            filled = 0;
            STOW_TRY(STOW_APPEND(&c->linked, file));
        }
        dataset->copies[0].file = file;
        filled += stow_dataset_bytes(dataset);
    }
    return STOW_OK;
}

stow_status stow_commit_link(stow_commit *c) {
    const int64_t relinked = mark_linked(c);
    if (relinked >= 0) STOW_TRY(confirm_relinked(c, relinked));
    return stow_agree(c->shelf->io.team, assign_files(c));
}
