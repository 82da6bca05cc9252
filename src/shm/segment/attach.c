/* Attaching to a segment. */
#include "shm/segment/deadline.h"
#include "shm/segment/locks.h"
#include "shm/segment/process.h"
#include "shm/segment/reclaim.h"

#include <unistd.h>

typedef struct attempt {
    const stow_place *place, *found_at;
    const stow_entrance *entrance;
    const stow_shm_options *options;
    stow_segment *segment;
    bool has_raced; /* with a removal, so that nothing is known */
    bool has_locked;
    bool saw_creator; /* at work, in this attempt or an earlier one */
} attempt;

static stow_status check_state(const attempt *a, const stow_segment_state *seen) {
    const stow_label *label = &seen->label;
    if (seen->state == STOW_SHM_ABANDONED)
        return STOW_FAIL(STOW_ERR_NOT_FOUND, "there is no such segment, only a leftover");
    if (a->entrance->wants_header && stow_has_header(seen)) return STOW_OK;
    if (seen->state == STOW_SHM_STARTING)
        return STOW_FAIL(STOW_ERR_NOT_READY, "its creator has not made it ready yet");
    if (seen->state == STOW_SHM_OWNER_DEAD && !(a->options->salvage && seen->is_ready))
        return STOW_FAIL(STOW_ERR_PEER_DIED, "its creator, process %" PRId64 ", has died%s",
                         label->creator, seen->is_ready ? "" : " before making it ready");
    if (a->entrance->kind == STOW_SHM_UNKNOWN || label->kind == a->entrance->kind) return STOW_OK;
    return STOW_FAIL(STOW_ERR_MISMATCH, "it is of another kind: %s of process %" PRId64,
                     stow_kind_text(label->kind), label->creator);
}

static stow_status take_locks(attempt *a, int descriptor) {
    const stow_entrance *entrance = a->entrance;
    bool taken = entrance->is_guest;
    if (!taken) STOW_TRY(stow_byte_take(descriptor, stow_use_byte(a->place), STOW_SHARED, &taken));
    a->has_locked = !entrance->is_guest;
    /* A name never comes back to a file, so both descriptors are then of the same one. */
    a->has_raced = !taken || !stow_is_named(descriptor, a->found_at) ||
                   !stow_is_named(a->segment->probe, a->found_at);
    if (a->has_raced) return STOW_FAIL(STOW_ERR_NOT_FOUND, "it is being removed");
    if (entrance->take_role)
        STOW_TRY(entrance->take_role(entrance->context, a->segment, descriptor));
    return stow_segment_anchor(a->segment, descriptor);
}

static stow_status move_in(attempt *a) {
    int descriptor = -1;
    stow_process_enter();
    stow_status status = stow_segment_open_file(a->found_at, &descriptor);
    if (status == STOW_OK) {
        status = take_locks(a, descriptor);
        close(descriptor);
    }
    stow_process_leave();
    return status;
}

/* It looks before it locks, so that one who only waits never keeps a leftover alive. */
static stow_status look_and_enter(attempt *a) {
    stow_segment *segment = a->segment;
    stow_segment_state seen;
    int probe = -1;
    STOW_TRY(stow_segment_open_file(a->found_at, &probe));
    segment->probe = probe;
    STOW_TRY(stow_segment_read_state(probe, a->found_at, &seen));
    a->saw_creator |= seen.state == STOW_SHM_STARTING && stow_has_header(&seen);
    STOW_TRY(check_state(a, &seen));
    segment->label = seen.label;
    if (a->entrance->wants_header) return move_in(a);
    segment->is_ready = true;
    segment->is_read_only = a->options->read_only;
    STOW_TRY(stow_segment_read_table(probe, &seen.label, &segment->table));
    STOW_TRY(move_in(a));
    STOW_TRY(stow_segment_map(segment, !segment->is_read_only));
    /* This pairs with the creator's store, so that all it wrote before can be seen. */
    (void)atomic_load((_Atomic uint32_t *)(segment->data - stow_data_offset(&seen.label) +
                                           offsetof(stow_header, is_ready)));
    if (!a->entrance->take_role) stow_segment_drop_probe(segment);
    return STOW_OK;
}

static stow_status try_joining(attempt *a) {
    a->has_raced = a->has_locked = false;
    if (!(a->segment = stow_segment_allocate(a->place))) return STOW_NO_MEMORY();
    stow_status status = look_and_enter(a);
    if (status == STOW_OK) return status;
    stow_segment_close(a->segment);
    a->segment = NULL;
    if (a->has_locked) stow_reclaim_quietly(a->place); /* the last user may have left meanwhile */
    return status;
}

/* What was dead at the first look may be an earlier run's, and give way to a new segment. */
static bool may_change(const attempt *a, stow_status status) {
    if (status == STOW_ERR_NOT_READY || a->has_raced) return true;
    return (status == STOW_ERR_NOT_FOUND || status == STOW_ERR_PEER_DIED) && !a->saw_creator;
}

stow_status stow_segment_join(const stow_place *place, const stow_entrance *entrance,
                              const stow_shm_options *options, stow_segment **out) {
    attempt a = {.place = place,
                 .found_at = entrance->found_at ? entrance->found_at : place,
                 .entrance = entrance,
                 .options = stow_shm_options_or_defaults(options)};
    stow_deadline deadline = stow_deadline_after(a.options->timeout);
    stow_deadline patience = stow_deadline_after(entrance->is_guest ? 0 : STOW_REMOVAL_PATIENCE);
    stow_status status = STOW_OK;
    do status = try_joining(&a);
    while (may_change(&a, status) && (stow_nap(&deadline) || (a.has_raced && stow_nap(&patience))));
    *out = a.segment;
    if (a.has_raced && !entrance->is_guest) return stow_removal_is_stuck();
    if (!may_change(&a, status) || a.options->timeout <= 0) return status;
    return stow_explain(status, "after %g seconds", a.options->timeout);
}

stow_status stow_segment_attach(const char *name, const stow_shm_options *options,
                                stow_segment **out) {
    STOW_CLEAR_OUT(out);
    stow_place place;
    stow_status status = stow_place_of_name(name, options, &place);
    if (status == STOW_OK)
        status = stow_segment_join(&place, &(stow_entrance){.kind = STOW_SHM_BYTES}, options, out);
    if (status == STOW_OK) stow_segment_take(*out);
    return stow_segment_explain(status, "attach to", STOW_SHM_BYTES, &place);
}
