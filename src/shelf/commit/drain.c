/* The part of a commit that can go on in the background: no HDF5, and MPI only for shadows. */
#include "shelf/commit/commit.h"

stow_status stow_commit_drain(void *commit) {
    stow_commit *c = commit;
    stow_writer *w = &c->writer;
    STOW_TRY(stow_writer_finish(
        w, c->has_snapshot
               ? stow_snapshot_drain(&c->shelf->snapshot, &c->schedule, stow_writer_put, w)
               : STOW_OK));
    if (c->schedule.mine == 0 || !stow_schedule_has_work(&c->schedule)) return STOW_OK;
    if (!STOW_RESERVE(&w->hashes, w->hashes.count + 1)) return STOW_NO_MEMORY();
    return stow_receipt_leave(&c->receipts, w->hashes.items, w->hashes.count);
}

/* All that the aggregator has of one extent goes in together, in a few long writes. */
static stow_status enter_hashes(const stow_commit *c, int aggregator, const uint64_t *hashes,
                                stow_writer *tables) {
    for (stow_aggregator rest = c->schedule.aggregators[aggregator]; rest.remaining > 0;
         rest.extent++, rest.start = 0) {
        const stow_io_extent *extent = &c->extents.items[rest.extent];
        stow_io_segment part = {extent, rest.start,
                                stow_min64(extent->stored.bytes - rest.start, rest.remaining), 0};
        if (part.bytes > 0) STOW_TRY(stow_writer_put_hashes(tables, &part, hashes));
        hashes += stow_block_count(part.bytes);
        rest.remaining -= part.bytes;
    }
    return STOW_OK;
}

static stow_status collect_receipts(stow_commit *c, stow_writer *tables) {
    stow_receipts *receipts = &c->receipts;
    while (!stow_task_is_done(&c->draining)) stow_receipts_nap(receipts);
    if (c->draining.status != STOW_OK || receipts->news == STOW_ABANDONED)
        return STOW_FAIL(STOW_ERR_IO, "a rank failed to write");
    if (c->writer.hashes.count > 0) STOW_TRY(enter_hashes(c, 0, c->writer.hashes.items, tables));
    if (receipts->slot_bytes == 0) return STOW_OK;
    uint64_t *hashes = aligned_alloc(STOW_ALIGNED_BYTES, (size_t)receipts->slot_bytes);
    stow_status status = hashes ? STOW_OK : STOW_NO_MEMORY();
    for (int i = 1; i < c->schedule.count && status == STOW_OK; i++) {
        int64_t count = stow_aggregator_measure(&c->schedule, i).blocks;
        if (count > 0) status = stow_receipt_await(receipts, i, hashes, count);
        if (status == STOW_OK) status = enter_hashes(c, i, hashes, tables);
    }
    free(hashes);
    if (status == STOW_OK) stow_receipts_delete(receipts);
    return status;
}

/* Every file is synced here, for one may hold nothing but metadata. */
static stow_status complete_files(stow_commit *c) {
    const stow_io *io = &c->shelf->io;
    stow_writer tables = {.reader.io = io};
    stow_status status = collect_receipts(c, &tables);
    for (int64_t i = 0; i <= c->linked.count && status == STOW_OK; i++) {
        status = stow_writer_open(&tables, stow_commit_file(c, i));
        tables.is_dirty = status == STOW_OK;
    }
    STOW_TRY(stow_writer_finish(&tables, status));
    if (c->linked.count == 0) return STOW_OK;
    STOW_TRY(stow_directory_sync(&io->directory, STOW_LINKED_NAME));
    return stow_directory_sync(&io->directory, ".");
}

/* Once it is published, nothing can fail the commit. */
stow_status stow_commit_publish(void *commit) {
    stow_commit *c = commit;
    const stow_directory *directory = &c->shelf->io.directory;
    STOW_TRY(complete_files(c));
    STOW_TRY(stow_publish(directory, &c->draft));
    c->published = stow_seconds();
    if (c->sweeps) stow_delete_drafts(directory, stow_commit_number(c));
    stow_point_at_latest(directory, stow_commit_number(c));
    stow_pruning_release(c->pruning);
    if (c->sweeps) stow_sweep_directory(directory);
    return STOW_OK;
}
