/* Opening and closing a shelf, and what its calls share. */
#include "shelf/shelf.h"

#include "core/hash.h"
#include "shelf/names.h"
#include "team/agree.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { DEFAULT_KEEP = 2 };

static stow_status check_open(const char *path, const stow_shelf_options *options) {
    if (!path || !*path) return STOW_FAIL(STOW_ERR_ARGUMENT, "the path is NULL or empty");
    if (options->keep < STOW_KEEP_ALL)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "cannot keep %" PRId64 " generations", options->keep);
    return STOW_CHECK_RESERVED(options, "the shelf's options");
}

static stow_status find_generations(stow_shelf *shelf, const char *path, bool must_exist) {
    const stow_team *team = shelf->team;
    stow_status status = STOW_OK;
    if (team->rank == 0) status = stow_directory_open(path, must_exist, &shelf->directory);
    if (team->rank == 0 && status == STOW_OK)
        status = stow_directory_newest(&shelf->directory, INT64_MAX, &shelf->newest);
    STOW_TRY(stow_agree(team, status));
    STOW_TRY(stow_team_broadcast(team, &shelf->directory, sizeof shelf->directory, 0));
    STOW_TRY(stow_team_broadcast(team, &shelf->newest, sizeof shelf->newest, 0));
    if (shelf->newest == 0)
        return stow_agree(team, team->rank == 0 && !shelf->afresh
                                    ? stow_directory_check_never_used(&shelf->directory)
                                    : STOW_OK);
    status = stow_shelf_step_back(shelf, shelf->newest + 1, STOW_OK);
    return status == STOW_ERR_DAMAGED && shelf->afresh ? STOW_OK : status;
}

stow_status stow_shelf_open(stow_team *team, const char *path, const stow_shelf_options *options,
                            stow_shelf **out) {
    static const stow_shelf_options defaults;
    if (!options) options = &defaults;
    if (out) *out = NULL;
    team = stow_team_or_solo(team);
    stow_shelf *shelf = calloc(1, sizeof *shelf);
    stow_status status = shelf ? STOW_CHECK_OUT(out) : STOW_NO_MEMORY();
    if (status == STOW_OK) status = check_open(path, options);
    stow_opinion opinions[] = {
        {"the path", stow_hash_text(path)},
        {"the options", STOW_HASH(options->keep, 2U * options->must_exist + options->afresh)}};
    status = STOW_AGREE_ON(team, status, opinions);
    if (status == STOW_OK) {
        shelf->team = stow_team_hold(team);
        shelf->keep = options->keep ? options->keep : DEFAULT_KEEP;
        shelf->afresh = options->afresh;
        status = find_generations(shelf, path, options->must_exist);
    }
    if (status == STOW_OK)
        *out = shelf;
    else
        stow_shelf_close(shelf);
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
    entry->is_optional = entry->is_restored = entry->is_current = false;
}

void stow_shelf_close(stow_shelf *shelf) {
    if (!shelf) return;
    for (int64_t i = 0; i < shelf->catalog.entries.count; i++)
        stow_entry_undeclare(shelf->catalog.entries.items[i]);
    stow_catalog_free(&shelf->catalog);
    free(shelf->removed.items);
    stow_team_destroy(shelf->team);
    free(shelf);
}

/* Nothing that a caller can observe changes, so it takes a const shelf. */
void stow_shelf_sweep(const stow_shelf *shelf) {
    if (shelf->arrays_gone == shelf->team->arrays_gone) return;
    stow_shelf *swept = (stow_shelf *)shelf;
    swept->arrays_gone = shelf->team->arrays_gone;
    for (int64_t i = shelf->catalog.entries.count - 1; i >= 0; i--) {
        stow_entry *entry = shelf->catalog.entries.items[i];
        if (!entry->array || !entry->array->is_destroyed) continue;
        stow_entry_undeclare(entry);
        if (!entry->is_stored) stow_catalog_delete(&swept->catalog, i);
    }
}

stow_status stow_shelf_lookup(const stow_shelf *shelf, const char *name, stow_entry **entry) {
    stow_shelf_sweep(shelf);
    STOW_TRY(stow_check_name(stow_bare_name(name)));
    *entry = stow_catalog_find(&shelf->catalog, stow_bare_name(name));
    return *entry ? STOW_OK : STOW_FAIL(STOW_ERR_NOT_FOUND, "there is no such name");
}

stow_status stow_shelf_agree(const stow_shelf *shelf, stow_status status, const char *name,
                             uint64_t arguments) {
    stow_opinion opinions[] = {{"the name", stow_hash_text(stow_bare_name(name))},
                               {"the arguments", arguments}};
    return STOW_AGREE_ON(shelf->team, status, opinions);
}

stow_status stow_shelf_explain(stow_status status, const stow_shelf *shelf, const char *verb,
                               const char *name) {
    if (status == STOW_OK) return status;
    return stow_explain(status, "cannot %s \"%s\" on shelf %s", verb,
                        stow_is_printable(name) ? name : "?", shelf->directory.text);
}

bool stow_shelf_was_removed(const stow_shelf *shelf, const char *name) {
    for (int64_t i = 0; i < shelf->removed.count; i++)
        if (strcmp(shelf->removed.items[i].text, name) == 0) return true;
    return false;
}

stow_status stow_shelf_check_sound(const stow_shelf *shelf) {
    if (!shelf->is_broken) return STOW_OK;
    return STOW_FAIL(STOW_ERR_STATE, "an earlier call failed half way; open the shelf again");
}

stow_status stow_shelf_open_file(const stow_shelf *shelf, stow_file *file, const stow_path *path,
                                 int flags) {
    stow_status status = stow_file_open(file, path->text, flags);
    if (status == STOW_OK || shelf->team->node == 0 || access(path->text, F_OK) == 0) return status;
    return STOW_FAIL(status,
                     "%s; host %s does not see what rank 0 sees: put the shelf on a file "
                     "system that all nodes share",
                     stow_error_message(), stow_host_text().text);
}

stow_status stow_shelf_open_generation(const stow_shelf *shelf, stow_file *file) {
    stow_path path = stow_generation_path(&shelf->directory, shelf->catalog.generation.number);
    STOW_TRY(stow_shelf_open_file(shelf, file, &path, O_RDONLY));
    return stow_format_check_identity(file, &shelf->catalog.generation);
}
