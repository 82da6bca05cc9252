/* Creating the files of a generation that is not yet published, and taking them away again. */
#include "shelf/commit/commit.h"
#include "shelf/import/pour.h"
#include "shelf/storage/publish.h"
#include "team/agree.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static stow_status lay_out_volume(stow_commit *c, stow_volume *volume) {
    const stow_shelf *shelf = c->shelf;
    stow_file file;
    STOW_TRY(stow_file_open(&file, stow_draft_path(&shelf->directory, volume).text,
                            O_RDWR | O_CREAT | O_EXCL));
    c->has_draft = true;
    stow_status status = stow_format_write(&file, &c->manifest, volume,
                                           volume->is_linked ? NULL : &c->shelf->template);
    /* Another host may write to the rest of a page that this one has written to. */
    bool must_sync = shelf->team->nodes.count > 1;
    for (int64_t i = 0; i < c->manifest.items.count && status == STOW_OK && !volume->is_linked; i++)
        if (c->manifest.items.items[i].origin == STOW_FROM_FEED) {
            status = stow_pour(shelf, &c->manifest.items.items[i], &file);
            must_sync = true;
        }
    if (status == STOW_OK && must_sync) status = stow_file_sync(&file);
    return stow_file_close(&file, status);
}

static stow_status lay_out(stow_commit *c) {
    const stow_path *directory = &c->shelf->directory;
    STOW_TRY(stow_check_unclaimed(directory, stow_commit_number(c)));
    if (!c->shelf->has_cleared) stow_clear_leftovers(directory);
    c->shelf->has_cleared = true;
    stow_path linked = stow_member_path(directory, STOW_LINKED_NAME);
    if (c->manifest.linked.count > 0 && mkdir(linked.text, 0777) != 0 && errno != EEXIST)
        return stow_io_error("create the directory", linked.text);
    for (int64_t i = 0; i <= c->manifest.linked.count; i++)
        STOW_TRY(lay_out_volume(c, stow_manifest_volume(&c->manifest, i)));
    return STOW_OK;
}

/* Collective; first agrees on `status`. */
static stow_status share_layout(const stow_team *team, stow_manifest *manifest,
                                stow_status status) {
    int64_t count = manifest->items.count;
    stow_berth *berths = calloc((size_t)count + 1, sizeof *berths);
    status = stow_agree(team, berths ? status : STOW_NO_MEMORY());
    if (status == STOW_OK)
        status = stow_team_broadcast(team, &manifest->generation, sizeof manifest->generation, 0);
    for (int64_t i = 0; i < count && status == STOW_OK; i++)
        berths[i] = manifest->items.items[i].berth;
    if (status == STOW_OK)
        status = stow_team_broadcast(team, berths, count * (int64_t)sizeof *berths, 0);
    for (int64_t i = 0; i < count && status == STOW_OK; i++)
        manifest->items.items[i].berth = berths[i];
    free(berths);
    return status;
}

static stow_status list_cargoes(stow_commit *c) {
    for (int64_t i = 0; i < c->manifest.items.count; i++) {
        const stow_item *item = &c->manifest.items.items[i];
        stow_cargo cargo = {item->entry, stow_spec_bytes(&item->spec), item->berth,
                            item->origin == STOW_FROM_SHELF};
        if (item->origin == STOW_FROM_MEMORY || cargo.is_carried)
            STOW_TRY(STOW_APPEND(&c->cargoes, cargo));
    }
    return STOW_OK;
}

/* Idle lanes open the draft too, so that a directory which only some nodes see is noticed at the
 * first commit, however small. */
static stow_status prepare_lane(stow_commit *c, int64_t window_bytes) {
    STOW_TRY(list_cargoes(c));
    stow_lanes_init(&c->lanes, c->shelf->team, &c->shelf->options, &c->cargoes, window_bytes);
    c->receipt_bytes = stow_receipt_bytes(&c->lanes);
    if (c->lanes.mine == 0) STOW_TRY(stow_receipts_create(c));
    c->writer = (stow_writer){.reader.shelf = c->shelf, .writes_table = c->lanes.mine == 0};
    if (c->lanes.mine < 0) return STOW_OK;
    STOW_TRY(stow_writer_open(&c->writer, &c->manifest.generation.file));
    return stow_lanes_have_work(&c->lanes) ? STOW_OK : stow_writer_finish(&c->writer, STOW_OK);
}

stow_status stow_draft_create(stow_commit *c, int64_t window_bytes) {
    const stow_team *team = c->shelf->team;
    STOW_TRY(share_layout(team, &c->manifest, team->rank == 0 ? lay_out(c) : STOW_OK));
    return stow_agree(team, prepare_lane(c, window_bytes));
}

/* If a failed publication could not be undone, its generation needs the linked files. */
void stow_draft_discard(stow_commit *c) {
    const stow_path *directory = &c->shelf->directory;
    const stow_volume *own = &c->manifest.generation.file;
    stow_path final = stow_volume_path(directory, own);
    unlink(stow_draft_path(directory, own).text);
    unlink(stow_receipts_path(directory, own).text);
    bool is_unpublished = c->has_draft || stow_is_absent(&final);
    for (int64_t i = 0; i < c->manifest.linked.count && is_unpublished; i++)
        unlink(stow_volume_path(directory, &c->manifest.linked.items[i]).text);
}
