/* stowage rm: drops arrays from a shelf, or deletes a generation. */
#include "arguments/place.h"
#include "base/text.h"
#include "commands/commands.h"
#include "output/progress.h"
#include "output/say.h"

#include <stdlib.h>

typedef struct numbers {
    int64_t *items, count, room;
} numbers;

static void add_number(void *context, int64_t generation) {
    numbers *list = context;
    list->items = with_room(list->items, list->count, &list->room, sizeof *list->items);
    list->items[list->count++] = generation;
}

static bool has_number(const numbers *list, int64_t generation) {
    for (int64_t i = 0; i < list->count; i++)
        if (list->items[i] == generation) return true;
    return false;
}

static stow_status verify_all(const place *where) {
    stow_shelf *shelf = NULL;
    stow_status status = try_reading(where, &shelf);
    progress_begin("verifying", 0);
    for (int64_t i = 0; status == STOW_OK && i < stow_shelf_count(shelf); i++)
        status = stow_shelf_verify(shelf, stow_shelf_name(shelf, i), NULL, NULL);
    stow_shelf_discard(shelf);
    return status;
}

static bool note_generation(void *list, const place *generation) {
    add_number(list, generation->generation);
    return true;
}

static bool has_other_intact(const place *where, const numbers *among) {
    for (int64_t i = 0; i < among->count; i++)
        if (among->items[i] != where->generation &&
            verify_all(&(place){where->path, .generation = among->items[i]}) == STOW_OK)
            return true;
    return false;
}

/* Which generations can stand in for this one: those of the run's line if it is, or may be, part
 * of that, and otherwise all. Both lists have the newest first. */
static const numbers *find_stand_ins(const place *where, const numbers *all, numbers *line) {
    stow_status own =
        stow_generation_describe(where->path, where->generation, &(stow_generation_info){0});
    if (own == STOW_ERR_NOT_FOUND || own == STOW_ERR_DAMAGED) return all;
    stow_status status = stow_generations_line(where->path, 0, add_number, line);
    if (own != STOW_OK) return line;
    /* The tip is lost, so the newest that can be followed is the best that is left. */
    for (int64_t i = 0; status != STOW_OK && i < all->count; i++)
        status = stow_generations_line(where->path, all->items[i], add_number, line);
    return has_number(line, where->generation) ? line : all;
}

/* What keeps a generation from being deleted, or NULL. */
static const char *find_role(const place *where, const numbers *all, numbers *line) {
    if (all->count == 1) return "the only generation";
    const numbers *stand_ins = find_stand_ins(where, all, line);
    if (has_other_intact(where, stand_ins)) return NULL;
    stow_status status = verify_all(where);
    if (status == STOW_ERR_DAMAGED) return NULL;
    if (status != STOW_OK)
        return "unreadable but may be whole, and no other generation of this run is";
    return stand_ins->count == all->count ? "the only whole generation"
                                          : "the only whole generation of this run";
}

static bool check_dispensable(const place *where) {
    numbers all = {0}, line = {0};
    const bool is_listed = visit_generations(where->path, NEWEST_FIRST, note_generation, &all);
    const char *role = is_listed ? find_role(where, &all, &line) : NULL;
    free(all.items);
    free(line.items);
    if (!role) return is_listed;
    return fail("%s@%" PRId64 " is %s; --force deletes it all the same", where->path,
                where->generation, role);
}

static int delete_generation(const place *where, bool is_forced) {
    if (!(is_forced || check_dispensable(where)) ||
        !succeeded(stow_generation_delete(where->path, where->generation)))
        return EXIT_FAILURE;
    say("deleted %s@%" PRId64, where->path, where->generation);
    return EXIT_SUCCESS;
}

static bool remove_names(const place *where, stow_shelf *shelf, char *const *names, int count) {
    stow_shelf_info info;
    for (int i = 0; i < count; i++) /* one that is lost is there, but cannot be described */
        if (!stow_shelf_has(shelf, names[i]) &&
            !succeeded(stow_shelf_describe(shelf, names[i], &info)))
            return false;
    for (int i = 0; i < count; i++) /* a name may be given twice */
        if (stow_shelf_has(shelf, names[i]) && !succeeded(stow_shelf_remove(shelf, names[i])))
            return false;
    if (!commit_edits(&(place){where->path, .generation = stow_shelf_generation(shelf)}, shelf))
        return false;
    for (int i = 0; i < count; i++) say("removed %s", names[i]);
    say("committed %s@%" PRId64, where->path, stow_shelf_generation(shelf));
    return true;
}

static void note_tip(void *context, int64_t generation) {
    place *tip = context;
    if (tip->generation == 0) tip->generation = generation;
}

/* A name whose linked files are gone spoils every generation, until it is removed. */
static stow_shelf *open_for_removing(const place *where) {
    stow_shelf *shelf = NULL;
    place tip = {.path = where->path};
    stow_status status = try_writing(where, false, &shelf);
    if (status == STOW_ERR_DAMAGED) {
        status = stow_generations_line(where->path, 0, note_tip, &tip);
        if (status == STOW_OK) status = try_writing(&tip, false, &shelf);
    }
    return succeeded(status) ? shelf : NULL;
}

static int run(const arguments *given) {
    place where;
    if (!read_place(given, 0, &where)) return EXIT_USAGE;
    if (given->count == 1 && !names_generation(&where))
        return misuse(given, "say what to remove: names, or a generation as %s@N", where.path);
    if (given->count > 1 && names_generation(&where))
        return misuse(given, "a generation never changes, so give either @N or names");
    if (!check_place(&where) || !force_lock(given, &where)) return EXIT_FAILURE;
    if (given->count == 1)
        return delete_generation(&where, flag_text(&given->line, "force") != NULL);
    stow_shelf *shelf = open_for_removing(&where);
    bool is_done = shelf && remove_names(&where, shelf, given->operands + 1, given->count - 1);
    stow_shelf_discard(shelf);
    return is_done ? EXIT_SUCCESS : EXIT_FAILURE;
}

const command rm_command = {
    .name = "rm",
    .summary = "drop arrays from a shelf, or delete a generation",
    .usage = "SHELF NAME... [--force]\n"
             "SHELF@N [--force]\n",
    .description =
        "With names, commits a generation without them; older ones hold them until they are "
        "pruned.\n"
        "With @N, deletes that generation for good, intact or damaged, unless it is pinned. Its\n"
        "number is not used again. The run's only intact generation, and the last of all, go only\n"
        "with --force. Both are refused while a job is, or may be, writing to the shelf.\n",
    .examples = "  stowage rm run.shelf scratch fields/old\n"
                "  stowage rm run.shelf@41\n",
    .flags = {{"force", AS_SWITCH,
               .help =
                   "go ahead although no intact generation will be left, or a job may be writing"}},
    .least_operands = 1,
    .most_operands = ANY_NUMBER,
    .run = run,
};
