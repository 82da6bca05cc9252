/* The name of a file in a shelf. One that is recognised must be the name that the library gives. */
#include "fuzz.h"
#include "shelf/storage/directory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void check_own(const stow_path *shelf, const char *name) {
    stow_numbers generations = {0}, pins = {0};
    const char *path = fuzz_file(name, "", 0);
    REQUIRE(stow_list_generations(shelf, &generations) == STOW_OK);
    REQUIRE(stow_list_pins(shelf, &pins) == STOW_OK);
    if (generations.count)
        REQUIRE(strcmp(stow_generation_path(shelf, *generations.items).text, path) == 0);
    if (pins.count) REQUIRE(strcmp(stow_pin_path(shelf, *pins.items).text, path) == 0);
    bool is_owned = stow_directory_owns(shelf, path);
    REQUIRE(is_owned || generations.count + pins.count == 0);
    stow_delete_drafts(shelf, INT64_MAX);
    REQUIRE(unlink(path) == 0 || (is_owned && *name == '.'));
    free(generations.items);
    free(pins.items);
}

static void check_linked(const stow_path *shelf, const char *name) {
    char member[NAME_MAX + sizeof STOW_LINKED_NAME + 1];
    snprintf(member, sizeof member, STOW_LINKED_NAME "/%s", name);
    const char *path = fuzz_file(member, "", 0);
    stow_volumes linked = {0};
    REQUIRE(stow_list_linked(shelf, &linked) == STOW_OK);
    if (linked.count) REQUIRE(strcmp(stow_volume_path(shelf, linked.items).text, path) == 0);
    REQUIRE(unlink(path) == 0);
    free(linked.items);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *name = fuzz_text(data, size < NAME_MAX ? size : NAME_MAX);
    stow_path shelf;
    REQUIRE(stow_directory_open(fuzz_directory(), true, &shelf) == STOW_OK);
    if (name[strspn(name, ".")] && !strchr(name, '/') && strcmp(name, STOW_LINKED_NAME) != 0) {
        check_own(&shelf, name);
        check_linked(&shelf, name);
    }
    free(name);
    return 0;
}
