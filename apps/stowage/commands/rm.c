/* stowage rm: drops arrays from a shelf, or deletes a generation. */
#include "arguments/place.h"
#include "commands/commands.h"
#include "output/progress.h"
#include "output/say.h"

typedef struct survey {
    int64_t deleted;
    bool has_others, has_intact; /* among the other generations */
} survey;

static stow_status verify_all(const place *where) {
    stow_shelf *shelf = NULL;
    stow_status status = try_reading(where, &shelf);
    progress_begin("verifying", 0);
    for (int64_t i = 0; status == STOW_OK && i < stow_shelf_count(shelf); i++)
        status = stow_shelf_verify(shelf, stow_shelf_name(shelf, i), NULL, NULL);
    stow_shelf_discard(shelf);
    return status;
}

static bool look_for_intact(void *context, const place *generation) {
    survey *s = context;
    if (generation->generation == s->deleted || s->has_intact) return true;
    s->has_others = true;
    s->has_intact = verify_all(generation) == STOW_OK;
    return true;
}

static bool check_dispensable(const place *where) {
    survey s = {.deleted = where->generation};
    if (!visit_generations(where->path, NEWEST_FIRST, look_for_intact, &s)) return false;
    if (s.has_intact) return true;
    const char *role = "the only generation";
    if (s.has_others) {
        stow_status status = verify_all(where);
        if (status == STOW_ERR_DAMAGED) return true;
        role = status == STOW_OK ? "the only whole generation"
                                 : "unreadable but may be whole, and no other generation is";
    }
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
    for (int i = 0; i < count; i++)
        if (!stow_shelf_has(shelf, names[i]))
            return succeeded(stow_shelf_describe(shelf, names[i], &info)); /* which says why not */
    for (int i = 0; i < count; i++) /* a name may be given twice */
        if (stow_shelf_has(shelf, names[i]) && !succeeded(stow_shelf_remove(shelf, names[i])))
            return false;
    if (!commit_edits(&(place){where->path, .generation = stow_shelf_generation(shelf)}, shelf))
        return false;
    for (int i = 0; i < count; i++) say("removed %s", names[i]);
    say("committed %s@%" PRId64, where->path, stow_shelf_generation(shelf));
    return true;
}

static bool note_newest(void *newest, const place *generation) {
    ((place *)newest)->generation = generation->generation;
    return true;
}

/* A name whose linked files are gone spoils every generation, until it is removed. */
static stow_shelf *open_for_removing(const place *where) {
    stow_shelf *shelf = NULL;
    place newest = *where;
    stow_status status = try_writing(where, false, &shelf);
    if (status == STOW_ERR_DAMAGED &&
        visit_generations(where->path, OLDEST_FIRST, note_newest, &newest))
        status = try_writing(&newest, false, &shelf);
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
        "number is not used again. The only intact generation, and the last of all, go only with\n"
        "--force. Both are refused while a job is, or may be, writing to the shelf.\n",
    .examples = "  stowage rm run.shelf scratch fields/old\n"
                "  stowage rm run.shelf@41\n",
    .flags = {{"force", AS_SWITCH,
               .help =
                   "go ahead although no intact generation will be left, or a job may be writing"}},
    .least_operands = 1,
    .most_operands = ANY_NUMBER,
    .run = run,
};
