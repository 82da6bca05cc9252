#include "arguments/place.h"

#include "base/text.h"
#include "output/progress.h"
#include "output/say.h"

#include <string.h>
#include <sys/stat.h>

typedef struct numbers {
    int64_t *items, count, room;
} numbers;

bool read_place(const arguments *given, int operand, place *out) {
    char *word = given->operands[operand], *at = strrchr(word, '@');
    struct stat about;
    *out = (place){.path = word};
    if (!at || at == word || (stat(word, &about) == 0 && S_ISDIR(about.st_mode))) return true;
    out->has_step = strncmp(at, "@step=", 6) == 0;
    char *digits = at + (out->has_step ? 6 : 1), *end = digits + strspn(digits, "-0123456789");
    if (end[strspn(end, "/")] != '\0') return true;
    phrase number = {""};
    extend(&number, "%.*s", (int)(end - digits), digits);
    if (!read_count(number.text, out->has_step ? INT64_MIN : 1,
                    out->has_step ? &out->step : &out->generation)) {
        misuse(given, "in %s, the @ needs a generation's number, from 1 up, or step=STEP", word);
        return false;
    }
    *at = '\0';
    return true;
}

bool read_whole_shelf(const arguments *given, int operand, place *out) {
    if (!read_place(given, operand, out)) return false;
    if (!names_generation(out)) return true;
    misuse(given, "this works on a whole shelf, so give %s without %s%" PRId64, out->path,
           out->has_step ? "@step=" : "@", out->has_step ? out->step : out->generation);
    return false;
}

bool is_hdf5_name(const char *path) { return ends_with(path, ".h5") || ends_with(path, ".hdf5"); }

static void add_number(void *context, int64_t generation) {
    numbers *list = context;
    list->items = with_room(list->items, list->count, &list->room, sizeof *list->items);
    list->items[list->count++] = generation;
}

static bool is_hdf5_file(const char *path) {
    struct stat about;
    return is_hdf5_name(path) && stat(path, &about) == 0 && S_ISREG(about.st_mode);
}

static bool list_generations(const char *path, numbers *list) {
    list->count = 0;
    stow_status status = stow_generations_list(path, add_number, list);
    if (status == STOW_ERR_ARGUMENT && is_hdf5_file(path))
        return fail("%s is a file that Stowage did not export, and a shelf is a directory: look at "
                    "it with h5dump, or copy it "
                    "onto a shelf with \"stowage import SHELF %s\"",
                    path, path);
    if (!succeeded(status)) return false;
    if (list->count == 0) fail("%s has no generation: nothing was committed there", path);
    return list->count > 0;
}

bool has_generations(const char *path) {
    numbers list = {0};
    const stow_status status = stow_generations_list(path, add_number, &list);
    free(list.items);
    return status != STOW_OK || list.count > 0;
}

bool check_place(place *where) {
    numbers list = {0};
    if (where->has_step &&
        !succeeded(stow_generation_of_step(where->path, where->step, &where->generation)))
        return false;
    where->has_step = false;
    bool is_listed = list_generations(where->path, &list), is_there = where->generation == 0;
    for (int64_t i = 0; i < list.count; i++) is_there |= list.items[i] == where->generation;
    if (is_listed && !is_there)
        fail("%s has no generation %" PRId64 "; its oldest is %" PRId64 " and its newest %" PRId64,
             where->path, where->generation, list.items[0], list.items[list.count - 1]);
    free(list.items);
    return is_listed && is_there;
}

static stow_status open_reader(const place *where, bool reads_all_metadata, stow_shelf **out) {
    stow_shelf_options options = {.generation = where->generation,
                                  .read_only = true,
                                  .thorough = reads_all_metadata,
                                  .progress = progress_hook()};
    return stow_shelf_open(NULL, where->path, &options, out);
}

stow_status try_reading(const place *where, stow_shelf **out) {
    return open_reader(where, true, out);
}

stow_shelf *open_for_reading(place *where, bool is_for_one_name) {
    stow_shelf *shelf = NULL;
    return check_place(where) && succeeded(open_reader(where, !is_for_one_name, &shelf)) ? shelf
                                                                                         : NULL;
}

bool force_lock(const arguments *given, const place *where) {
    if (!flag_text(&given->line, "force")) return true;
    stow_status status = stow_generations_unlock(where->path);
    return status == STOW_ERR_NOT_FOUND || succeeded(status);
}

stow_status try_writing(const place *where, bool may_create, stow_shelf **out) {
    stow_shelf_options options = {.generation = where->generation,
                                  .must_exist = !may_create,
                                  .only_if_idle = true,
                                  .progress = progress_hook()};
    return stow_shelf_open(NULL, where->path, &options, out);
}

bool commit_edits(const place *model, stow_shelf *shelf) {
    stow_generation_info info = {0};
    if (model->generation > 0 &&
        !succeeded(stow_generation_describe(model->path, model->generation, &info)))
        return false;
    stow_commit_options options = {.step = info.has_step ? &info.step : NULL,
                                   .time = info.has_time ? &info.time : NULL};
    progress_begin("committing", 0);
    return succeeded(stow_shelf_commit_with(shelf, &options));
}

bool visit_generations(const char *path, visiting_order order, generation_visitor *visit,
                       void *context) {
    numbers list = {0};
    bool found = false;
    for (int64_t newest = 0; !found && list_generations(path, &list);
         newest = list.items[list.count - 1]) {
        if (list.items[list.count - 1] == newest) {
            fail("%s lists generations, but none of them is there", path);
            break;
        }
        for (int64_t i = 0; i < list.count; i++) {
            place generation = {
                path, .generation = list.items[order == OLDEST_FIRST ? i : list.count - 1 - i]};
            found |= visit(context, &generation);
        }
    }
    free(list.items);
    return found;
}
