/* A segment's handle, once it has been created or joined. */
#include "shm/segment/segment.h"

#include "core/copy/form.h"
#include "shm/segment/locks.h"
#include "shm/segment/process.h"

#include <stdlib.h>
#include <unistd.h>

stow_segment *stow_segment_allocate(const stow_place *place) {
    stow_segment *segment = malloc(sizeof *segment);
    if (segment) *segment = (stow_segment){.place = *place, .probe = -1, .references = 1};
    return segment;
}

stow_segment *stow_segment_hold(stow_segment *segment) {
    if (segment) segment->references++;
    return segment;
}

void stow_segment_drop_probe(stow_segment *segment) {
    if (segment->probe >= 0) close(segment->probe);
    segment->probe = -1;
}

void stow_segment_close(stow_segment *segment) {
    if (!segment || --segment->references > 0) return;
    stow_segment_withdraw(segment);
    stow_segment_drop_probe(segment);
    free(segment->table);
    free(segment);
}

const char *stow_segment_name(const stow_segment *segment) {
    return segment ? segment->place.name : NULL;
}

void *stow_segment_data(const stow_segment *segment) { return segment ? segment->data : NULL; }

int64_t stow_segment_bytes(const stow_segment *segment) {
    return segment ? segment->label.data_bytes : 0;
}

stow_status stow_segment_check_ours(const stow_segment *segment) {
    if (stow_segment_is_ours(segment)) return STOW_OK;
    return STOW_FAIL(STOW_ERR_STATE,
                     "the handle of \"%s\" came through a fork; attach in this process",
                     segment->place.name);
}

/* The header is written under the process's lock, since an exit unmaps it. */
static stow_status enter_header(const stow_segment *segment) {
    STOW_TRY(stow_segment_check_ours(segment));
    stow_process_enter();
    if (!segment->has_left) return STOW_OK;
    stow_process_leave();
    return STOW_FAIL(STOW_ERR_STATE, "the process is exiting");
}

stow_status stow_segment_ready(stow_segment *segment) {
    STOW_NEED(segment);
    if (segment->is_ready) return STOW_OK;
    if (segment->is_read_only) STOW_TRY(stow_segment_protect(segment));
    STOW_TRY(enter_header(segment));
    segment->header->is_ready = segment->is_ready = true;
    stow_process_leave();
    return STOW_OK;
}

void stow_segment_disown(stow_segment *segment) { segment->header->is_disowned = true; }

void stow_segment_take(stow_segment *segment) {
    if (enter_header(segment) != STOW_OK) return;
    uint64_t old = segment->header->tenure;
    while (stow_tenure_is(old, &segment->place, STOW_UNTIL_TAKEN)) {
        stow_segment_disown(segment);
        uint64_t fewer = old < STOW_ONE_MORE_TAKER ? 0 : old - STOW_ONE_MORE_TAKER;
        if (atomic_compare_exchange_strong(&segment->header->tenure, &old, fewer)) break;
    }
    stow_process_leave();
}

static stow_status has_another_name(void) {
    return STOW_FAIL(STOW_ERR_CONFLICT, "it is kept or handed over under another name already");
}

static stow_status count_taker(const stow_place *place, uint64_t old, uint64_t *more) {
    *more = old ? old : stow_tenure(place, STOW_UNTIL_TAKEN);
    if (old == 0 || stow_tenure_is(old, place, STOW_UNTIL_REMOVED)) return STOW_OK;
    if (!stow_tenure_is(old, place, STOW_UNTIL_TAKEN)) return has_another_name();
    *more += STOW_ONE_MORE_TAKER;
    return *more > old ? STOW_OK : STOW_FAIL(STOW_ERR_STATE, "it waits for 2^20 attaches already");
}

stow_status stow_segment_await_taker(stow_segment *segment) {
    STOW_TRY(enter_header(segment));
    uint64_t old = segment->header->tenure, more = 0;
    stow_status status = STOW_OK;
    do status = count_taker(&segment->place, old, &more);
    while (status == STOW_OK &&
           !atomic_compare_exchange_strong(&segment->header->tenure, &old, more));
    stow_process_leave();
    return status;
}

void stow_segment_hand_over(stow_segment *segment) {
    uint64_t none = 0;
    if (enter_header(segment) != STOW_OK) return;
    atomic_compare_exchange_strong(&segment->header->tenure, &none,
                                   stow_tenure(&segment->place, STOW_UNTIL_TAKEN));
    stow_process_leave();
}

stow_status stow_segment_set_lifetime(stow_segment *segment, stow_lifetime lifetime) {
    const stow_place *place = &segment->place;
    STOW_TRY(enter_header(segment));
    uint64_t old = segment->header->tenure;
    bool is_free = true;
    do {
        is_free = old == 0 || stow_tenure_is(old, place, (stow_lifetime)(old & 3));
        if (is_free && old != 0) stow_segment_disown(segment);
    } while (is_free && !atomic_compare_exchange_strong(&segment->header->tenure, &old,
                                                        stow_tenure(place, lifetime)));
    stow_process_leave();
    return is_free || lifetime == STOW_WHILE_USED ? STOW_OK : has_another_name();
}

const char *stow_kind_text(int64_t kind) {
    static const char *const texts[] = {"the segment", "the plain segment", "the named array",
                                        "the pack",    "the channel",       "the live view",
                                        "the snapshot"};
    return texts[kind > 0 && kind <= STOW_SHM_SNAPSHOT ? kind : 0];
}

stow_status stow_segment_explain(stow_status status, const char *verb, stow_shm_kind kind,
                                 const stow_place *place) {
    if (status == STOW_OK) return status;
    if (!*place->name) return stow_explain(status, "cannot %s %s", verb, stow_kind_text(kind));
    return stow_explain(status, "cannot %s %s \"%s\" (%s)", verb, stow_kind_text(kind), place->name,
                        stow_place_path(place).text);
}

stow_status stow_table_verdict(stow_status status) {
    if (status == STOW_OK || status == STOW_ERR_MEMORY) return status;
    return stow_explain(STOW_ERR_DAMAGED, "its table is damaged");
}

stow_status stow_table_form(const stow_segment *segment, int64_t more, stow_form *form) {
    int64_t rest = segment->label.table_bytes - (int64_t)sizeof *form;
    if (rest < 0 || (more >= 0 && rest != more))
        return stow_table_verdict(STOW_FAIL(STOW_ERR_DAMAGED, "it has the wrong size"));
    return stow_table_verdict(stow_form_resolve((const stow_form *)segment->table, form));
}

/* A holder takes its lock before its presence_word, and leaves the presence_word first. */
stow_presence stow_segment_presence(const stow_segment *segment, int role,
                                    const stow_presence_word *presence_word) {
    if (*presence_word == STOW_NOT_YET) return STOW_NOT_YET;
    bool is_held = stow_byte_holder(segment->probe, role) != STOW_FREE;
    if (*presence_word != STOW_PRESENT) return STOW_GONE;
    return is_held ? STOW_PRESENT : STOW_DEAD;
}
