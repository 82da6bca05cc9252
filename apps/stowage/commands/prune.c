/* stowage prune: deletes old generations. */
#include "arguments/place.h"
#include "commands/commands.h"
#include "output/json.h"
#include "output/progress.h"
#include "output/say.h"

static const struct {
    const char *name, *text;
} fates[] = {
    [STOW_FATE_KEPT] = {"kept", "kept"},
    [STOW_FATE_DELETED] = {"deleted", "deleted"},
    [STOW_FATE_PINNED] = {"pinned", "kept, since it is pinned"},
    [STOW_FATE_IN_USE] = {"in_use", "kept, since a program is reading it"},
    [STOW_FATE_DAMAGED] = {"damaged", "damaged or unreadable, so only rm deletes it"},
};

static void print_fate(void *dry_run, int64_t generation, stow_fate fate) {
    bool is_spared = *(bool *)dry_run && fate == STOW_FATE_DELETED;
    say("generation %" PRId64 ": %s%s", generation, is_spared ? "would be " : "", fates[fate].text);
}

static void json_fate(void *dry_run, int64_t generation, stow_fate fate) {
    (void)dry_run;
    json_begin_object(NULL);
    json_integer("generation", generation);
    json_text("fate", fates[fate].name);
    json_end();
}

static int run(const arguments *given) {
    place where;
    stow_prune_options options = {.dry_run = flag_text(&given->line, "dry-run") != NULL,
                                  .keep = flag_whole(&given->line, "keep", 0),
                                  .visit = given->json ? json_fate : print_fate,
                                  .context = &options.dry_run,
                                  .progress = progress_hook()};
    if (!read_whole_shelf(given, 0, &where)) return EXIT_USAGE;
    if (!check_place(&where) || (!options.dry_run && !force_lock(given, &where)))
        return EXIT_FAILURE;
    if (given->json) {
        json_text("shelf", where.path);
        json_boolean("dry_run", options.dry_run);
        json_begin_list("generations");
    }
    progress_begin("verifying", 0);
    return succeeded(stow_generations_prune(where.path, &options)) ? EXIT_SUCCESS : EXIT_FAILURE;
}

const command prune_command = {
    .name = "prune",
    .summary = "delete old generations",
    .usage = "SHELF [--keep N] [--dry-run] [--force] [--json]\n",
    .description =
        "Verifies the generations, keeps the newest N that are intact, and deletes the other "
        "intact\n"
        "ones and what killed jobs left behind. Those that the last commit continues stay before\n"
        "any that it left behind. Pinned and damaged generations stay, as do those that a program\n"
        "is reading. It is refused while a job is, or may be, writing to the shelf.\n",
    .examples = "  stowage prune run.shelf --keep 3 --dry-run\n"
                "  stowage prune run.shelf --keep 1\n",
    .flags = {{"keep", AS_KEEP, "N",
               .help = "a number, or all; by default what the latest commit kept",
               .needs = "a positive whole number or all", .least = 1},
              {"dry-run", AS_SWITCH, .help = "say what would be deleted, and delete nothing"},
              FORCE_FLAG,
              JSON_FLAG},
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
