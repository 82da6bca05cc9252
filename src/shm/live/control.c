#include "shm/live/control.h"

#include <stdlib.h>
#include <string.h>

enum { TILE_ALIGNMENT = 64 };

static int64_t data_bytes(const stow_control *control) {
    return (int64_t)(sizeof(stow_viewer_slots) + (size_t)control->ranks * sizeof(stow_rank_slot));
}

static stow_form tile_form(const stow_control *control, int rank) {
    stow_form form = control->form;
    stow_box_shape(form.ndim, &control->rows[rank].box, form.shape);
    return form;
}

static stow_status lay_out(stow_control *control, int ranks, const void *rows) {
    control->ranks = ranks;
    control->rows = malloc((size_t)ranks * sizeof *control->rows);
    control->offsets = malloc(((size_t)ranks + 1) * sizeof *control->offsets);
    if (!control->rows || !control->offsets) return STOW_NO_MEMORY();
    memcpy(control->rows, rows, (size_t)ranks * sizeof *control->rows);
    int64_t end = ranks * (int64_t)sizeof(stow_answer);
    for (int rank = 0; rank < ranks; rank++) {
        STOW_TRY(stow_check_box(control->form.ndim, control->form.shape, &control->rows[rank].box));
        stow_form form = tile_form(control, rank);
        control->offsets[rank] = stow_round_up(end, TILE_ALIGNMENT);
        end = control->offsets[rank] + (control->rows[rank].is_tile ? stow_form_bytes(&form) : 0);
        if (end > STOW_MAX_BYTES) return STOW_FAIL(STOW_ERR_ARGUMENT, "the tiles are too large");
    }
    control->offsets[ranks] = end;
    return STOW_OK;
}

stow_status stow_control_create(stow_control *control, const stow_place *place,
                                const stow_form *form, int ranks, const stow_tile_row *rows) {
    STOW_TRY(stow_form_resolve(form, &control->form));
    STOW_TRY(lay_out(control, ranks, rows));
    size_t bytes = sizeof *form + (size_t)ranks * sizeof *rows;
    char *table = malloc(bytes);
    if (!table) return STOW_NO_MEMORY();
    memcpy(mempcpy(table, &control->form, sizeof *form), rows, bytes - sizeof *form);
    stow_contents contents = {.kind = STOW_SHM_LIVE_VIEW,
                              .table = table,
                              .table_bytes = (int64_t)bytes,
                              .data_bytes = data_bytes(control),
                              .role = stow_rank_slot_role(0)};
    stow_status status = stow_segment_make(place, &contents, NULL, &control->segment);
    free(table);
    return status;
}

stow_status stow_control_parse(stow_control *control, const stow_segment *segment) {
    free(control->rows); /* of an earlier attempt */
    free(control->offsets);
    *control = (stow_control){0};
    STOW_TRY(stow_table_form(segment, -1, &control->form));
    size_t bytes = (size_t)segment->label.table_bytes - sizeof control->form;
    control->ranks = (int)(bytes / sizeof *control->rows);
    if (control->ranks == 0 || bytes % sizeof *control->rows ||
        data_bytes(control) != segment->label.data_bytes)
        return stow_table_verdict(STOW_FAIL(STOW_ERR_DAMAGED, "it has the wrong size"));
    return stow_table_verdict(
        lay_out(control, control->ranks, segment->table + sizeof control->form));
}

void stow_control_free(stow_control *control) {
    stow_segment_close(control->segment);
    free(control->rows);
    free(control->offsets);
}

stow_place stow_snapshot_place(const stow_control *control, uint64_t number) {
    stow_place place = control->segment->place;
    stow_place_number(&place, "snapshot", number);
    return place;
}

stow_view stow_snapshot_tile(const stow_control *control, const stow_segment *snapshot, int rank) {
    stow_form form = tile_form(control, rank);
    stow_view tile = stow_form_view(&form, snapshot->data + control->offsets[rank]);
    for (int a = 0; a < form.ndim; a++) tile.start[a] = control->rows[rank].box.lo[a];
    return tile;
}
