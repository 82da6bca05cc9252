/* A viewer's side of a live view. It is a guest of the control, so that a stopped viewer cannot
 * keep the next run from publishing under the same name. */
#include "shm/live/control.h"
#include "shm/segment/deadline.h"
#include "shm/segment/locks.h"

#include <stdlib.h>

#define LONGEST_LEAD ((int64_t)1 << 30)

struct stow_viewer {
    stow_control control;
    int viewer_slot;
    uint64_t number; /* in the snapshot's name */
    stow_segment *snapshot;
    int64_t wanted; /* the offer last asked for */
    int64_t lead;   /* how far ahead of the fastest rank to ask */
    bool is_waiting, has_snapshot;
};

static stow_status take_viewer_slot(void *viewer, const stow_segment *segment, int descriptor) {
    stow_viewer *v = viewer;
    STOW_TRY(stow_control_parse(&v->control, segment));
    for (v->viewer_slot = 0; v->viewer_slot < STOW_MAX_VIEWERS; v->viewer_slot++) {
        bool taken = false;
        STOW_TRY(
            stow_byte_take(descriptor, stow_viewer_slot_role(v->viewer_slot), STOW_ALONE, &taken));
        if (taken) return STOW_OK;
    }
    return STOW_FAIL(STOW_ERR_CONFLICT, "it has %d viewers, which is the limit", STOW_MAX_VIEWERS);
}

static stow_status attach(stow_viewer *v, const stow_place *place,
                          const stow_shm_options *options) {
    stow_entrance entrance = {
        .kind = STOW_SHM_LIVE_VIEW, .is_guest = true, .take_role = take_viewer_slot, .context = v};
    stow_shm_options waiting = {.timeout = options ? options->timeout : 0};
    STOW_TRY(stow_segment_join(place, &entrance, &waiting, &v->control.segment));
    stow_viewer_slots *viewer_slots = stow_control_viewer_slots(&v->control);
    viewer_slots->wanted[v->viewer_slot] = 0;
    v->number = stow_random_identity();
    v->lead = 1;
    stow_place own = stow_snapshot_place(&v->control, v->number);
    stow_contents contents = {
        .kind = STOW_SHM_SNAPSHOT, .table = "", .data_bytes = v->control.offsets[v->control.ranks]};
    STOW_TRY(stow_explain(stow_segment_make(&own, &contents, NULL, &v->snapshot), "its snapshot"));
    STOW_TRY(stow_segment_ready(v->snapshot));
    viewer_slots->snapshots[v->viewer_slot] = v->number;
    return STOW_OK;
}

stow_status stow_viewer_attach(const char *name, const stow_shm_options *options,
                               stow_viewer **out) {
    STOW_CLEAR_OUT(out);
    stow_place place;
    stow_viewer *viewer = calloc(1, sizeof *viewer);
    if (!viewer) return STOW_NO_MEMORY();
    stow_status status = stow_place_of_name(name, options, &place);
    if (status == STOW_OK) status = attach(viewer, &place, options);
    if (status == STOW_OK)
        *out = viewer;
    else
        stow_viewer_close(viewer);
    return stow_segment_explain(status, "attach to", STOW_SHM_LIVE_VIEW, &place);
}

void stow_viewer_close(stow_viewer *viewer) {
    if (!viewer) return;
    if (viewer->is_waiting && stow_segment_is_ours(viewer->snapshot))
        stow_control_viewer_slots(&viewer->control)->wanted[viewer->viewer_slot] = 0;
    stow_segment_close(viewer->snapshot);
    stow_control_free(&viewer->control);
    free(viewer);
}

static void ask(stow_viewer *v) {
    for (int rank = 0; rank < v->control.ranks; rank++)
        v->wanted = stow_max64(v->wanted, stow_control_rank_slot(&v->control, rank)->offers);
    v->wanted = stow_min64(v->wanted, INT64_MAX - LONGEST_LEAD) + v->lead;
    stow_control_viewer_slots(&v->control)->wanted[v->viewer_slot] = v->wanted;
    v->is_waiting = true;
    v->has_snapshot = false;
}

static const stow_answer *answer_of(const stow_viewer *v, int rank) {
    return (const stow_answer *)v->snapshot->data + rank;
}

/* STOW_ERR_TIMEOUT: it has not answered yet. What it writes last is read first. */
static stow_status hear_from(stow_viewer *v, int rank) {
    const stow_rank_slot *rank_slot = stow_control_rank_slot(&v->control, rank);
    if (answer_of(v, rank)->offer == v->wanted) return STOW_OK;
    stow_presence presence = stow_segment_presence(v->control.segment, stow_rank_slot_role(rank),
                                                   &rank_slot->presence_word);
    bool has_passed = rank_slot->offers >= v->wanted;
    if (answer_of(v, rank)->offer == v->wanted) return STOW_OK;
    if (presence == STOW_GONE)
        return STOW_FAIL(STOW_ERR_CLOSED, "the simulation has stopped publishing it");
    if (presence == STOW_DEAD)
        return STOW_FAIL(STOW_ERR_PEER_DIED, "the node's rank %d has died", rank);
    if (!has_passed) return STOW_ERR_TIMEOUT;
    if (rank_slot->unreachable[v->viewer_slot] == v->number)
        return STOW_FAIL(STOW_ERR_IO, "the node's rank %d could not write to %s", rank,
                         stow_place_path(&v->snapshot->place).text);
    v->lead = stow_min64(2 * v->lead, LONGEST_LEAD);
    ask(v);
    return STOW_ERR_TIMEOUT;
}

static stow_status hear_from_all(stow_viewer *v) {
    stow_status result = STOW_OK;
    for (int rank = 0; rank < v->control.ranks; rank++) {
        stow_status status = hear_from(v, rank);
        if (status == STOW_ERR_TIMEOUT)
            result = status;
        else
            STOW_TRY(status);
    }
    return result;
}

static stow_status take_snapshot(stow_viewer *v, double timeout) {
    STOW_TRY(stow_segment_check_ours(v->snapshot));
    STOW_TRY(stow_check_timeout(timeout));
    stow_deadline deadline = stow_deadline_after(timeout);
    if (!v->is_waiting) ask(v);
    stow_status status = STOW_OK;
    while ((status = hear_from_all(v)) == STOW_ERR_TIMEOUT)
        if (!stow_nap(&deadline))
            return STOW_FAIL(status, "the simulation offered no step within %g seconds", timeout);
    v->is_waiting = false;
    STOW_TRY(status);
    for (int rank = 1; rank < v->control.ranks; rank++)
        if (answer_of(v, rank)->step != answer_of(v, 0)->step)
            return STOW_FAIL(STOW_ERR_MISMATCH,
                             "the node's ranks 0 and %d offered steps %" PRId64 " and %" PRId64,
                             rank, answer_of(v, 0)->step, answer_of(v, rank)->step);
    v->lead = stow_divide_up(v->lead, 2);
    v->has_snapshot = true;
    return STOW_OK;
}

stow_status stow_viewer_snapshot(stow_viewer *viewer, double timeout, int64_t *step) {
    STOW_NEED(viewer);
    STOW_TRY(stow_explain(take_snapshot(viewer, timeout), "cannot get a snapshot of \"%s\"",
                          viewer->control.segment->place.name));
    if (step) *step = answer_of(viewer, 0)->step;
    return STOW_OK;
}

const stow_form *stow_viewer_form(const stow_viewer *viewer) {
    return viewer ? &viewer->control.form : NULL;
}

int stow_viewer_tile_count(const stow_viewer *viewer) {
    int count = 0;
    for (int rank = 0; viewer && rank < viewer->control.ranks; rank++)
        count += viewer->control.rows[rank].is_tile != 0;
    return count;
}

stow_status stow_viewer_tile(const stow_viewer *viewer, int tile, stow_view *view) {
    STOW_NEED(viewer);
    STOW_NEED(view);
    for (int rank = 0, count = 0; rank < viewer->control.ranks; rank++) {
        if (!viewer->control.rows[rank].is_tile || count++ != tile) continue;
        *view = stow_snapshot_tile(&viewer->control, viewer->snapshot, rank);
        return STOW_OK;
    }
    return STOW_FAIL(STOW_ERR_ARGUMENT, "there is no tile %d: the node has %d", tile,
                     stow_viewer_tile_count(viewer));
}

stow_status stow_viewer_read(const stow_viewer *viewer, const stow_box *box, const stow_view *to) {
    STOW_NEED(viewer);
    const stow_control *control = &viewer->control;
    stow_form part = control->form;
    stow_box wanted = box ? *box : stow_whole_box(part.ndim, part.shape), overlap;
    STOW_TRY(stow_check_view(to));
    STOW_TRY(stow_check_box(part.ndim, part.shape, &wanted));
    stow_box_shape(part.ndim, &wanted, part.shape);
    if (!STOW_SAME_TYPE(&part, to))
        return STOW_FAIL(STOW_ERR_MISMATCH, "the box is %s, but the view is %s",
                         STOW_TYPE_TEXT(&part), STOW_TYPE_TEXT(to));
    if (!viewer->has_snapshot)
        return STOW_FAIL(
            STOW_ERR_STATE,
            "there is no snapshot: the last stow_viewer_snapshot() must have succeeded");
    stow_view placed = *to;
    for (int a = 0; a < part.ndim; a++) placed.start[a] = wanted.lo[a];
    for (int rank = 0; rank < control->ranks; rank++) {
        const stow_tile_row *row = &control->rows[rank];
        if (!row->is_tile || !stow_box_intersect(part.ndim, &row->box, &wanted, &overlap)) continue;
        stow_view tile = stow_snapshot_tile(control, viewer->snapshot, rank);
        stow_view into = stow_view_of_box(&placed, &overlap),
                  from = stow_view_of_box(&tile, &overlap);
        STOW_TRY(stow_view_copy(&into, &from));
    }
    return STOW_OK;
}
