#include "device/table.h"

#include <stdlib.h>
#include <string.h>

/* Each new row is compared with all the others of its launch. */
enum { MOST_LAUNCH_ROWS = 256, MOST_TABLE_GROUPS = 1 << 30 };

typedef struct buffer {
    stow_tile_place tile;
    void *native;
} buffer;

typedef struct launch {
    int64_t start, count, groups;
    int buffer_count;
    buffer buffers[STOW_TABLE_BUFFERS];
} launch;

struct stow_table {
    stow_kernel kernel;
    STOW_LIST(launch) launches;
    stow_scratch *walks;
};

typedef struct draft_row {
    const stow_table_row *row;
    stow_loops loops;
    bool is_paired;
} draft_row;

typedef struct draft {
    stow_device *device;
    stow_table *table;
    launch open; /* the one that is being filled, with these rows */
    draft_row rows[MOST_LAUNCH_ROWS];
    STOW_LIST(char) bytes;
} draft;

stow_device_view stow_table_view(stow_device *device, const stow_table_row *row,
                                 const stow_table_side *side) {
    stow_device_view view = {.device = device, .buffer = side->buffer, .offset = side->offset};
    if (side->tile.tiles) {
        const stow_device_view *tile = &stow_tile_at(side->tile)->cells->view;
        view.buffer = tile->buffer;
        view.offset += tile->offset;
    }
    view.cells = (stow_view){.dtype = row->added_as, .ndim = row->ndim, .itemsize = row->itemsize};
    memcpy(view.cells.shape, row->shape, sizeof row->shape);
    memcpy(view.cells.strides, side->strides, sizeof side->strides);
    return view;
}

/* A swap brings another tile, of which only the alignment is known. So the walk counts from the
 * tile's first cell, and the launch says where that lies. */
static stow_device_view relative_view(const draft *d, const stow_table_row *row,
                                      const stow_table_side *side, int64_t *misfit) {
    stow_device_view view = stow_table_view(d->device, row, side);
    if (side->tile.tiles) *misfit |= (*side->tile.tiles)->alignment;
    view.buffer = NULL;
    view.offset = side->offset;
    return view;
}

static stow_loops loops_of(const draft *d, const stow_table_row *row) {
    int64_t misfit = 0;
    const stow_device_view to = relative_view(d, row, &row->to, &misfit);
    if (row->value) return stow_loops_to_fill(&to, row->value, misfit);
    const stow_device_view from = relative_view(d, row, &row->from, &misfit);
    return row->added_as ? stow_loops_over_numbers(&to, &from, STOW_ADD_NUMBERS, true)
                         : stow_loops_to_copy(&to, &from, misfit);
}

static bool is_same_buffer(const buffer *b, const stow_table_side *side) {
    return b->tile.tiles == side->tile.tiles && b->tile.position == side->tile.position &&
           b->native == side->buffer;
}

/* False if the launch has no room for another. */
static bool number_buffer(launch *l, const stow_table_side *side, uint32_t *number) {
    int i = 0;
    while (i < l->buffer_count && !is_same_buffer(&l->buffers[i], side)) i++;
    if (i == STOW_TABLE_BUFFERS) return false;
    if (i == l->buffer_count) l->buffers[l->buffer_count++] = (buffer){side->tile, side->buffer};
    *number = (uint32_t)i;
    return true;
}

/* The rows of one launch run in no order, so those that add to one cell go in different ones. */
static bool adds_to_same_cells(const draft *d, const stow_table_row *row, uint32_t to_buffer) {
    for (const draft_row *r = d->rows; r < d->rows + d->open.count && row->added_as; r++)
        if (r->loops.walk.to_buffer == to_buffer &&
            stow_box_intersect(row->ndim, &r->row->written, &row->written, NULL))
            return true;
    return false;
}

static bool join_launch(draft *d, const stow_table_row *row, stow_loops loops) {
    stow_walk *w = &loops.walk;
    if (d->open.count == MOST_LAUNCH_ROWS || !number_buffer(&d->open, &row->to, &w->to_buffer) ||
        (!row->value && !number_buffer(&d->open, &row->from, &w->from_buffer)) ||
        adds_to_same_cells(d, row, w->to_buffer))
        return false;
    for (draft_row *r = d->rows; r < d->rows + d->open.count; r++) {
        if (r->is_paired || r->loops.walk.to_buffer != w->to_buffer ||
            r->loops.walk.from_buffer != w->from_buffer)
            continue;
        if ((r->is_paired = stow_loops_pair(&r->loops, &loops))) return true;
    }
    d->rows[d->open.count++] = (draft_row){row, loops, false};
    return true;
}

static bool is_strided(const draft_row *r) {
    return r->loops.loops[0].to != r->loops.walk.type.bytes;
}

/* Strided rows are the slowest, so they go first and the others fill the gaps at the end. */
static void order_rows(draft *d) {
    for (int64_t i = 0, front = 0; i < d->open.count; i++) {
        if (!is_strided(&d->rows[i])) continue;
        const draft_row row = d->rows[i];
        d->rows[i] = d->rows[front];
        d->rows[front++] = row;
    }
}

/* Writes its walks, and then the first group of each. */
static stow_status close_launch(draft *d) {
    launch *l = &d->open;
    order_rows(d);
    l->start = d->bytes.count;
    const int64_t bytes = l->count * (int64_t)(sizeof(stow_walk) + sizeof(int64_t));
    if (!STOW_RESERVE(&d->bytes, l->start + bytes)) return STOW_NO_MEMORY();
    stow_walk *walks = memset(d->bytes.items + l->start, 0, (size_t)bytes);
    uint32_t *first_groups = (uint32_t *)(walks + l->count);
    d->bytes.count += bytes;
    for (int64_t i = 0; i < l->count; i++) {
        STOW_TRY(stow_walk_of(d->device, d->rows[i].loops, &walks[i]));
        first_groups[i] = (uint32_t)l->groups;
        l->groups += walks[i].patches;
    }
    if (l->groups > MOST_TABLE_GROUPS)
        return STOW_FAIL(STOW_ERR_UNSUPPORTED, "the ghosts are too many for a kernel");
    STOW_TRY(STOW_APPEND(&d->table->launches, *l));
    *l = (launch){0};
    return STOW_OK;
}

static stow_status fill_table(draft *d, const stow_table_row *rows, int64_t count) {
    STOW_TRY(stow_kernel_load(d->device, d->table->kernel));
    for (const stow_table_row *row = rows; row < rows + count; row++) {
        const stow_loops loops = loops_of(d, row);
        while (!join_launch(d, row, loops)) STOW_TRY(close_launch(d));
    }
    STOW_TRY(close_launch(d));
    stow_queue *queue = NULL;
    STOW_TRY(stow_copy_queue(d->device, STOW_UPLOAD, &queue));
    STOW_TRY(stow_scratch_take(queue, d->bytes.count, &d->table->walks));
    return stow_queue_drain(queue, stow_copy_run(queue, d->table->walks->native, 0, d->bytes.items,
                                                 d->bytes.count, STOW_UPLOAD));
}

stow_status stow_table_create(stow_device *device, const stow_table_row *rows, int64_t count,
                              stow_table **out) {
    *out = NULL;
    if (count == 0) return STOW_OK;
    draft *d = (*out = calloc(1, sizeof **out)) ? calloc(1, sizeof *d) : NULL;
    if (!d) return STOW_NO_MEMORY();
    (*out)->kernel = rows->added_as ? STOW_ADD_TABLE_KERNEL : STOW_MOVE_TABLE_KERNEL;
    d->device = device;
    d->table = *out;
    stow_status status = fill_table(d, rows, count);
    free(d->bytes.items);
    free(d);
    return status;
}

stow_status stow_table_enqueue(const stow_table *table, const stow_queue *queue) {
    for (int64_t i = 0; table && i < table->launches.count; i++) {
        const launch *l = &table->launches.items[i];
        stow_table_launch arguments = {l->start, l->count, {0}};
        void *buffers[1 + STOW_TABLE_BUFFERS] = {table->walks->native};
        for (int b = 0; b < l->buffer_count; b++) {
            const stow_tile_place place = l->buffers[b].tile;
            const stow_device_view *tile = place.tiles ? &stow_tile_at(place)->cells->view : NULL;
            buffers[1 + b] = tile ? tile->buffer : l->buffers[b].native;
            arguments.offsets[b] = tile ? tile->offset : 0;
        }
        const stow_launch what = {l->groups, &arguments, sizeof arguments, buffers,
                                  1 + STOW_TABLE_BUFFERS};
        STOW_TRY(stow_kernel_launch(queue, table->kernel, &what));
    }
    return STOW_OK;
}

void stow_table_destroy(stow_table *table) {
    if (!table) return;
    stow_scratch_give_back(table->walks, NULL);
    free(table->launches.items);
    free(table);
}
