/* stowage rm: drops arrays from a shelf, or deletes a generation. */
#include "place.h"
#include "say.h"

static int delete_generation(const place *where) {
    if (!check_place(where) || !succeeded(stow_generation_delete(where->path, where->generation)))
        return EXIT_FAILURE;
    say("deleted %s@%" PRId64, where->path, where->generation);
    return EXIT_SUCCESS;
}

static bool remove_names(const place *where, stow_shelf *shelf, char *const *names, int count) {
    stow_shelf_info info;
    for (int i = 0; i < count; i++)
        if (!succeeded(stow_shelf_describe(shelf, names[i], &info))) return false;
    for (int i = 0; i < count; i++) /* a name may be given twice */
        if (stow_shelf_has(shelf, names[i]) && !succeeded(stow_shelf_remove(shelf, names[i])))
            return false;
    if (!commit_edits(where, shelf)) return false;
    for (int i = 0; i < count; i++) say("removed %s", names[i]);
    say("committed %s@%" PRId64, where->path, stow_shelf_generation(shelf));
    return true;
}

static int run(const arguments *given) {
    place where;
    if (!read_place(given, 0, &where)) return EXIT_USAGE;
    if (given->count == 1 && where.generation == 0)
        return misuse(given, "say what to remove: names, or a generation as %s@N", where.path);
    if (given->count == 1) return delete_generation(&where);
    if (where.generation > 0)
        return misuse(given, "a generation never changes, so give either @N or names");
    stow_shelf *shelf = open_for_writing(&where, false);
    bool is_done = shelf && remove_names(&where, shelf, given->operands + 1, given->count - 1);
    stow_shelf_close(shelf);
    return is_done ? EXIT_SUCCESS : EXIT_FAILURE;
}

const command rm_command = {
    .name = "rm",
    .summary = "drop arrays from a shelf, or delete a generation",
    .usage = "SHELF NAME...\n"
             "SHELF@N\n",
    .description =
        "With names, commits a generation without them; older ones hold them until they are "
        "pruned.\n"
        "With @N, deletes that generation for good, whole or damaged, unless it is pinned.\n"
        "Both are refused while a job writes to the shelf.\n",
    .examples = "  stowage rm run.shelf scratch fields/old\n"
                "  stowage rm run.shelf@41\n",
    .least_operands = 1,
    .most_operands = ANY_NUMBER,
    .run = run,
};
