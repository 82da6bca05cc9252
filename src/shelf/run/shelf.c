/* Making and freeing a shelf, and what its calls share. */
#include "shelf/run/shelf.h"

#include "core/base/text.h"
#include "shelf/format/format.h"

#include <unistd.h>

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
    if (options->local && options->read_only)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "a read-only shelf has no use for a local directory");
    if (options->step && options->generation)
        return STOW_FAIL(STOW_ERR_ARGUMENT,
                         "a generation is chosen by its number or its step, not both");
    STOW_TRY(check_writers(options));
    return STOW_CHECK_RESERVED(options, "the shelf's options");
}

static uint64_t hash_options(const stow_shelf_options *o) {
    int64_t settings[] = {o->keep,
                          o->generation,
                          o->read_only,
                          o->must_exist,
                          o->afresh,
                          o->trusting,
                          o->thorough,
                          o->max_snapshot_bytes,
                          o->writers,
                          o->writers_per_node,
                          o->stripe_bytes,
                          o->step != NULL,
                          o->step ? *o->step : 0,
                          o->reversed_axes,
                          o->only_if_idle,
                          o->local != NULL};
    return STOW_HASH(settings, 0);
}

static stow_status check_is_export(const stow_directory *directory) {
    stow_file file;
    STOW_TRY(stow_open_stored(directory, &(stow_file_id){.generation = directory->renamed}, &file));
    const bool is_foreign = stow_format_is_foreign(&file);
    stow_file_drop(&file);
    if (!is_foreign) return STOW_OK;
    return STOW_FAIL(
        STOW_ERR_ARGUMENT,
        "a shelf is a directory, but this is a file, and not one that Stowage exported");
}

static stow_status enter_directory(stow_shelf *shelf, const char *path) {
    const stow_shelf_options *o = &shelf->io.options;
    stow_directory *directory = &shelf->io.directory;
    const bool must_exist = o->must_exist || o->generation || o->step;
    STOW_TRY(stow_directory_open(path,
                                 o->read_only ? STOW_MAY_BE_FILE
                                 : must_exist ? STOW_MUST_EXIST
                                              : STOW_MAY_CREATE,
                                 directory));
    if (directory->is_one_file) return check_is_export(directory);
    if (o->read_only) return STOW_OK;
    if (o->only_if_idle) STOW_TRY(stow_lock_check_unsigned(directory));
    return stow_lock_take(directory, &shelf->lock);
}

/* The path may lead through a link that only rank 0's host has, as on a server of NFS. */
static void find_on_this_host(stow_directory *directory, const char *path) {
    stow_path own;
    if (!directory->is_one_file && access(directory->path.text, F_OK) != 0 &&
        realpath(path, own.text))
        directory->path = own;
}

stow_status stow_shelf_begin(stow_team *team, const char *path, const stow_shelf_options *options,
                             stow_status status, stow_shelf **out) {
    team = stow_team_or_solo(team);
    stow_shelf *shelf = *out = calloc(1, sizeof *shelf);
    if (shelf) pthread_mutex_init(&shelf->mutex, NULL);
    if (status == STOW_OK) status = shelf ? check_open(path, options) : STOW_NO_MEMORY();
    stow_digest digests[] = {{"the path", stow_hash_text(path)},
                             {"the options", hash_options(options)}};
    STOW_TRY(STOW_AGREE_ON(team, status, digests));
    shelf->io.team = stow_team_hold(team);
    stow_label_init(&shelf->label, team, "shelf", ++team->handles_ever);
    stow_label_detail(&shelf->label, "%s", path);
    shelf->io.options = *options;
    shelf->inventory.io = &shelf->io;
    STOW_TRY(stow_agree(team, team->rank == 0 ? enter_directory(shelf, path) : STOW_OK));
    status = stow_team_broadcast(team, &shelf->io.directory, sizeof shelf->io.directory, 0);
    shelf->io.directory.is_open = team->rank == 0;
    if (team->node != 0) find_on_this_host(&shelf->io.directory, path);
    return status;
}

void stow_shelf_free(stow_shelf *shelf) {
    if (!shelf) return;
    stow_lock_release(&shelf->io.directory, &shelf->lock);
    stow_file_drop(&shelf->io.held);
    stow_directory_close(&shelf->io.directory);
    stow_snapshot_free(&shelf->snapshot);
    stow_format_forget(shelf->template);
    STOW_FOR_EACH(entry, shelf->entries) {
        stow_shelf_undeclare(shelf, *entry);
        stow_entry_drop_changes(*entry);
        free(*entry);
    }
    free((void *)shelf->entries.items);
    stow_shelf_forget_hidden(shelf);
    stow_catalog_free(&shelf->catalog);
    stow_catalog_free(&shelf->local.catalog);
    stow_tier_free(&shelf->local.tier);
    stow_tier_free(&shelf->local.named);
    stow_inventory_free(&shelf->inventory);
    pthread_mutex_destroy(&shelf->mutex);
    stow_team_release(shelf->io.team);
    stow_retire(shelf, &shelf->label);
}

stow_status stow_shelf_agree(const stow_shelf *shelf, stow_status status, const char *name,
                             uint64_t arguments) {
    stow_digest digests[] = {{"the name", stow_hash_text(stow_bare_name(name))},
                             {"the arguments", arguments}};
    return STOW_AGREE_ON(shelf->io.team, status, digests);
}

stow_status stow_shelf_explain(stow_status status, const stow_shelf *shelf, const char *verb,
                               const char *name) {
    if (status == STOW_OK) return status;
    return stow_explain(status, "cannot %s \"%s\" on shelf %s", verb,
                        stow_is_printable(name) ? name : "?", shelf->io.directory.path.text);
}

stow_status stow_shelf_check_sound(const stow_shelf *shelf) {
    if (shelf->commit)
        return STOW_FAIL(STOW_ERR_STATE, "a commit is under way; call stow_shelf_wait() first");
    if (!shelf->is_broken) return STOW_OK;
    return STOW_FAIL(STOW_ERR_STATE, "an earlier call failed half way; open the shelf again");
}

void stow_shelf_check_invariants(const stow_shelf *shelf) {
    for (int64_t i = 0; shelf->io.team->is_checked && !shelf->is_broken && i < shelf->entries.count;
         i++) {
        const stow_entry *e = shelf->entries.items[i];
        const bool is_hidden = stow_shelf_hides(shelf, e->name);
        if ((i == 0 || strcmp(shelf->entries.items[i - 1]->name, e->name) < 0) &&
            e->stored == (is_hidden ? NULL : stow_shelf_current(shelf, e->name)) &&
            (e->state >= STOW_DECLARED) == (e->binding.array != NULL) &&
            (e->state == STOW_PUT) == (e->put != NULL) && (e->state != STOW_CARRIED || e->stored))
            continue;
        stow_set_message("the shelf's entry \"%s\" is inconsistent: a fault of Stowage", e->name);
        stow_abort(NULL, 0);
    }
}
