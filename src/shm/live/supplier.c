#include "shm/live/supplier.h"

#include "core/os/pages.h"
#include "shm/segment/locks.h"
#include "shm/segment/reclaim.h"

static void mark_present(stow_supplier *s) {
    s->rank_slot = stow_control_rank_slot(&s->control, s->rank);
    s->rank_slot->presence_word = STOW_PRESENT;
}

stow_status stow_supplier_create(stow_supplier *s, const stow_place *place, const stow_form *form,
                                 int ranks, const stow_tile_row *rows) {
    STOW_TRY(stow_control_create(&s->control, place, form, ranks, rows));
    mark_present(s);
    return stow_segment_ready(s->control.segment);
}

static stow_status take_rank_slot(void *supplier, const stow_segment *segment, int descriptor) {
    stow_supplier *s = supplier;
    bool taken = false;
    STOW_TRY(stow_control_parse(&s->control, segment));
    if (s->rank < s->control.ranks)
        STOW_TRY(stow_byte_take(descriptor, stow_rank_slot_role(s->rank), STOW_ALONE, &taken));
    return taken ? STOW_OK : STOW_FAIL(STOW_ERR_CONFLICT, "it is another job's");
}

stow_status stow_supplier_join(stow_supplier *s, const stow_place *place, int rank) {
    stow_entrance entrance = {
        .kind = STOW_SHM_LIVE_VIEW, .take_role = take_rank_slot, .context = s};
    s->rank = rank;
    STOW_TRY(stow_segment_join(place, &entrance, NULL, &s->control.segment));
    mark_present(s);
    return STOW_OK;
}

static stow_status fill(const stow_supplier *s, const stow_segment *snapshot, int64_t step) {
    if (s->control.rows[s->rank].is_tile) {
        stow_view tile = stow_snapshot_tile(&s->control, snapshot, s->rank);
        /* The pages exist. This maps them all in one call, rather than fault by fault. */
        stow_pages_populate(tile.data, stow_view_count(&tile) * tile.itemsize, false);
        STOW_TRY(s->read_cells(s->source, &tile));
    }
    stow_answer *answer = (stow_answer *)snapshot->data + s->rank;
    answer->step = step;
    answer->offer = s->offers;
    return STOW_OK;
}

static void serve(const stow_supplier *s, int viewer_slot, int64_t step) {
    uint64_t number = stow_control_viewer_slots(&s->control)->snapshots[viewer_slot];
    stow_place place = stow_snapshot_place(&s->control, number);
    stow_entrance entrance = {.kind = STOW_SHM_SNAPSHOT, .is_guest = true};
    stow_segment *snapshot = NULL;
    bool is_usable = stow_segment_join(&place, &entrance, NULL, &snapshot) == STOW_OK &&
                     snapshot->label.data_bytes == s->control.offsets[s->control.ranks] &&
                     fill(s, snapshot, step) == STOW_OK;
    if (!snapshot) stow_reclaim_quietly(&place);
    s->rank_slot->unreachable[viewer_slot] = is_usable ? 0 : number;
    stow_segment_close(snapshot);
}

void stow_supplier_offer(stow_supplier *s, int64_t step) {
    const stow_viewer_slots *viewer_slots = stow_control_viewer_slots(&s->control);
    s->offers++;
    for (int viewer_slot = 0; viewer_slot < STOW_MAX_VIEWERS; viewer_slot++)
        if (atomic_load_explicit(&viewer_slots->wanted[viewer_slot], memory_order_acquire) ==
            s->offers)
            serve(s, viewer_slot, step);
    atomic_store_explicit(&s->rank_slot->offers, s->offers, memory_order_release);
}

/* Killed viewers leave their snapshots. */
void stow_supplier_close(stow_supplier *s) {
    if (s->rank_slot && stow_segment_is_ours(s->control.segment)) {
        s->rank_slot->presence_word = STOW_GONE;
        for (int viewer_slot = 0; viewer_slot < STOW_MAX_VIEWERS && s->rank == 0; viewer_slot++) {
            stow_place place = stow_snapshot_place(
                &s->control, stow_control_viewer_slots(&s->control)->snapshots[viewer_slot]);
            stow_reclaim_quietly(&place);
        }
    }
    stow_control_free(&s->control);
}
