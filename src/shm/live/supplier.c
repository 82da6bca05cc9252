#include "shm/live/supplier.h"

#include "core/os/pages.h"
#include "shm/segment/locks.h"
#include "shm/segment/reclaim.h"

static void take_seat(stow_supplier *s) {
    s->post = stow_bulletin_post(&s->bulletin, s->rank);
    s->post->seat = STOW_PRESENT;
}

stow_status stow_supplier_create(stow_supplier *s, const stow_place *place, const stow_form *form,
                                 int ranks, const stow_tile_row *rows) {
    STOW_TRY(stow_bulletin_create(&s->bulletin, place, form, ranks, rows));
    take_seat(s);
    return stow_segment_ready(s->bulletin.segment);
}

static stow_status take_post(void *supplier, const stow_segment *segment, int descriptor) {
    stow_supplier *s = supplier;
    bool taken = false;
    STOW_TRY(stow_bulletin_parse(&s->bulletin, segment));
    if (s->rank < s->bulletin.ranks)
        STOW_TRY(stow_byte_take(descriptor, stow_post_role(s->rank), STOW_ALONE, &taken));
    return taken ? STOW_OK : STOW_FAIL(STOW_ERR_CONFLICT, "it is another job's");
}

stow_status stow_supplier_join(stow_supplier *s, const stow_place *place, int rank) {
    stow_entrance entrance = {.kind = STOW_SHM_LIVE_VIEW, .take_role = take_post, .context = s};
    s->rank = rank;
    STOW_TRY(stow_segment_join(place, &entrance, NULL, &s->bulletin.segment));
    take_seat(s);
    return STOW_OK;
}

static stow_status fill(const stow_supplier *s, const stow_segment *snapshot, int64_t step) {
    if (s->bulletin.rows[s->rank].is_tile) {
        stow_view tile = stow_snapshot_tile(&s->bulletin, snapshot, s->rank);
        /* The pages exist. This maps them all in one call, rather than fault by fault. */
        stow_pages_populate(tile.data, stow_view_count(&tile) * tile.itemsize, false);
        STOW_TRY(s->read_cells(s->source, &tile));
    }
    stow_answer *answer = (stow_answer *)snapshot->data + s->rank;
    answer->step = step;
    answer->offer = s->offers;
    return STOW_OK;
}

static void serve(const stow_supplier *s, int desk, int64_t step) {
    uint64_t number = stow_bulletin_desks(&s->bulletin)->snapshots[desk];
    stow_place place = stow_snapshot_place(&s->bulletin, number);
    stow_entrance entrance = {.kind = STOW_SHM_SNAPSHOT, .is_guest = true};
    stow_segment *snapshot = NULL;
    bool is_usable = stow_segment_join(&place, &entrance, NULL, &snapshot) == STOW_OK &&
                     snapshot->label.data_bytes == s->bulletin.offsets[s->bulletin.ranks] &&
                     fill(s, snapshot, step) == STOW_OK;
    if (!snapshot) stow_reclaim_quietly(&place);
    s->post->unreachable[desk] = is_usable ? 0 : number;
    stow_segment_close(snapshot);
}

void stow_supplier_offer(stow_supplier *s, int64_t step) {
    const stow_desks *desks = stow_bulletin_desks(&s->bulletin);
    s->offers++;
    for (int desk = 0; desk < STOW_MAX_VIEWERS; desk++)
        if (atomic_load_explicit(&desks->wanted[desk], memory_order_acquire) == s->offers)
            serve(s, desk, step);
    atomic_store_explicit(&s->post->offers, s->offers, memory_order_release);
}

/* Killed viewers leave their snapshots. */
void stow_supplier_close(stow_supplier *s) {
    if (s->post && stow_segment_is_ours(s->bulletin.segment)) {
        s->post->seat = STOW_GONE;
        for (int desk = 0; desk < STOW_MAX_VIEWERS && s->rank == 0; desk++) {
            stow_place place = stow_snapshot_place(
                &s->bulletin, stow_bulletin_desks(&s->bulletin)->snapshots[desk]);
            stow_reclaim_quietly(&place);
        }
    }
    stow_bulletin_free(&s->bulletin);
}
