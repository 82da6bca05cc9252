/* The part of a commit that can go on in the background: no MPI and no HDF5. */
#include "shelf/commit/commit.h"
#include "shelf/storage/publish.h"

static stow_status write_snapshot(stow_commit *c) {
    stow_lane rest = c->lanes.lanes[c->lanes.mine];
    int64_t first = 0;
    for (stow_window_load load; stow_lane_next(&c->lanes, &rest, &load); first += load.bytes)
        for (const stow_portion *s = load.portions; s < load.portions + load.count; s++)
            STOW_TRY(stow_writer_put(
                &c->writer, s,
                s->cargo->is_carried ? NULL : c->shelf->snapshot.memory + first + s->at));
    return STOW_OK;
}

stow_status stow_commit_write(void *commit) {
    stow_commit *c = commit;
    STOW_TRY(stow_writer_finish(&c->writer, c->has_snapshot ? write_snapshot(c) : STOW_OK));
    return c->lanes.mine == 0 ? STOW_OK : stow_receipt_leave(c);
}

/* Every volume is synced here, for one may hold nothing but metadata. */
static stow_status complete_volumes(stow_commit *c) {
    stow_writer tables = {.reader.shelf = c->shelf};
    stow_status status = stow_receipts_collect(c, &tables);
    for (int64_t i = 0; i <= c->manifest.linked.count && status == STOW_OK; i++) {
        status = stow_writer_open(&tables, stow_manifest_volume(&c->manifest, i));
        tables.is_dirty = status == STOW_OK;
    }
    STOW_TRY(stow_writer_finish(&tables, status));
    if (c->manifest.linked.count == 0) return STOW_OK;
    STOW_TRY(stow_sync_directory(stow_member_path(&c->shelf->directory, STOW_LINKED_NAME).text));
    return stow_sync_directory(c->shelf->directory.text);
}

/* Once it is published, nothing can fail the commit. */
stow_status stow_commit_publish(void *commit) {
    stow_commit *c = commit;
    const stow_path *directory = &c->shelf->directory;
    STOW_TRY(complete_volumes(c));
    STOW_TRY(stow_publish(directory, &c->manifest.generation.file, c->is_pinned, &c->has_draft));
    c->published = stow_seconds();
    stow_delete_drafts(directory, stow_commit_number(c));
    stow_point_at_latest(directory, stow_commit_number(c));
    (void)stow_clear(directory, &c->clearance);
    return STOW_OK;
}
