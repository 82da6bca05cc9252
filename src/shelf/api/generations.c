/* Managing the generations of a shelf that is not open. */
#include "shelf/api/api.h"
#include "shelf/format/format.h"

#include <stdio.h>

/* Opens the shelf without choosing a generation. Free it whatever the status. */
static stow_status begin(const char *path, stow_shelf_options options, bool lists,
                         stow_shelf **shelf) {
    options.must_exist = options.only_if_idle = true;
    STOW_TRY(stow_shelf_begin(NULL, path, &options, STOW_OK, shelf));
    return lists ? stow_inventory_list(&(*shelf)->inventory) : STOW_OK;
}

#define READING ((stow_shelf_options){.read_only = true})

static stow_status end(stow_shelf *shelf, stow_status status, const char *verb, const char *path,
                       int64_t number) {
    stow_shelf_free(shelf);
    if (!path) path = "";
    if (number == 0) return stow_explain(status, "cannot %s shelf %s", verb, path);
    return stow_explain(status, "cannot %s generation %" PRId64 " of shelf %s", verb, number, path);
}

stow_status stow_generations_list(const char *path, stow_generation_visitor *visit, void *context) {
    STOW_NEED(visit);
    stow_shelf *shelf = NULL;
    stow_status status = begin(path, READING, true, &shelf);
    if (status == STOW_OK) {
        const stow_history *history = &shelf->inventory.history;
        STOW_FOR_EACH(known, history->generations) visit(context, known->number);
        if (stow_history_choose(history).outcome == STOW_MISSING) visit(context, history->latest);
    }
    return end(shelf, status, "list", path, 0);
}

typedef struct line_visit {
    stow_generation_visitor *visit;
    void *context;
} line_visit;

static bool visit_number(void *context, const stow_known *known) {
    const line_visit *v = context;
    v->visit(v->context, known->number);
    return true;
}

stow_status stow_generations_line(const char *path, int64_t generation,
                                  stow_generation_visitor *visit, void *context) {
    STOW_NEED(visit);
    stow_shelf *shelf = NULL;
    stow_status status = begin(path, READING, true, &shelf);
    if (status == STOW_OK)
        status = stow_inventory_walk(&shelf->inventory, generation, visit_number,
                                     &(line_visit){visit, context});
    return end(shelf, status, "follow", path, generation);
}

stow_status stow_generation_of_step(const char *path, int64_t step, int64_t *generation) {
    STOW_NEED(generation);
    stow_shelf *shelf = NULL;
    stow_status status = begin(path, READING, true, &shelf);
    if (status == STOW_OK) status = stow_inventory_find_step(&shelf->inventory, step, generation);
    return end(shelf, status, "search", path, 0);
}

/* It lists the directory only for a generation that has no file of its own name. */
static stow_status open_generation(stow_shelf *shelf, int64_t number, stow_file *file) {
    const stow_file_id id = {.generation = number};
    stow_status status = stow_open_stored(&shelf->io.directory, &id, file);
    if (status != STOW_ERR_NOT_FOUND) return status;
    STOW_TRY(stow_inventory_list(&shelf->inventory));
    return stow_open_stored(&shelf->io.directory, &id, file);
}

static stow_status describe(stow_shelf *shelf, stow_generation_info *info) {
    const stow_directory *directory = &shelf->io.directory;
    stow_file file;
    stow_generation record;
    stow_status status = open_generation(shelf, info->number, &file);
    info->is_pinned = !directory->is_one_file && stow_is_pinned(directory, info->number);
    snprintf(info->file, sizeof info->file, "%.31s",
             stow_member_name(directory, &(stow_file_id){.generation = info->number}).text);
    if (status == STOW_OK) status = stow_format_read_record(&file, info->number, &record, NULL);
    stow_file_drop(&file);
    STOW_TRY(status);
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
    stow_shelf *shelf = NULL;
    stow_status status = begin(path, READING, false, &shelf);
    if (status == STOW_OK) status = describe(shelf, info);
    /* A latest.h5 that is no link stands in for a damaged twin, which only a listing finds out. */
    if (status == STOW_ERR_DAMAGED && !stow_latest_number(&shelf->io.directory)) {
        (void)stow_inventory_list(&shelf->inventory);
        status = describe(shelf, info);
    }
    return end(shelf, status, "describe", path, generation);
}

/* Holding the file keeps a pruner from deleting it between the look and the pin. */
static stow_status pin(stow_shelf *shelf, int64_t number, bool pinned) {
    const stow_directory *directory = &shelf->io.directory;
    const stow_text name = stow_numbered_name(number, ".pin");
    stow_file file;
    if (directory->is_one_file)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "a shelf is a directory, but this is a file");
    STOW_TRY(open_generation(shelf, number, &file));
    stow_file_hold(&file);
    stow_status status = stow_member_set(directory, name.text, pinned);
    if (status == STOW_OK &&
        stow_member_is_absent(
            directory, stow_member_name(directory, &(stow_file_id){.generation = number}).text)) {
        (void)stow_member_set(directory, name.text, false);
        status = STOW_FAIL(STOW_ERR_NOT_FOUND, "it has just been pruned");
    }
    stow_file_drop(&file);
    return status == STOW_OK ? stow_directory_sync(directory, ".") : status;
}

stow_status stow_generation_pin(const char *path, int64_t generation, bool pinned) {
    stow_shelf *shelf = NULL;
    stow_status status = begin(path, READING, false, &shelf);
    return end(shelf, status == STOW_OK ? pin(shelf, generation, pinned) : status,
               pinned ? "pin" : "unpin", path, generation);
}

stow_status stow_generations_unlock(const char *path) {
    stow_shelf *shelf = NULL;
    stow_status status =
        stow_shelf_begin(NULL, path, &(stow_shelf_options){.must_exist = true}, STOW_OK, &shelf);
    return end(shelf, status, "unlock", path, 0);
}

stow_status stow_generation_delete(const char *path, int64_t generation) {
    stow_shelf *shelf = NULL;
    stow_status status = begin(path, (stow_shelf_options){0}, true, &shelf);
    return end(shelf,
               status == STOW_OK ? stow_delete_generation(&shelf->inventory, generation) : status,
               "delete", path, generation);
}

stow_status stow_generations_prune(const char *path, const stow_prune_options *options) {
    static const stow_prune_options defaults;
    if (!options) options = &defaults;
    stow_shelf *shelf = NULL;
    stow_status status = STOW_CHECK_RESERVED(options, "the options");
    if (status == STOW_OK)
        status = begin(path,
                       (stow_shelf_options){.keep = options->keep,
                                            .read_only = options->dry_run,
                                            .progress = options->progress},
                       true, &shelf);
    return end(shelf, status == STOW_OK ? stow_prune_idle(&shelf->inventory, options) : status,
               "prune", path, 0);
}
