#include "shm/live/bulletin.h"

#include <stdlib.h>
#include <string.h>

enum { TILE_ALIGNMENT = 64 };

static int64_t data_bytes(const stow_bulletin *bulletin) {
    return (int64_t)(sizeof(stow_desks) + (size_t)bulletin->ranks * sizeof(stow_post));
}

static stow_form tile_form(const stow_bulletin *bulletin, int rank) {
    stow_form form = bulletin->form;
    stow_box_shape(form.ndim, &bulletin->rows[rank].box, form.shape);
    return form;
}

static stow_status lay_out(stow_bulletin *bulletin, int ranks, const void *rows) {
    bulletin->ranks = ranks;
    bulletin->rows = malloc((size_t)ranks * sizeof *bulletin->rows);
    bulletin->offsets = malloc(((size_t)ranks + 1) * sizeof *bulletin->offsets);
    if (!bulletin->rows || !bulletin->offsets) return STOW_NO_MEMORY();
    memcpy(bulletin->rows, rows, (size_t)ranks * sizeof *bulletin->rows);
    int64_t end = ranks * (int64_t)sizeof(stow_answer);
    for (int rank = 0; rank < ranks; rank++) {
        STOW_TRY(
            stow_check_box(bulletin->form.ndim, bulletin->form.shape, &bulletin->rows[rank].box));
        stow_form form = tile_form(bulletin, rank);
        bulletin->offsets[rank] = stow_round_up(end, TILE_ALIGNMENT);
        end = bulletin->offsets[rank] + (bulletin->rows[rank].is_tile ? stow_form_bytes(&form) : 0);
        if (end > STOW_MAX_BYTES) return STOW_FAIL(STOW_ERR_ARGUMENT, "the tiles are too large");
    }
    bulletin->offsets[ranks] = end;
    return STOW_OK;
}

stow_status stow_bulletin_create(stow_bulletin *bulletin, const stow_place *place,
                                 const stow_form *form, int ranks, const stow_tile_row *rows) {
    STOW_TRY(stow_form_resolve(form, &bulletin->form));
    STOW_TRY(lay_out(bulletin, ranks, rows));
    size_t bytes = sizeof *form + (size_t)ranks * sizeof *rows;
    char *table = malloc(bytes);
    if (!table) return STOW_NO_MEMORY();
    memcpy(mempcpy(table, &bulletin->form, sizeof *form), rows, bytes - sizeof *form);
    stow_contents contents = {.kind = STOW_SHM_LIVE_VIEW,
                              .table = table,
                              .table_bytes = (int64_t)bytes,
                              .data_bytes = data_bytes(bulletin),
                              .role = stow_post_role(0)};
    stow_status status = stow_segment_make(place, &contents, NULL, &bulletin->segment);
    free(table);
    return status;
}

stow_status stow_bulletin_parse(stow_bulletin *bulletin, const stow_segment *segment) {
    free(bulletin->rows); /* of an earlier attempt */
    free(bulletin->offsets);
    *bulletin = (stow_bulletin){0};
    STOW_TRY(stow_table_form(segment, -1, &bulletin->form));
    size_t bytes = (size_t)segment->label.table_bytes - sizeof bulletin->form;
    bulletin->ranks = (int)(bytes / sizeof *bulletin->rows);
    if (bulletin->ranks == 0 || bytes % sizeof *bulletin->rows ||
        data_bytes(bulletin) != segment->label.data_bytes)
        return stow_table_verdict(STOW_FAIL(STOW_ERR_DAMAGED, "it has the wrong size"));
    return stow_table_verdict(
        lay_out(bulletin, bulletin->ranks, segment->table + sizeof bulletin->form));
}

void stow_bulletin_free(stow_bulletin *bulletin) {
    stow_segment_close(bulletin->segment);
    free(bulletin->rows);
    free(bulletin->offsets);
}

stow_place stow_snapshot_place(const stow_bulletin *bulletin, uint64_t number) {
    stow_place place = bulletin->segment->place;
    stow_place_number(&place, "snapshot", number);
    return place;
}

stow_view stow_snapshot_tile(const stow_bulletin *bulletin, const stow_segment *snapshot,
                             int rank) {
    stow_form form = tile_form(bulletin, rank);
    stow_view tile = stow_form_view(&form, snapshot->data + bulletin->offsets[rank]);
    for (int a = 0; a < form.ndim; a++) tile.start[a] = bulletin->rows[rank].box.lo[a];
    return tile;
}
