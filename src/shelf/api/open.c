/* Opening, restoring, committing and closing. */
#include "shelf/api/api.h"
#include "shelf/restore/restore.h"

#include <stdio.h>

stow_status stow_shelf_open(stow_team *team, const char *path, const stow_shelf_options *options,
                            stow_shelf **out) {
    static const stow_shelf_options defaults;
    STOW_COLLECTIVE(stow_team_or_solo(team), __func__);
    stow_shelf *shelf = NULL;
    stow_opened opened = {0};
    stow_status status =
        stow_shelf_begin(team, path, options ? options : &defaults, STOW_CHECK_OUT(out), &shelf);
    const bool has_begun = status == STOW_OK;
    if (status == STOW_OK) status = stow_open_wanted(shelf, &opened);
    if (status == STOW_OK) status = stow_swap_generation(shelf, &opened);
    if (status == STOW_OK) status = stow_verify_if_suspect(shelf);
    if (has_begun) status = stow_local_open(shelf, status);
    if (status != STOW_OK || !out) stow_shelf_free(shelf);
    if (out) *out = status == STOW_OK ? shelf : NULL;
    return stow_explain(status, "cannot open shelf %s", path ? path : "");
}

/* Attributes of a declared array are set at each start, and go with its contents where those are
 * not or cannot be stored. */
static bool is_changed(const stow_shelf *shelf, const stow_entry *entry) {
    if (entry->state == STOW_PUT) return true;
    const stow_description *stored = stow_entry_description(entry);
    if (entry->edits.count == 0 || !stored || (entry->binding.array && shelf->io.options.read_only))
        return false;
    return stow_attributes_hash(&entry->edited, 0) != stow_attributes_hash(&stored->attributes, 0);
}

static void list_name(char *text, size_t room, int64_t *count, const char *name) {
    enum { MOST_NAMED = 5 };
    const size_t used = strlen(text);
    if (++*count <= MOST_NAMED)
        snprintf(text + used, room - used, "%s\"%s\"", used ? ", " : "", name);
    if (*count == MOST_NAMED + 1) snprintf(text + used, room - used, " and more");
}

stow_status stow_shelf_check_committed(const stow_shelf *shelf) {
    STOW_NEED(shelf);
    STOW_CHECK_ALIVE(shelf);
    char names[STOW_MESSAGE_BYTES] = "";
    int64_t count = 0;
    if (shelf->commit) return STOW_OK;
    STOW_FOR_EACH(entry, shelf->entries)
        if (is_changed(shelf, *entry)) list_name(names, sizeof names, &count, (*entry)->name);
    STOW_FOR_EACH(hidden, shelf->hidden)
        if ((*hidden)->is_removal && !STOW_FIND(&shelf->entries, (*hidden)->name) &&
            stow_shelf_current(shelf, (*hidden)->name))
            list_name(names, sizeof names, &count, (*hidden)->name);
    if (count == 0) return STOW_OK;
    return STOW_FAIL(STOW_ERR_STATE, "shelf %s has uncommitted changes to %s",
                     shelf->io.directory.path.text, names);
}

stow_status stow_shelf_close(stow_shelf *shelf) {
    if (!shelf) return STOW_OK;
    STOW_SHELF_COLLECTIVE(shelf);
    stow_status status = stow_commit_conclude(shelf);
    if (status == STOW_OK && (status = stow_shelf_check_committed(shelf)) != STOW_OK) {
        stow_set_message(
            "%s, which closing has dropped; commit first, or call stow_shelf_discard()",
            stow_error_message());
        if (shelf->io.team->rank == 0)
            fprintf(stderr, "stowage: warning: %s\n", stow_error_message());
    }
    stow_local_close(shelf);
    stow_shelf_free(shelf);
    return status;
}

stow_status stow_shelf_discard(stow_shelf *shelf) {
    if (!shelf) return STOW_OK;
    STOW_SHELF_COLLECTIVE(shelf);
    stow_status status = stow_commit_conclude(shelf);
    stow_local_close(shelf);
    stow_shelf_free(shelf);
    return status;
}

/* Doing nothing would look like a successful roll-back. */
static stow_status check_something_is_new(const stow_shelf *shelf) {
    STOW_FOR_EACH(entry, shelf->entries)
        if ((*entry)->binding.array && (*entry)->state != STOW_CURRENT) return STOW_OK;
    return STOW_FAIL(STOW_ERR_STATE, "nothing has been declared since the last commit; to go back "
                                     "to it, close the shelf and open it again");
}

static stow_status restore(stow_shelf *shelf, bool *resumes) {
    STOW_TRY(stow_shelf_check_sound(shelf));
    STOW_FOR_EACH(entry, shelf->entries) {
        /* Also those that are not loaded, so that a first run is ordered as a resumed one is. */
        if ((*entry)->binding.array && !stow_entry_is_lost(*entry))
            STOW_TRY(stow_array_settle((*entry)->binding.array));
        *resumes |= (*entry)->stored && !shelf->io.options.afresh;
    }
    if (shelf->has_committed) STOW_TRY(check_something_is_new(shelf));
    return *resumes || shelf->has_loaded || shelf->has_committed ? stow_restore(shelf, NULL)
                                                                 : STOW_OK;
}

stow_status stow_shelf_restore(stow_shelf *shelf, bool *resumed) {
    if (resumed) *resumed = false;
    STOW_SHELF_ENTER(shelf);
    STOW_TIME_AS(shelf->io.team, STOW_RESTORING, 1);
    bool resumes = false;
    stow_status status = restore(shelf, &resumes);
    if (resumed) *resumed = resumes && status == STOW_OK;
    return stow_explain(status, "cannot restore from shelf %s", shelf->io.directory.path.text);
}

stow_status stow_shelf_attach(stow_shelf *shelf, const char *name, const stow_spec *spec,
                              stow_array **out, bool *found) {
    if (found) *found = false;
    STOW_COLLECTIVE(shelf ? shelf->io.team : NULL, __func__, .first = &shelf->label);
    STOW_TRY(stow_shelf_array(shelf, name, spec, out));
    STOW_TIME_AS(shelf->io.team, STOW_RESTORING, 1);
    stow_entry *entry = STOW_FIND(&shelf->entries, stow_bare_name(name));
    /* It may have been in a generation that was passed over. */
    const bool may_be_lost = !shelf->io.options.afresh && shelf->has_fallen_back;
    entry->binding.is_optional = !entry->stored && !may_be_lost;
    stow_status status = stow_shelf_check_sound(shelf);
    if (status == STOW_OK && !entry->stored && !found && shelf->io.options.read_only)
        status = STOW_FAIL(STOW_ERR_NOT_FOUND,
                           "there is no such name, and a read-only shelf cannot get one");
    if (shelf->io.options.read_only) status = stow_agree(shelf->io.team, status);
    if (status == STOW_OK && !entry->binding.is_optional) status = stow_restore(shelf, entry);
    if (found) *found = entry->binding.is_restored;
    if (status != STOW_OK) {
        stow_shelf_undeclare(shelf, entry);
        stow_shelf_drop_if_vacant(shelf, entry);
        stow_array_destroy(*out);
        *out = NULL;
    }
    return stow_shelf_explain(status, shelf, "attach", name);
}

stow_status stow_shelf_commit_with(stow_shelf *shelf, const stow_commit_options *options) {
    static const stow_commit_options defaults;
    double began = stow_seconds();
    STOW_NEED(shelf);
    STOW_COLLECTIVE(shelf->io.team, "stow_shelf_commit", .first = &shelf->label);
    STOW_TIME_AS(shelf->io.team, STOW_COMMITTING, 1);
    STOW_TRY(stow_commit_wait(shelf));
    if (!options) options = &defaults;
    const bool forwent_spares = shelf->forgoes_spares;
    stow_status status = stow_commit_run(shelf, options, began);
    if (shelf->forgoes_spares != forwent_spares) status = stow_commit_run(shelf, options, began);
    return stow_explain(status, "cannot commit to shelf %s", shelf->io.directory.path.text);
}

stow_status stow_shelf_commit(stow_shelf *shelf) { return stow_shelf_commit_with(shelf, NULL); }

stow_status stow_shelf_wait(stow_shelf *shelf) {
    STOW_SHELF_ENTER(shelf);
    return STOW_OK;
}

stow_status stow_shelf_test(stow_shelf *shelf, bool *done) {
    STOW_NEED(shelf);
    STOW_NEED(done);
    STOW_SHELF_COLLECTIVE(shelf);
    return stow_commit_test(shelf, done);
}

stow_status stow_shelf_describe_commit(const stow_shelf *shelf, stow_commit_info *info) {
    STOW_NEED(shelf);
    STOW_NEED(info);
    *info = shelf->report;
    return STOW_OK;
}
