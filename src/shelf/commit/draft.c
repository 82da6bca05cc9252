/* Creating the files of a generation that is not yet published, and taking them away again. */
#include "shelf/commit/commit.h"
#include "shelf/format/format.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static stow_status lay_out_file(stow_commit *c, const stow_file_id *id) {
    stow_shelf *shelf = c->shelf;
    stow_file file;
    STOW_TRY(stow_member_open(&shelf->io.directory, stow_draft_name(id).text,
                              O_RDWR | O_CREAT | O_EXCL, &file));
    c->draft.exists = true;
    stow_status status = stow_format_write(&file, &c->catalog, id, shelf->io.options.stripe_bytes,
                                           id->is_linked ? NULL : &shelf->template);
    if (status == STOW_OK && stow_commit_is_large(c)) stow_file_preallocate(&file);
    for (int64_t i = 0; i < shelf->entries.count && status == STOW_OK && !id->is_linked; i++)
        if (c->origins[i] == STOW_FROM_SOURCE)
            status = stow_explain(stow_source_write(shelf->entries.items[i]->source, &shelf->io,
                                                    c->catalog.datasets.items[i], &file),
                                  "\"%s\"", shelf->entries.items[i]->name);
    /* Another host may write to the rest of a page that this one has written to. */
    if (status == STOW_OK &&
        (shelf->io.team->nodes.count > 1 || (c->has_sources && !id->is_linked)))
        status = stow_file_sync(&file);
    return stow_file_close(&file, status);
}

static stow_status lay_out(stow_commit *c) {
    const stow_directory *directory = &c->shelf->io.directory;
    if (c->linked.count > 0 && mkdirat(directory->descriptor, STOW_LINKED_NAME, 0777) != 0 &&
        errno != EEXIST)
        return stow_io_error("create the directory",
                             stow_member_path(directory, STOW_LINKED_NAME).text);
    for (int64_t i = 0; i <= c->linked.count; i++)
        STOW_TRY(lay_out_file(c, stow_commit_file(c, i)));
    return STOW_OK;
}

/* Collective; first agrees on `status`. */
static stow_status share_layout(const stow_team *team, stow_catalog *catalog, stow_status status) {
    if (team->size == 1) return status;
    STOW_LIST(stow_location) locations = {0};
    STOW_FOR_EACH(dataset, catalog->datasets)
        if (team->rank == 0 && status == STOW_OK)
            status = STOW_APPEND(&locations, (*dataset)->copies[0]);
    status = STOW_SHARE_LIST(team, &locations, status);
    for (int64_t i = 0; i < locations.count && status == STOW_OK; i++)
        catalog->datasets.items[i]->copies[0] = locations.items[i];
    free(locations.items);
    STOW_TRY(status);
    return stow_team_broadcast(team, &catalog->generation, sizeof catalog->generation, 0);
}

static stow_status list_extents(stow_commit *c) {
    for (int64_t i = 0; i < c->catalog.datasets.count; i++) {
        const stow_entry *entry = c->shelf->entries.items[i];
        const stow_dataset *dataset = c->catalog.datasets.items[i];
        if (c->origins[i] != STOW_FROM_MEMORY && c->origins[i] != STOW_FROM_SHELF) continue;
        stow_io_extent extent = {stow_stored_of(entry->binding.array ? dataset : entry->stored),
                                 dataset->copies[0], entry->binding.array, i};
        STOW_TRY(STOW_APPEND(&c->extents, extent));
    }
    return STOW_OK;
}

/* Idle aggregators open the draft too, so that a directory which only some nodes see is noticed at
 * the first commit, however small. */
static stow_status prepare_aggregator(stow_commit *c, int64_t buffer_bytes) {
    const stow_io *io = &c->shelf->io;
    c->extents.count = 0;
    STOW_TRY(list_extents(c));
    stow_schedule_init(&c->schedule, io, &c->extents, buffer_bytes);
    STOW_TRY(stow_receipts_begin(&c->receipts, io, &c->schedule,
                                 stow_unique_name(STOW_DRAFT_PREFIX, &c->draft.id, ".receipts"),
                                 true));
    c->writer = (stow_writer){.reader.io = io};
    if (c->schedule.mine < 0) return STOW_OK;
    STOW_TRY(stow_writer_open(&c->writer, &c->draft.id));
    return stow_schedule_has_work(&c->schedule) ? STOW_OK : stow_writer_finish(&c->writer, STOW_OK);
}

stow_status stow_draft_create(stow_commit *c, int64_t buffer_bytes) {
    const stow_team *team = c->shelf->io.team;
    stow_reserve_standard_descriptors();
    STOW_TRY(share_layout(team, &c->catalog, team->rank == 0 ? lay_out(c) : STOW_OK));
    return stow_agree(team, prepare_aggregator(c, buffer_bytes));
}

/* If a failed publication could not be undone, its generation needs the linked files. */
void stow_draft_discard(stow_commit *c) {
    const stow_directory *directory = &c->shelf->io.directory;
    stow_receipts_end(&c->receipts);
    if (c->shelf->io.team->rank != 0) return;
    const bool is_unpublished =
        c->draft.exists || stow_member_is_absent(directory, stow_file_name(&c->draft.id).text);
    for (int64_t i = 0; i <= c->linked.count * is_unpublished; i++)
        unlinkat(directory->descriptor, stow_draft_name(stow_commit_file(c, i)).text, 0);
    c->draft.exists = false;
}
