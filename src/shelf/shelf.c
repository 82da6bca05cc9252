/* Opening and closing a shelf, and what its calls share. */
#include "shelf/shelf.h"

#include "core/base/hash.h"
#include "shelf/catalog/names.h"
#include "shelf/commit/snapshot.h"
#include "shelf/storage/publish.h"
#include "team/agree.h"

#include <errno.h>
#include <stdlib.h>

enum { DEFAULT_KEEP = 2 };

/* Reading this much adds milliseconds to a commit. */
enum { MOST_REREAD_NAMES = 64, MOST_REREAD_BYTES = 16 << 20 };

static stow_status check_writers(const stow_shelf_options *o) {
    if (o->writers < 0 || o->writers > STOW_MAX_WRITERS)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "writers is %d; it may be 0 to %d", o->writers,
                         STOW_MAX_WRITERS);
    if (o->writers_per_node < 0)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "writers_per_node is negative");
    if (o->stripe_bytes < 0 || o->stripe_bytes > 4 * STOW_GIB ||
        o->stripe_bytes % STOW_ALIGNED_BYTES)
        return STOW_FAIL(STOW_ERR_ARGUMENT,
                         "stripe_bytes is %" PRId64
                         ", but must be a multiple of 64 KiB, up to 4 GiB",
                         o->stripe_bytes);
    return STOW_OK;
}

static stow_status check_open(const char *path, const stow_shelf_options *options) {
    if (!path || !*path) return STOW_FAIL(STOW_ERR_ARGUMENT, "the path is NULL or empty");
    if (options->keep < STOW_KEEP_ALL)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "cannot keep %" PRId64 " generations", options->keep);
    if (options->generation < 0)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "generations count from 1, so there is no %" PRId64,
                         options->generation);
    if (options->max_snapshot_bytes < 0)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "max_snapshot_bytes is negative");
    if (options->trusting && options->thorough)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "a shelf cannot be both trusting and thorough");
    if (options->afresh && options->read_only)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "a read-only shelf cannot start afresh");
    STOW_TRY(check_writers(options));
    return STOW_CHECK_RESERVED(options, "the shelf's options");
}

static uint64_t hash_options(const stow_shelf_options *o) {
    int64_t settings[] = {o->keep,    o->generation,       o->read_only,   o->must_exist,
                          o->afresh,  o->trusting,         o->thorough,    o->max_snapshot_bytes,
                          o->writers, o->writers_per_node, o->stripe_bytes};
    return STOW_HASH(settings, 0);
}

static stow_status enter_directory(stow_shelf *shelf, const char *path) {
    const stow_shelf_options *o = &shelf->options;
    STOW_TRY(stow_directory_open(path, o->must_exist || o->read_only || o->generation,
                                 &shelf->directory));
    return o->read_only ? STOW_OK : stow_lock_take(&shelf->directory, &shelf->lock);
}

stow_status stow_shelf_begin(stow_team *team, const char *path, const stow_shelf_options *options,
                             stow_status status, stow_shelf **out) {
    team = stow_team_or_solo(team);
    stow_shelf *shelf = *out = calloc(1, sizeof *shelf);
    if (status == STOW_OK) status = shelf ? check_open(path, options) : STOW_NO_MEMORY();
    stow_digest digests[] = {{"the path", stow_hash_text(path)},
                             {"the options", hash_options(options)}};
    STOW_TRY(STOW_AGREE_ON(team, status, digests));
    shelf->team = stow_team_hold(team);
    stow_label_init(&shelf->label, team, "shelf", ++team->handles_ever);
    stow_label_detail(&shelf->label, "%s", path);
    shelf->options = *options;
    STOW_TRY(stow_agree(team, team->rank == 0 ? enter_directory(shelf, path) : STOW_OK));
    return stow_team_broadcast(team, &shelf->directory, sizeof shelf->directory, 0);
}

/* Finishes for a job that was killed just after it published. */
static void tidy(const stow_shelf *shelf) {
    if (!shelf->lock.is_taken || shelf->newest == 0) return;
    stow_delete_drafts(&shelf->directory, shelf->newest);
    stow_point_at_latest(&shelf->directory, shelf->newest);
}

stow_status stow_shelf_open(stow_team *team, const char *path, const stow_shelf_options *options,
                            stow_shelf **out) {
    static const stow_shelf_options defaults;
    STOW_COLLECTIVE(stow_team_or_solo(team), __func__);
    if (!options) options = &defaults;
    stow_shelf *shelf = NULL;
    stow_status status = stow_shelf_begin(team, path, options, STOW_CHECK_OUT(out), &shelf);
    if (status == STOW_OK) status = stow_shelf_choose_generation(shelf);
    if (status == STOW_ERR_DAMAGED && options->afresh && !options->generation) status = STOW_OK;
    if (status == STOW_OK && out)
        tidy(shelf);
    else
        stow_shelf_close(shelf);
    if (out) *out = status == STOW_OK ? shelf : NULL;
    return stow_explain(status, "cannot open shelf %s", path ? path : "");
}

void stow_entry_undeclare(stow_entry *entry) {
    if (entry->value || entry->pointer)
        stow_array_destroy(entry->array);
    else
        stow_array_drop(entry->array);
    entry->array = NULL;
    entry->value = NULL;
    entry->pointer = NULL;
    entry->is_optional = entry->is_restored = entry->is_current = entry->is_steady = false;
}

stow_status stow_shelf_close(stow_shelf *shelf) {
    if (!shelf) return STOW_OK;
    STOW_SHELF_COLLECTIVE(shelf);
    stow_status status = stow_shelf_wait_aloud(shelf);
    if (shelf->last_failure != STOW_OK)
        status = STOW_FAIL(shelf->last_failure, "the last commit to shelf %s failed",
                           shelf->directory.text);
    stow_lock_release(&shelf->lock);
    stow_file_drop(&shelf->held);
    stow_snapshot_free(&shelf->snapshot);
    stow_format_forget(shelf->template);
    for (int64_t i = 0; i < shelf->catalog.entries.count; i++)
        stow_entry_undeclare(shelf->catalog.entries.items[i]);
    stow_catalog_free(&shelf->catalog);
    free(shelf->removed.items);
    free(shelf->audited.items);
    stow_team_release(shelf->team);
    stow_retire(shelf, &shelf->label);
    return status;
}

/* Nothing that a caller can observe changes, so it takes a const shelf. */
void stow_shelf_sweep(const stow_shelf *shelf) {
    stow_check_alive("a query", &shelf->label);
    if (shelf->arrays_gone == shelf->team->arrays_gone) return;
    stow_shelf *swept = (stow_shelf *)shelf;
    swept->arrays_gone = shelf->team->arrays_gone;
    for (int64_t i = 0; i < shelf->catalog.entries.count; i++) {
        stow_entry *entry = shelf->catalog.entries.items[i];
        if (entry->array && entry->array->is_destroyed) stow_entry_undeclare(entry);
    }
    stow_catalog_drop_vacant(&swept->catalog);
}

stow_status stow_shelf_lookup(const stow_shelf *shelf, const char *name, stow_entry **entry) {
    stow_shelf_sweep(shelf);
    STOW_TRY(stow_check_name(stow_bare_name(name)));
    *entry = stow_catalog_find(&shelf->catalog, stow_bare_name(name));
    return *entry ? STOW_OK : STOW_FAIL(STOW_ERR_NOT_FOUND, "there is no such name");
}

stow_status stow_shelf_lookup_stored(const stow_shelf *shelf, const char *name,
                                     stow_entry **entry) {
    STOW_TRY(stow_shelf_check_sound(shelf));
    STOW_TRY(stow_shelf_lookup(shelf, name, entry));
    return (*entry)->is_stored ? STOW_OK
                               : STOW_FAIL(STOW_ERR_NOT_FOUND, "it has not been committed yet");
}

void stow_shelf_advance(const stow_shelf *shelf, int64_t bytes) {
    const stow_progress *progress = &shelf->options.progress;
    if (progress->advance) progress->advance(progress->context, bytes);
}

bool stow_shelf_rereads(const stow_shelf *shelf, int64_t names, int64_t bytes) {
    return shelf->options.thorough ||
           (!shelf->options.trusting && names <= MOST_REREAD_NAMES && bytes <= MOST_REREAD_BYTES);
}

int64_t stow_shelf_keep(const stow_shelf *shelf) {
    if (shelf->options.keep) return shelf->options.keep;
    return shelf->catalog.generation.keep ? shelf->catalog.generation.keep : DEFAULT_KEEP;
}

stow_status stow_shelf_agree(const stow_shelf *shelf, stow_status status, const char *name,
                             uint64_t arguments) {
    stow_digest digests[] = {{"the name", stow_hash_text(stow_bare_name(name))},
                             {"the arguments", arguments}};
    return STOW_AGREE_ON(shelf->team, status, digests);
}

stow_status stow_shelf_explain(stow_status status, const stow_shelf *shelf, const char *verb,
                               const char *name) {
    if (status == STOW_OK) return status;
    return stow_explain(status, "cannot %s \"%s\" on shelf %s", verb,
                        stow_is_printable(name) ? name : "?", shelf->directory.text);
}

stow_status stow_shelf_check_sound(const stow_shelf *shelf) {
    if (shelf->commit)
        return STOW_FAIL(STOW_ERR_STATE, "a commit is under way; call stow_shelf_wait() first");
    if (!shelf->is_broken) return STOW_OK;
    return STOW_FAIL(STOW_ERR_STATE, "an earlier call failed half way; open the shelf again");
}

stow_status stow_shelf_open_file(const stow_shelf *shelf, stow_file *file, const stow_path *path,
                                 int flags) {
    stow_status status = stow_file_open(file, path->text, flags);
    if (status == STOW_OK || (file->error != ENOENT && file->error != ENOTDIR)) return status;
    stow_path latest = stow_member_path(&shelf->directory, STOW_LATEST_NAME);
    bool sees_a_shelf = shelf->team->node == 0 || !stow_is_absent(&latest);
    if (shelf->options.read_only && sees_a_shelf)
        return STOW_FAIL(STOW_ERR_CONFLICT,
                         "%s has been pruned since the shelf was opened, or host %s does not see "
                         "what rank 0 sees; open the shelf again, or pin the generation",
                         path->text, stow_host_text().text);
    if (shelf->team->node == 0) return status;
    return STOW_FAIL(status,
                     "%s; host %s does not see what rank 0 sees: put the shelf on a file "
                     "system that all nodes share",
                     stow_error_message(), stow_host_text().text);
}
