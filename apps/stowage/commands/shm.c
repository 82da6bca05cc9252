/* stowage shm: lists and removes this user's segments of shared memory. */
#include "base/text.h"
#include "commands/commands.h"
#include "output/say.h"
#include "sharing/segments.h"

#include <string.h>

static int list(const arguments *given, const stow_shm_options *options) {
    segments found = {0};
    bool is_listed = succeeded(stow_shm_list(options, add_segment, &found));
    if (is_listed && given->json) json_segments("segments", &found);
    if (is_listed && !given->json) print_segments(&found);
    if (is_listed && !given->json && found.count == 0) say("no segments");
    free(found.items);
    return is_listed ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* It tells what went, also before a failure. */
static int clean(const arguments *given, const stow_shm_options *options) {
    segments gone = {0};
    bool everything = flag_text(&given->line, "all") != NULL;
    bool is_done = succeeded(stow_shm_clean(everything, options, add_segment, &gone));
    int64_t bytes = 0;
    for (int64_t i = 0; i < gone.count; i++) bytes += gone.items[i].bytes;
    if (given->json) {
        json_segments("removed", &gone);
    } else if (is_done || gone.count > 0) {
        print_segments(&gone);
        say("removed %" PRId64 " segment%s, %s", gone.count, plural(gone.count),
            size_text(bytes).text);
    }
    free(gone.items);
    return is_done ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* As rm(1) does, it goes on after a failure. */
static int remove_named(const arguments *given, const stow_shm_options *options) {
    for (int i = 1; i < given->count; i++) {
        const char *name = given->operands[i];
        stow_shm_info after;
        if (!succeeded(stow_shm_remove(name, options)) ||
            !succeeded(stow_shm_describe(name, options, &after)))
            continue;
        if (after.state == STOW_SHM_ABSENT)
            say("removed %s", name);
        else
            say("%s is in use, and goes when its last user leaves", name);
    }
    return first_failure() ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int run(const arguments *given) {
    const char *verb = given->operands[0];
    bool cleans = strcmp(verb, "clean") == 0, removes = strcmp(verb, "rm") == 0;
    if (!cleans && !removes && strcmp(verb, "ls") != 0)
        return misuse(given, "\"%s\" is none of ls, clean and rm", verb);
    if (!cleans && flag_text(&given->line, "all"))
        return misuse(given, "only shm clean takes --all");
    if (removes && given->json) return misuse(given, "--json is not an option of shm rm");
    if (removes && given->count == 1) return misuse(given, "say which segments to remove");
    if (!removes && given->count > 1)
        return misuse(given, "unexpected argument \"%s\"", given->operands[1]);
    stow_shm_options options = read_shm_flags(given);
    return (removes ? remove_named : cleans ? clean : list)(given, &options);
}

const command shm_command = {
    .name = "shm",
    .summary = "list and remove this node's segments of shared memory",
    .usage = "ls [--json]\n"
             "clean [--all] [--json]\n"
             "rm NAME...\n",
    .description =
        "ls lists your named arrays, packs, channels and live views on this node.\n"
        "clean removes those that killed processes left, and damaged ones, unless they are in "
        "use.\n"
        "rm removes segments by name: at once, or when their last user leaves.\n"
        "With no namespace, ls and clean cover all of them, and rm the one that has no name.\n",
    .examples = "  stowage shm ls\n"
                "  stowage shm clean --all --namespace job-4711\n"
                "  stowage shm rm weights mesh\n",
    .flags = {{"all", AS_SWITCH,
               .help = "also clean away unused segments that are kept or handed over"},
              DIR_FLAG,
              NAMESPACE_FLAG,
              JSON_FLAG},
    .least_operands = 1,
    .most_operands = ANY_NUMBER,
    .run = run,
};
