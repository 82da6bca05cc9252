/* What a commit refuses before it touches anything. */
#include "core/os/pointers.h"
#include "shelf/commit/commit.h"
#include "shelf/rows.h"
#include "team/agree.h"

#include <math.h>

static stow_status check_entry(const stow_shelf *shelf, const stow_entry *entry) {
    STOW_TRY(stow_catalog_check_nesting(&shelf->catalog, entry->name));
    if (!entry->array) return STOW_OK;
    stow_array_complete(entry->array);
    STOW_TRY(stow_array_check_idle(entry->array));
    STOW_TRY(stow_explain(stow_follow_pointer(entry), "\"%s\"", entry->name));
    if (entry->is_current || !entry->is_stored) return STOW_OK;
    return STOW_FAIL(STOW_ERR_STATE,
                     "\"%s\" was declared but never restored, so what is stored would be lost; "
                     "restore first, or open the shelf afresh",
                     entry->name);
}

static uint64_t hash_value(const stow_entry *entry, uint64_t seed) {
    if (!entry->value || stow_entry_is_ragged(entry)) return seed;
    return stow_hash(entry->value, (size_t)entry->value_bytes, seed);
}

static stow_status name_disputed_value(const stow_shelf *shelf) {
    for (int64_t i = 0; i < shelf->catalog.entries.count; i++) {
        const stow_entry *entry = shelf->catalog.entries.items[i];
        stow_digest digests[] = {{"its value", hash_value(entry, 0)}};
        if (entry->value)
            STOW_TRY(
                stow_explain(STOW_AGREE_ON(shelf->team, STOW_OK, digests), "\"%s\"", entry->name));
    }
    return STOW_OK;
}

static stow_status check_call(const stow_shelf *shelf, const stow_commit_options *options) {
    STOW_TRY(stow_shelf_check_sound(shelf));
    if (shelf->options.read_only) return STOW_FAIL(STOW_ERR_STATE, "it was opened read-only");
    STOW_TRY(stow_check_host_memory(options->step, sizeof *options->step, "the step"));
    STOW_TRY(stow_check_host_memory(options->time, sizeof *options->time, "the time"));
    if (options->time && !isfinite(*options->time))
        return STOW_FAIL(STOW_ERR_ARGUMENT, "the time is %g, but must be finite", *options->time);
    return STOW_CHECK_RESERVED(options, "the commit's options");
}

stow_status stow_commit_check(const stow_shelf *shelf, const stow_commit_options *options) {
    stow_status status = stow_explain(
        stow_team_tell_failure(shelf->team),
        "the arrays may be wrong (once they are right again, stow_team_finish() allows commits), "
        "since earlier work on a device failed");
    if (status == STOW_OK) status = check_call(shelf, options);
    uint64_t arrays = 0, values = 0;
    for (int64_t i = 0; i < shelf->catalog.entries.count && status == STOW_OK; i++) {
        const stow_entry *entry = shelf->catalog.entries.items[i];
        if (entry->array || entry->feed) status = check_entry(shelf, entry);
        if (entry->array) arrays = STOW_HASH(entry->array->serial, arrays);
        values = hash_value(entry, values);
    }
    const bool has_step = status == STOW_OK && options->step;
    const bool has_time = status == STOW_OK && options->time;
    stow_digest on_values[] = {{"", values}},
                on_call[] = {{"the declared arrays", arrays},
                             {"the step", has_step ? STOW_HASH(*options->step, 0) : 0},
                             {"the time", has_time ? STOW_HASH(*options->time, 0) : 0},
                             {"the options", 2U * options->pinned + options->asynchronous}};
    STOW_TRY(STOW_AGREE_ON(shelf->team, status, on_call));
    return STOW_AGREE_ON(shelf->team, STOW_OK, on_values) == STOW_OK ? STOW_OK
                                                                     : name_disputed_value(shelf);
}
