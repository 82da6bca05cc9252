/* From the arrays into a draft: each lane gathers a window, hashes it and writes it, and rank 0
 * writes the round's checksums. */
#include "core/hash.h"
#include "shelf/lanes.h"
#include "shelf/shelf.h"
#include "team/agree.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#define WINDOW_BYTES (4 * STOW_MIB)

typedef struct writing {
    const stow_shelf *shelf;
    stow_lanes lanes;
    stow_file file, parent;
    int64_t table_offset;
    char *window;
    int64_t *hashes; /* STOW_WINDOW_BLOCKS for each lane */
} writing;

/* An entry that this run never opened is copied from the parent generation. */
static stow_status carry_over(writing *w, const stow_segment *segment) {
    const stow_generation *parent = &w->shelf->catalog.generation;
    if (!w->parent.is_open) STOW_TRY(stow_shelf_open_generation(w->shelf, &w->parent));
    stow_reader reader = {&w->parent, parent->table_offset,
                          .window = &(stow_block){.pieces = &w->window}, .keeps_blocks = true};
    return stow_explain(stow_segment_read(&reader, segment),
                        "cannot carry \"%s\" forward (stow_shelf_remove() would give it up)",
                        segment->cargo->entry->name);
}

static stow_status write_window(writing *w) {
    stow_window_load load;
    stow_lane_peek(&w->lanes, w->lanes.mine, &load);
    int64_t next = (int64_t)w->lanes.mine * STOW_WINDOW_BLOCKS;
    for (const stow_segment *s = load.segments; s < load.segments + load.count; s++) {
        char *data = stow_segment_in_place(s);
        if (!data) data = w->window + s->at;
        if (!s->cargo->entry->array) STOW_TRY(carry_over(w, s));
        for (int64_t at = 0; at < s->bytes; at += STOW_BLOCK_BYTES)
            w->hashes[next++] = (int64_t)stow_hash(
                data + at, (size_t)stow_min64(STOW_BLOCK_BYTES, s->bytes - at), 0);
        int64_t offset = s->cargo->berth.offset + s->start;
        STOW_TRY(stow_file_write(&w->file, data, s->bytes, offset));
        if (s->bytes >= STOW_BLOCK_BYTES) stow_file_start_writeback(&w->file, s->bytes, offset);
    }
    return STOW_OK;
}

/* The rows of one window follow each other in the table. */
static stow_status write_checksums(const writing *w, int lane) {
    stow_window_load load;
    stow_lane_peek(&w->lanes, lane, &load);
    if (load.count == 0) return STOW_OK;
    int64_t first = load.segments->cargo->berth.first_row + load.segments->start / STOW_BLOCK_BYTES;
    int64_t count = 0;
    for (int i = 0; i < load.count; i++)
        count += stow_divide_up(load.segments[i].bytes, STOW_BLOCK_BYTES);
    stow_checksum rows[STOW_WINDOW_BLOCKS];
    const int64_t row_bytes = sizeof *rows,
                  *hashes = w->hashes + (int64_t)lane * STOW_WINDOW_BLOCKS;
    for (int64_t i = 0; i < count; i++) rows[i] = stow_checksum_row((uint64_t)hashes[i], first + i);
    return stow_file_write(&w->file, rows, count * row_bytes, w->table_offset + first * row_bytes);
}

static stow_status write_round(writing *w) {
    stow_team *team = w->shelf->team;
    stow_block window = {.pieces = &w->window};
    STOW_TRY(stow_lanes_exchange(&w->lanes, &window, false, STOW_KEEP_CACHED, STOW_OK));
    int count = w->lanes.count * STOW_WINDOW_BLOCKS;
    memset(w->hashes, 0, (size_t)count * sizeof *w->hashes);
    stow_status status = write_window(w);
    STOW_TRY(stow_team_reduce(team, w->hashes, count, MPI_BOR));
    for (int lane = 0; lane < w->lanes.count && team->rank == 0 && status == STOW_OK; lane++)
        status = write_checksums(w, lane);
    return stow_agree(team, status);
}

/* Idle lanes open the draft too, so that a directory which only some nodes see is noticed at the
 * first commit, however small. */
static stow_status prepare(writing *w, const stow_path *path) {
    w->hashes = malloc((size_t)w->lanes.count * STOW_WINDOW_BLOCKS * sizeof *w->hashes);
    if (!w->hashes) return STOW_NO_MEMORY();
    if (stow_lanes_have_work(&w->lanes) && !(w->window = stow_lanes_allocate_window(&w->lanes)))
        return STOW_NO_MEMORY();
    return w->lanes.mine < 0 ? STOW_OK : stow_shelf_open_file(w->shelf, &w->file, path, O_WRONLY);
}

stow_status stow_shelf_write_cargoes(const stow_shelf *shelf, const stow_cargoes *cargoes,
                                     const stow_path *path, int64_t table_offset) {
    writing w = {.shelf = shelf, .table_offset = table_offset};
    stow_lanes_init(&w.lanes, shelf->team, cargoes, WINDOW_BYTES);
    bool writes = shelf->team->rank == 0 || stow_lanes_have_work(&w.lanes);
    stow_status status = stow_agree(shelf->team, prepare(&w, path));
    for (; status == STOW_OK && !stow_lanes_are_done(&w.lanes); stow_lanes_advance(&w.lanes))
        status = write_round(&w);
    free(w.window);
    free(w.hashes);
    (void)stow_file_close(&w.parent, STOW_ERR_IO); /* it was only read, and that was verified */
    if (status != STOW_OK) return stow_file_close(&w.file, status);
    if (writes) status = stow_file_sync(&w.file);
    return stow_agree(shelf->team, stow_file_close(&w.file, status));
}
