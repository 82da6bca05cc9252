/* What a commit refuses before it touches anything. */
#include "array/clones.h"
#include "core/os/pointers.h"
#include "shelf/commit/commit.h"
#include "shelf/run/rows.h"

#include <math.h>

static stow_status check_entry(const stow_shelf *shelf, const stow_entry *entry) {
    if (entry->state != STOW_CARRIED && entry->state != STOW_CURRENT)
        STOW_TRY(stow_shelf_check_nesting(shelf, entry->name));
    STOW_TRY(stow_shelf_read_description(shelf, entry));
    if (entry->state == STOW_CARRIED && entry->stored->is_local)
        return STOW_FAIL(
            STOW_ERR_STATE,
            "\"%s\" was last committed locally, so it would be lost; declare and restore "
            "it, remove it, or open a generation by its number",
            entry->name);
    if (!entry->binding.array) return STOW_OK;
    STOW_TRY(stow_explain(stow_entry_prepare(entry), "\"%s\"", entry->name));
    if (entry->state != STOW_DECLARED || !entry->stored) return STOW_OK;
    return STOW_FAIL(STOW_ERR_STATE,
                     "\"%s\" was declared but never restored, so what is stored would be lost; "
                     "restore first, or open the shelf afresh",
                     entry->name);
}

/* A tool on a login node cannot reach the pieces, which may be intact all the same. */
static stow_status check_supersedes_knowingly(const stow_shelf *shelf) {
    if (!shelf->local.is_passed_over || shelf->io.options.afresh || shelf->io.options.generation)
        return STOW_OK;
    STOW_FOR_EACH(entry, shelf->entries)
        if ((*entry)->binding.array) return STOW_OK;
    return STOW_FAIL(STOW_ERR_STATE,
                     "that would give up a local commit; let the run go on until it commits to the "
                     "shelf, or delete " STOW_RECORD_PREFIX "0 and " STOW_RECORD_PREFIX "1 there");
}

static stow_status check_call(const stow_shelf *shelf, const stow_commit_options *options) {
    STOW_TRY(stow_shelf_check_sound(shelf));
    if (shelf->io.options.read_only) return STOW_FAIL(STOW_ERR_STATE, "it was opened read-only");
    if (options->local && !shelf->io.options.local)
        return STOW_FAIL(STOW_ERR_STATE,
                         "a local commit needs a shelf that was opened with a local directory");
    STOW_TRY(check_supersedes_knowingly(shelf));
    STOW_TRY(stow_check_host_memory(options->step, sizeof *options->step, "the step"));
    STOW_TRY(stow_check_host_memory(options->time, sizeof *options->time, "the time"));
    if (options->time && !isfinite(*options->time))
        return STOW_FAIL(STOW_ERR_ARGUMENT, "the time is %g, but must be finite", *options->time);
    return STOW_CHECK_RESERVED(options, "the commit's options");
}

/* Values are clones too. */
static stow_status compare_clones(const stow_shelf *shelf) {
    const stow_team *team = shelf->io.team;
    if (team->size == 1) return STOW_OK;
    int64_t *sums = calloc((size_t)shelf->entries.count + 1, sizeof *sums);
    stow_status status = sums ? STOW_OK : STOW_NO_MEMORY();
    for (int64_t i = 0; i < shelf->entries.count && status == STOW_OK; i++)
        if (shelf->entries.items[i]->binding.array)
            status = stow_weigh_clone(shelf->entries.items[i]->binding.array, &sums[i]);
    status = stow_agree(team, status);
    if (status == STOW_OK)
        status = stow_team_reduce(team, sums, (int)shelf->entries.count, MPI_SUM);
    for (int64_t i = 0; i < shelf->entries.count && status == STOW_OK; i++) {
        const stow_entry *entry = shelf->entries.items[i];
        if (sums[i] == 0) continue;
        const bool has_padding = entry->binding.array->spec.dtype == STOW_OPAQUE;
        status = stow_agree(
            team, STOW_FAIL(STOW_ERR_MISMATCH, "\"%s\": the ranks disagree on %s%s", entry->name,
                            entry->binding.value ? "its value" : "the cells of its clones",
                            has_padding ? ", or on the padding in its records" : ""));
    }
    free(sums);
    return status;
}

stow_status stow_commit_check(const stow_shelf *shelf, const stow_commit_options *options) {
    stow_status status = stow_explain(
        stow_team_tell_failure(shelf->io.team),
        "the arrays may be wrong (once they are right again, stow_team_finish() allows commits), "
        "since earlier work on a device failed");
    if (status == STOW_OK) status = check_call(shelf, options);
    uint64_t arrays = 0;
    STOW_FOR_EACH(entry, shelf->entries) {
        if (status == STOW_OK) status = check_entry(shelf, *entry);
        if ((*entry)->binding.array) arrays = STOW_HASH((*entry)->binding.array->serial, arrays);
    }
    const bool has_step = status == STOW_OK && options->step;
    const bool has_time = status == STOW_OK && options->time;
    stow_digest digests[] = {
        {"the declared arrays", arrays},
        {"the step", has_step ? STOW_HASH(*options->step, 0) : 0},
        {"the time", has_time ? STOW_HASH(*options->time, 0) : 0},
        {"the options", 4U * options->local + 2U * options->pinned + options->asynchronous}};
    STOW_TRY(STOW_AGREE_ON(shelf->io.team, status, digests));
    STOW_FOR_EACH(entry, shelf->entries) STOW_TRY(stow_stage_value(*entry));
    return compare_clones(shelf);
}
