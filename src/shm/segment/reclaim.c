#include "shm/segment/reclaim.h"

#include "shm/segment/locks.h"
#include "shm/segment/process.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SWEPT_PER_CALL = 16 };

static _Atomic int64_t sweep_debt; /* the segments that the last sweep saw, less those paid for */

static stow_status remove_parcel(void *context, const stow_place *place) {
    const stow_place *channel = context;
    const char *name = stow_parcel_channel(place);
    if (name && strcmp(name, channel->name) == 0 && strcmp(place->space, channel->space) == 0)
        unlink(stow_place_path(place).text);
    return STOW_OK;
}

/* Parcels go with their channel, unless somebody deleted its file. */
static bool is_stray(const stow_place *parcel) {
    stow_place channel = *parcel;
    snprintf(channel.name, sizeof channel.name, "%s", stow_parcel_channel(parcel));
    return access(stow_place_path(&channel).text, F_OK) != 0 && errno == ENOENT;
}

static bool is_doomed(const stow_place *place, stow_clean_level level, stow_status readability,
                      const stow_segment_state *seen) {
    if (stow_parcel_channel(place)) return is_stray(place);
    const bool can_be_salvaged = seen->state == STOW_SHM_OWNER_DEAD && seen->is_ready;
    if (readability == STOW_OK && seen->lifetime == STOW_WHILE_USED)
        return level >= STOW_LEFTOVERS || !can_be_salvaged;
    return level >= (readability == STOW_ERR_DAMAGED ? STOW_DAMAGED_TOO : STOW_EVERYTHING);
}

static stow_status check_table(int descriptor, const stow_label *label) {
    char *table = NULL;
    stow_status status = stow_segment_read_table(descriptor, label, &table);
    free(table);
    return status;
}

static stow_status reclaim_file(int descriptor, const stow_place *place, stow_clean_level level,
                                stow_segment_state *seen, stow_outcome *outcome) {
    bool is_alone = false;
    STOW_TRY(stow_byte_take(descriptor, stow_use_byte(place), STOW_ALONE, &is_alone));
    stow_status readability = stow_segment_read_state(descriptor, place, seen);
    if (!(is_alone || seen->in_use) || !stow_is_named(descriptor, place)) return STOW_OK;
    *outcome = STOW_SPARED;
    if (level == STOW_DAMAGED_TOO && readability == STOW_OK && seen->lifetime != STOW_WHILE_USED)
        readability = check_table(descriptor, &seen->label);
    if (!is_alone || !is_doomed(place, level, readability, seen)) return readability;
    if (seen->label.kind == STOW_SHM_CHANNEL || readability != STOW_OK)
        (void)stow_places_visit(place, remove_parcel, (void *)place);
    if (unlink(stow_place_path(place).text) != 0) return stow_io_error("delete", "it");
    *outcome = STOW_REMOVED;
    return STOW_OK;
}

stow_status stow_reclaim(const stow_place *place, stow_clean_level level, stow_segment_state *seen,
                         stow_outcome *outcome) {
    int descriptor = -1;
    *outcome = STOW_UNSETTLED;
    *seen = (stow_segment_state){0};
    stow_process_enter();
    stow_status status = stow_segment_open_file(place, &descriptor);
    if (status == STOW_OK) {
        status = reclaim_file(descriptor, place, level, seen, outcome);
        close(descriptor);
    }
    stow_process_leave();
    return status;
}

static void reclaim_quietly(const stow_place *place, stow_clean_level level) {
    char message[STOW_MESSAGE_BYTES];
    snprintf(message, sizeof message, "%s", stow_error_message());
    stow_segment_state seen;
    stow_outcome outcome;
    (void)stow_reclaim(place, level, &seen, &outcome);
    if (strcmp(message, stow_error_message()) != 0) stow_set_message("%s", message);
}

void stow_reclaim_quietly(const stow_place *place) { reclaim_quietly(place, STOW_LEFTOVERS); }

typedef struct sweep {
    const char *space;
    int64_t count;
} sweep;

static stow_status sweep_one(void *context, const stow_place *place) {
    sweep *s = context;
    s->count++;
    reclaim_quietly(place, strcmp(place->space, s->space) == 0 ? STOW_LEFTOVERS : STOW_WORTHLESS);
    return STOW_OK;
}

void stow_sweep(const stow_place *within) {
    sweep s = {within->space, 0};
    (void)stow_places_visit(within, sweep_one, &s);
    sweep_debt = s.count;
}

void stow_sweep_if_due(const stow_place *within) {
    if (atomic_fetch_sub(&sweep_debt, SWEPT_PER_CALL) <= SWEPT_PER_CALL) stow_sweep(within);
}

stow_status stow_removal_is_stuck(void) {
    return STOW_FAIL(STOW_ERR_CONFLICT,
                     "another process has been about to remove it for %g seconds; is one stopped?",
                     STOW_REMOVAL_PATIENCE);
}
