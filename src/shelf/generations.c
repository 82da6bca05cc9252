/* Managing the generations of a shelf that is not open. */
#include "shelf/pruning.h"
#include "shelf/storage/publish.h"

#include <stdio.h>
#include <stdlib.h>

static stow_status find_directory(const char *path, stow_path *directory) {
    if (!path || !*path) return STOW_FAIL(STOW_ERR_ARGUMENT, "the path is NULL or empty");
    return stow_directory_open(path, true, directory);
}

static stow_status explain(stow_status status, const char *verb, const char *path, int64_t number) {
    return stow_explain(status, "cannot %s generation %" PRId64 " of shelf %s", verb, number,
                        path ? path : "");
}

stow_status stow_generations_list(const char *path, stow_generation_visitor *visit, void *context) {
    STOW_NEED(visit);
    stow_path directory;
    stow_numbers all = {0};
    stow_status status = find_directory(path, &directory);
    if (status == STOW_OK) status = stow_list_generations(&directory, &all);
    for (int64_t i = 0; i < all.count && status == STOW_OK; i++) visit(context, all.items[i]);
    free(all.items);
    return stow_explain(status, "cannot list shelf %s", path ? path : "");
}

static stow_status describe(const char *path, stow_generation_info *info) {
    stow_path directory;
    STOW_TRY(find_directory(path, &directory));
    stow_path pin = stow_pin_path(&directory, info->number);
    info->is_pinned = !stow_is_absent(&pin);
    snprintf(info->file, sizeof info->file, "%.31s",
             stow_volume_name(&(stow_volume){.generation = info->number}).text);
    stow_generation record;
    STOW_TRY(stow_format_read_record(&directory, info->number, &record, NULL));
    info->parent = record.parent;
    info->step = record.step;
    info->time = record.time;
    info->made = record.made;
    info->ranks = record.ranks;
    info->restarts = record.restarts;
    snprintf(info->job, sizeof info->job, "%s", record.job);
    info->keep = record.keep;
    info->has_step = record.has_step;
    info->has_time = record.has_time;
    return STOW_OK;
}

stow_status stow_generation_describe(const char *path, int64_t generation,
                                     stow_generation_info *info) {
    STOW_NEED(info);
    *info = (stow_generation_info){.number = generation};
    return explain(describe(path, info), "describe", path, generation);
}

/* Holding the file keeps a pruner from deleting it between the look and the pin. */
static stow_status pin(const char *path, int64_t number, bool pinned) {
    stow_path directory;
    stow_file file;
    STOW_TRY(find_directory(path, &directory));
    STOW_TRY(stow_open_generation(&directory, number, &file));
    stow_file_hold(&file);
    stow_status status = stow_set_pin(&directory, number, pinned);
    if (status == STOW_OK && stow_is_absent(&file.path)) {
        (void)stow_set_pin(&directory, number, false);
        status = STOW_FAIL(STOW_ERR_NOT_FOUND, "it has just been pruned");
    }
    stow_file_drop(&file);
    STOW_TRY(status);
    return stow_sync_directory(directory.text);
}

stow_status stow_generation_pin(const char *path, int64_t generation, bool pinned) {
    return explain(pin(path, generation, pinned), pinned ? "pin" : "unpin", path, generation);
}

/* latest.h5 moves first: left alone in the directory, it would say that a purge had struck. */
static stow_status clear(const stow_path *directory, stow_clearance *clearance) {
    int64_t newest = INT64_MAX;
    do STOW_TRY(stow_directory_newest(directory, newest, &newest));
    while (stow_numbers_have(&clearance->generations, newest));
    stow_clear_leftovers(directory);
    stow_find_unneeded(directory, NULL, clearance);
    if (newest > 0 || clearance->generations.count > 0) stow_point_at_latest(directory, newest);
    stow_status status = stow_clear(directory, clearance);
    if (status == STOW_OK) return stow_sync_directory(directory->text);
    if (stow_directory_newest(directory, INT64_MAX, &newest) == STOW_OK)
        stow_point_at_latest(directory, newest);
    return status;
}

stow_status stow_generation_delete(const char *path, int64_t generation) {
    stow_shelf *shelf = NULL;
    stow_clearance clearance = {0};
    stow_file file = {0};
    stow_status status =
        stow_shelf_begin(NULL, path, &(stow_shelf_options){.must_exist = true}, STOW_OK, &shelf);
    if (status == STOW_OK) status = stow_open_generation(&shelf->directory, generation, &file);
    stow_file_drop(&file);
    if (status == STOW_OK) status = STOW_APPEND(&clearance.generations, generation);
    if (status == STOW_OK) status = clear(&shelf->directory, &clearance);
    stow_clearance_free(&clearance);
    stow_shelf_close(shelf);
    return explain(status, "delete", path, generation);
}

/* `keep` is 0 until a whole generation has said what it is. */
static stow_fate judge(const stow_shelf *shelf, int64_t number, int64_t *keep, int64_t *kept) {
    const stow_path *directory = &shelf->directory;
    bool is_due = *keep > 0 && *kept >= *keep;
    stow_fate fate = stow_foresee_fate(directory, number);
    if (is_due && fate != STOW_FATE_DELETED) return fate;
    stow_generation record;
    if (stow_format_read_record(directory, number, &record, NULL) != STOW_OK)
        return STOW_FATE_DAMAGED;
    if (*keep == 0) *keep = record.keep;
    if (*keep != STOW_KEEP_ALL && stow_audit(shelf, number, true) != STOW_OK)
        return STOW_FATE_DAMAGED;
    ++*kept;
    return is_due ? STOW_FATE_DELETED : STOW_FATE_KEPT;
}

/* Nothing is told before it has happened. */
static stow_status prune(const stow_shelf *shelf, const stow_prune_options *options) {
    stow_numbers all = {0}, fates = {0};
    stow_clearance clearance = {0};
    stow_status status = stow_list_generations(&shelf->directory, &all);
    for (int64_t i = all.count - 1, keep = options->keep, kept = 0; i >= 0 && status == STOW_OK;
         i--) {
        stow_fate fate = judge(shelf, all.items[i], &keep, &kept);
        status = STOW_APPEND(&fates, fate);
        if (status == STOW_OK && fate == STOW_FATE_DELETED)
            status = STOW_APPEND(&clearance.generations, all.items[i]);
    }
    if (status == STOW_OK && !options->dry_run) status = clear(&shelf->directory, &clearance);
    for (int64_t i = 0; i < fates.count && status == STOW_OK && options->visit; i++)
        options->visit(options->context, all.items[all.count - 1 - i], (stow_fate)fates.items[i]);
    stow_clearance_free(&clearance);
    free(all.items);
    free(fates.items);
    return status;
}

stow_status stow_generations_prune(const char *path, const stow_prune_options *options) {
    static const stow_prune_options defaults;
    if (!options) options = &defaults;
    stow_shelf_options opening = {.keep = options->keep,
                                  .read_only = options->dry_run,
                                  .must_exist = true,
                                  .progress = options->progress};
    stow_shelf *shelf = NULL;
    stow_status status =
        stow_shelf_begin(NULL, path, &opening, STOW_CHECK_RESERVED(options, "the options"), &shelf);
    if (status == STOW_OK) status = prune(shelf, options);
    stow_shelf_close(shelf);
    return stow_explain(status, "cannot prune shelf %s", path ? path : "");
}
