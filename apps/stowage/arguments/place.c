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
    char *end = at + 1 + strspn(at + 1, "-0123456789");
    if (end[strspn(end, "/")] != '\0') return true;
    phrase number = {""};
    extend(&number, "%.*s", (int)(end - at - 1), at + 1);
    if (!read_count(number.text, 1, &out->generation)) {
        misuse(given, "in %s, the @ needs a generation's number, from 1 up", word);
        return false;
    }
    *at = '\0';
    return true;
}

bool read_whole_shelf(const arguments *given, int operand, place *out) {
    if (!read_place(given, operand, out)) return false;
    if (out->generation == 0) return true;
    misuse(given, "this works on a whole shelf, so give %s without @%" PRId64, out->path,
           out->generation);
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
    if (is_hdf5_file(path)) {
        fail("%s is a file, and a shelf is a directory: look at it with h5dump, or copy it "
             "onto a shelf with \"stowage import SHELF %s\"",
             path, path);
        return false;
    }
    if (!succeeded(stow_generations_list(path, add_number, list))) return false;
    if (list->count == 0) fail("%s has no generation: nothing was committed there", path);
    return list->count > 0;
}

bool check_place(const place *where) {
    numbers list = {0};
    bool is_listed = list_generations(where->path, &list), is_there = where->generation == 0;
    for (int64_t i = 0; i < list.count; i++) is_there |= list.items[i] == where->generation;
    if (is_listed && !is_there)
        fail("%s has no generation %" PRId64 "; its oldest is %" PRId64 " and its newest %" PRId64,
             where->path, where->generation, list.items[0], list.items[list.count - 1]);
    free(list.items);
    return is_listed && is_there;
}

stow_status try_reading(const place *where, stow_shelf **out) {
    stow_shelf_options options = {.generation = where->generation,
                                  .read_only = true,
                                  .must_exist = true,
                                  .progress = progress_hook()};
    return stow_shelf_open(NULL, where->path, &options, out);
}

stow_shelf *open_for_reading(const place *where) {
    stow_shelf *shelf = NULL;
    return check_place(where) && succeeded(try_reading(where, &shelf)) ? shelf : NULL;
}

stow_shelf *open_for_writing(const place *where, bool may_create) {
    stow_shelf_options options = {.must_exist = !may_create, .progress = progress_hook()};
    stow_shelf *shelf = NULL;
    if (!may_create && !check_place(where)) return NULL;
    return succeeded(stow_shelf_open(NULL, where->path, &options, &shelf)) ? shelf : NULL;
}

bool commit_edits(const place *where, stow_shelf *shelf) {
    stow_generation_info parent = {0};
    int64_t number = stow_shelf_generation(shelf);
    if (number > 0 && !succeeded(stow_generation_describe(where->path, number, &parent)))
        return false;
    stow_commit_options options = {.step = parent.has_step ? &parent.step : NULL,
                                   .time = parent.has_time ? &parent.time : NULL};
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
            place generation = {path, list.items[order == OLDEST_FIRST ? i : list.count - 1 - i]};
            found |= visit(context, &generation);
        }
    }
    free(list.items);
    return found;
}
