/* stowage pin: protects a generation from pruning. */
#include "arguments/place.h"
#include "commands/commands.h"
#include "output/say.h"

static int run(const arguments *given) {
    place where;
    bool pins = !flag_text(&given->line, "remove");
    if (!read_place(given, 0, &where)) return EXIT_USAGE;
    if (!check_place(&where)) return EXIT_FAILURE;
    /* While it is open, a running job does not prune it. */
    stow_shelf *newest = NULL;
    if (where.generation == 0) {
        if (!succeeded(try_reading(&where, &newest))) return EXIT_FAILURE;
        where.generation = stow_shelf_generation(newest);
    }
    if (succeeded(stow_generation_pin(where.path, where.generation, pins)))
        say("%s %s@%" PRId64, pins ? "pinned" : "unpinned", where.path, where.generation);
    stow_shelf_discard(newest);
    return EXIT_SUCCESS;
}

const command pin_command = {
    .name = "pin",
    .summary = "protect a generation from pruning",
    .usage = "SHELF[@N] [--remove]\n",
    .description =
        "Pins generation N, or the newest that can be read, so that no commit, prune or rm\n"
        "deletes it. This works while a job writes to the shelf.\n",
    .examples = "  stowage pin run.shelf\n"
                "  stowage pin run.shelf@41 --remove\n",
    .flags = {{"remove", AS_SWITCH, .help = "take the pin out"}},
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
