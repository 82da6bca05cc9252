/* Describing, listing, keeping and removing segments by name. */
#include "core/copy/form.h"
#include "shm/segment/deadline.h"
#include "shm/segment/reclaim.h"
#include "shm/segment/segment.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static stow_shm_info info_of(const stow_place *place, const stow_segment_state *seen) {
    bool is_known = seen->label.kind > 0 && seen->label.kind <= STOW_SHM_SNAPSHOT;
    stow_shm_info info = {.state = seen->state,
                          .kind = is_known ? (stow_shm_kind)seen->label.kind : STOW_SHM_UNKNOWN,
                          .lifetime = seen->lifetime,
                          .is_in_use = seen->in_use,
                          .bytes = seen->file_bytes,
                          .creator = seen->label.creator,
                          .made = seen->label.made};
    snprintf(info.name, sizeof info.name, "%s", place->name);
    snprintf(info.space, sizeof info.space, "%s", place->space);
    return info;
}

/* The tables of these kinds start with a form. */
static void add_form(int descriptor, const stow_label *label, stow_shm_info *info) {
    stow_segment segment = {.label = *label};
    stow_shm_kind kind = info->kind;
    if (stow_segment_read_table(descriptor, label, &segment.table) == STOW_ERR_DAMAGED)
        info->state = STOW_SHM_UNREADABLE;
    else if (segment.table &&
             (kind == STOW_SHM_ARRAY || kind == STOW_SHM_CHANNEL || kind == STOW_SHM_LIVE_VIEW) &&
             stow_table_form(&segment, -1, &info->form) != STOW_OK)
        info->form = (stow_form){0};
    free(segment.table);
}

static stow_status describe(const stow_place *place, stow_shm_info *info) {
    stow_segment_state seen = {.state = STOW_SHM_UNREADABLE};
    int descriptor = -1;
    stow_status opened = stow_segment_open_file(place, &descriptor), status = opened;
    if (opened == STOW_OK) status = stow_segment_read_state(descriptor, place, &seen);
    if (opened == STOW_ERR_NOT_FOUND) seen.state = STOW_SHM_ABSENT;
    *info = info_of(place, &seen);
    if (status == STOW_OK && seen.is_ready) add_form(descriptor, &seen.label, info);
    if (opened == STOW_OK) close(descriptor);
    return stow_segment_explain(status == STOW_ERR_IO ? status : STOW_OK, "describe",
                                STOW_SHM_UNKNOWN, place);
}

stow_status stow_shm_describe(const char *name, const stow_shm_options *options,
                              stow_shm_info *info) {
    STOW_NEED(info);
    stow_place place;
    STOW_TRY(stow_place_of_name(name, options, &place));
    return describe(&place, info);
}

typedef struct tour {
    const char *space; /* NULL: all */
    bool cleans;
    stow_clean_level level;
    stow_shm_visitor *visit;
    void *context;
} tour;

static stow_status call_on(void *context, const stow_place *place) {
    const tour *r = context;
    if (r->space && strcmp(r->space, place->space) != 0) return STOW_OK;
    stow_shm_info info;
    STOW_TRY(describe(place, &info));
    bool is_told = info.state != STOW_SHM_ABSENT;
    if (r->cleans) {
        stow_segment_state seen;
        stow_outcome outcome;
        if (stow_reclaim(place, r->level, &seen, &outcome) == STOW_ERR_IO)
            return stow_segment_explain(STOW_ERR_IO, "remove", info.kind, place);
        is_told = outcome == STOW_REMOVED;
    }
    if (is_told && r->visit) r->visit(r->context, &info);
    return STOW_OK;
}

static stow_status make_tour(const stow_shm_options *options, tour r) {
    stow_place within;
    STOW_TRY(stow_place_of_options(options, &within));
    r.space = (options && options->space) || *within.space ? within.space : NULL;
    return stow_places_visit(&within, call_on, &r);
}

stow_status stow_shm_list(const stow_shm_options *options, stow_shm_visitor *visit, void *context) {
    STOW_NEED(visit);
    return make_tour(options, (tour){.visit = visit, .context = context});
}

stow_status stow_shm_clean(bool everything, const stow_shm_options *options,
                           stow_shm_visitor *visit, void *context) {
    return make_tour(options, (tour){.cleans = true,
                                     .level = everything ? STOW_EVERYTHING : STOW_DAMAGED_TOO,
                                     .visit = visit,
                                     .context = context});
}

static stow_status set_lifetime(const stow_place *place, const stow_shm_options *options,
                                stow_lifetime lifetime) {
    stow_segment *segment = NULL;
    STOW_TRY(stow_segment_join(place, &(stow_entrance){0}, options, &segment));
    stow_status status = stow_segment_set_lifetime(segment, lifetime);
    stow_segment_close(segment);
    return status;
}

stow_status stow_shm_set_lifetime(const char *name, stow_lifetime lifetime,
                                  const stow_shm_options *options) {
    if ((unsigned)lifetime > STOW_UNTIL_REMOVED)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "%d is not a lifetime", (int)lifetime);
    stow_place place;
    stow_status status = stow_place_of_name(name, options, &place);
    if (status == STOW_OK) status = set_lifetime(&place, options, lifetime);
    return stow_segment_explain(status, "set the lifetime of", STOW_SHM_UNKNOWN, &place);
}

stow_status stow_shm_hand_over(const char *name, const stow_shm_options *options) {
    stow_place place;
    stow_segment *segment = NULL;
    stow_status status = stow_place_of_name(name, options, &place);
    if (status == STOW_OK)
        status = stow_segment_join(&place, &(stow_entrance){0}, options, &segment);
    if (status == STOW_OK) status = stow_segment_await_taker(segment);
    stow_segment_close(segment);
    return stow_segment_explain(status, "hand over", STOW_SHM_UNKNOWN, &place);
}

/* If the name has meanwhile gone, or gone to another segment, there is nothing left to do. */
static stow_status stop_keeping(const stow_place *place, uint64_t identity) {
    stow_segment *segment = NULL;
    stow_status status =
        stow_segment_join(place, &(stow_entrance){.wants_header = true}, NULL, &segment);
    if (status == STOW_OK && segment->label.identity == identity)
        status = stow_segment_set_lifetime(segment, STOW_WHILE_USED);
    stow_segment_close(segment);
    return status == STOW_ERR_NOT_FOUND || status == STOW_ERR_NOT_READY ? STOW_OK : status;
}

static stow_status remove_segment(const stow_place *place) {
    stow_deadline deadline = stow_deadline_after(STOW_REMOVAL_PATIENCE);
    stow_segment_state seen;
    stow_outcome outcome;
    do STOW_TRY(stow_reclaim(place, STOW_EVERYTHING, &seen, &outcome));
    while (outcome != STOW_REMOVED && (outcome == STOW_UNSETTLED || !stow_has_header(&seen)) &&
           stow_nap(&deadline));
    if (outcome == STOW_UNSETTLED) return stow_removal_is_stuck();
    if (outcome == STOW_REMOVED || (seen.is_ready && seen.lifetime == STOW_WHILE_USED))
        return STOW_OK;
    if (!stow_has_header(&seen))
        return STOW_FAIL(STOW_ERR_NOT_READY, "its creator has only just begun; is it stopped?");
    return stop_keeping(place, seen.label.identity);
}

stow_status stow_shm_remove(const char *name, const stow_shm_options *options) {
    stow_place place;
    stow_status status = stow_place_of_name(name, options, &place);
    if (status == STOW_OK) status = remove_segment(&place);
    return stow_segment_explain(status, "remove", STOW_SHM_UNKNOWN, &place);
}
