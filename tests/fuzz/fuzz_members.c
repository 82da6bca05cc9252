/* The name of a file in a shelf. One that is recognised must be the name that the library gives. */
#include "fuzz.h"
#include "shelf/storage/clear.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool is_at(const stow_directory *shelf, stow_text name, const char *path) {
    return strcmp(stow_member_path(shelf, name.text).text, path) == 0;
}

static void check_own(const stow_directory *shelf, const char *name) {
    stow_listing found = {0};
    const char *path = fuzz_file(name, "", 0);
    REQUIRE(stow_list(shelf, &found) == STOW_OK);
    STOW_FOR_EACH(number, found.generations)
        REQUIRE(is_at(shelf, stow_numbered_name(*number, ".h5"), path));
    STOW_FOR_EACH(number, found.pins)
        REQUIRE(is_at(shelf, stow_numbered_name(*number, ".pin"), path));
    STOW_FOR_EACH(mark, found.marks) REQUIRE(is_at(shelf, stow_mark_name(mark), path));
    bool is_owned = stow_directory_owns(shelf, path);
    REQUIRE(is_owned || found.generations.count + found.pins.count + found.marks.count == 0);
    stow_delete_drafts(shelf, INT64_MAX);
    REQUIRE(unlink(path) == 0 || (is_owned && *name == '.'));
    stow_listing_free(&found);
}

static void check_linked(const stow_directory *shelf, const char *name) {
    char member[NAME_MAX + sizeof STOW_LINKED_NAME + 1];
    snprintf(member, sizeof member, STOW_LINKED_NAME "/%s", name);
    const char *path = fuzz_file(member, "", 0);
    stow_file_ids linked = {0};
    REQUIRE(stow_list_linked(shelf, &linked) == STOW_OK);
    if (linked.count) REQUIRE(is_at(shelf, stow_file_name(linked.items), path));
    REQUIRE(unlink(path) == 0);
    free(linked.items);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *name = fuzz_text(data, size < NAME_MAX ? size : NAME_MAX);
    stow_directory shelf;
    REQUIRE(stow_directory_open(fuzz_directory(), STOW_MUST_EXIST, &shelf) == STOW_OK);
    if (name[strspn(name, ".")] && !strchr(name, '/') && strcmp(name, STOW_LINKED_NAME) != 0) {
        check_own(&shelf, name);
        check_linked(&shelf, name);
    }
    stow_directory_close(&shelf);
    free(name);
    return 0;
}
