/* Command lines, and the words in them: slices, SHELF@N, FILE:DATASET, sizes and counts. The input
 * is words separated by NULs. Nothing is run. */
#include "fuzz.h"
#include "heat/flags.h"
#include "stowage/arguments/place.h"
#include "stowage/cells/selection.h"
#include "stowage/commands/commands.h"

#include <string.h>

enum { MOST_WORDS = 16 };

static bool picks(const stow_spec *spec, const char *text, selection *cells) {
    subscript wanted;
    return read_subscript(text, &wanted) && select_cells(spec, &wanted, cells) == STOW_OK;
}

static void check_slice(const char *text) {
    const stow_spec spec = {.ndim = 4, .shape = {7, 1, 1000, 3}};
    selection cells, again;
    if (!picks(&spec, text, &cells) || selected_count(&cells) == 0) return;
    for (int a = 0; a < spec.ndim; a++) {
        int64_t first = cells.first[a], last = first + (cells.count[a] - 1) * cells.step[a];
        REQUIRE(first >= 0 && first < spec.shape[a] && last >= 0 && last < spec.shape[a]);
    }
    REQUIRE(picks(&spec, selection_text(&spec, &cells).text, &again));
    REQUIRE(memcmp(cells.first, again.first, sizeof cells.first) == 0);
    REQUIRE(memcmp(cells.count, again.count, sizeof cells.count) == 0);
}

static void try_show(int argc, char **argv) {
    arguments given;
    place where;
    if (parse_arguments(&show_command, argc, argv, &given) != 0 || given.line.wants_help) return;
    if (read_place(&given, 0, &where)) REQUIRE(*where.path && where.generation >= 0);
}

static void try_heat(int argc, char **argv) {
    heat_flags flags;
    int status = 0;
    if (!parse_flags(argc, argv, false, &flags, &status)) return;
    REQUIRE(flags.steps >= 0 && flags.ndim <= HEAT_MAX_DIMS && (flags.ndim > 0 || flags.init_file));
    for (int a = 0; a < flags.ndim; a++) REQUIRE(flags.size[a] > 0);
}

static void try_slices(int argc, char **argv) {
    for (int i = 1; i < argc; i++) check_slice(argv[i]);
}

static void with_words(const uint8_t *data, size_t size, void (*try)(int argc, char **argv)) {
    char *text = fuzz_text(data, size), *argv[MOST_WORDS + 1] = {"program"};
    int argc = 1;
    for (size_t at = 0; at < size && argc < MOST_WORDS; at += strlen(text + at) + 1)
        argv[argc++] = text + at;
    try(argc, argv);
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    with_words(data, size, try_slices);
    with_words(data, size, try_show);
    with_words(data, size, try_heat);
    return 0;
}
