/* Listing, pinning, deleting and pruning the generations of a shelf that is not open. */
#include "shelf/harm.h"
#include "shelf/survey.h"

#include <stdio.h>
#include <unistd.h>

static void note_generation(void *text, int64_t generation) {
    char word[24];
    snprintf(word, sizeof word, "%" PRId64, generation);
    append_word(text, word);
}

static void note_fate(void *text, int64_t generation, stow_fate fate) {
    static const char *const fates[] = {"kept", "deleted", "pinned", "used", "damaged"};
    note_generation(text, generation);
    append_word(text, fates[fate]);
}

static void assert_fates(stow_prune_options options, const char *fates) {
    char told[TEXT_BYTES] = "";
    options.visit = note_fate, options.context = told;
    assert_ok(stow_generations_prune(shelf_path, &options));
    assert_string_equal(told, fates);
}

SHELF_TEST(damaged_generations_are_listed_and_described_as_far_as_possible) {
    run_series(KEEPING_ALL, 11);
    assert_ok(stow_generation_delete(shelf_path, 3));
    assert_ok(stow_generation_pin(shelf_path, 2, true));
    damage_metadata(2), set_format_version(4, 3), damage_data(5, "u", 0);
    char listed[TEXT_BYTES] = "";
    assert_ok(stow_generations_list(shelf_path, note_generation, listed));
    assert_string_equal(listed, "1 2 4 5 6 7 8 9 10 11");
    stow_generation_info info;
    assert_refused(stow_generation_describe(shelf_path, 2, &info), STOW_ERR_DAMAGED, "00000002.h5");
    assert_true(info.number == 2 && info.is_pinned);
    assert_string_equal(info.file, "00000002.h5");
    assert_refused(stow_generation_describe(shelf_path, 4, &info), STOW_ERR_UNSUPPORTED, "newer");
    assert_true(info.number == 4 && !info.is_pinned);
    assert_int_equal(record_of(5).parent, 4);
}

SHELF_TEST(a_dry_run_foretells_every_fate) {
    const char *fates = "8 damaged 7 kept 6 damaged 5 kept 4 deleted 3 used 2 pinned 1 damaged";
    run_series(KEEPING_ALL, 8);
    damage_data(8, "u", 0), damage_metadata(6), damage_data(1, "u", 0);
    assert_ok(stow_generation_pin(shelf_path, 2, true));
    stow_shelf *reader = open_reader(3);
    assert_fates((stow_prune_options){.keep = 2, .dry_run = true}, fates);
    assert_generations("1 2 3 4 5 6 7 8");
    assert_fates((stow_prune_options){.keep = 2}, fates);
    assert_generations("1 2 3 5 6 7 8");
    assert_true(shows_stamp(reader, "u", 3) && shows_stamp(reader, "mesh", STEADY_STAMP));
    stow_shelf_discard(reader);
}

SHELF_TEST(a_damaged_linked_file_spares_the_generations_that_link_the_other) {
    run_series(KEEPING_ALL, 4);
    damage_data(4, "mesh", 0);
    assert_fates((stow_prune_options){.keep = 1}, "4 damaged 3 kept 2 damaged 1 deleted");
    assert_holds(3, "mesh", STEADY_STAMP);
}

SHELF_TEST(a_generation_of_a_newer_format_stays) {
    run_series(KEEPING_ALL, 3);
    set_format_version(3, 3);
    assert_fates((stow_prune_options){.keep = 1}, "3 damaged 2 kept 1 deleted");
}

SHELF_TEST(deleting_the_newest_takes_the_shelf_back_and_deleting_all_empties_it) {
    run_series(KEEPING_ALL, 2);
    assert_ok(stow_generation_delete(shelf_path, 2));
    assert_stored("u", 1), assert_linked_files(1);
    char target[32] = "";
    assert_true(readlink(in_shelf("latest.h5"), target, sizeof target - 1) > 0);
    assert_string_equal(target, "00000001.h5");
    assert_ok(stow_generation_delete(shelf_path, 1));
    assert_generations(""), assert_linked_files(0);
    stow_shelf *shelf = open_shelf();
    assert_false(restore(shelf));
    stow_shelf_discard(shelf);
}

SHELF_TEST(a_pin_or_a_reader_stops_a_deletion) {
    run_series(KEEPING_ALL, 2);
    for (int i = 0; i < 2; i++) assert_ok(stow_generation_pin(shelf_path, 2, true));
    assert_refused(stow_generation_delete(shelf_path, 2), STOW_ERR_STATE, "pinned");
    for (int i = 0; i < 2; i++) assert_ok(stow_generation_pin(shelf_path, 2, false));
    stow_shelf *shelf = open_reader(2);
    assert_refused(stow_generation_delete(shelf_path, 2), STOW_ERR_CONFLICT, "reading");
    stow_shelf_discard(shelf);
    assert_files("00000001.h5 00000002.h5 latest.h5 linked");
    assert_holds(2, "mesh", STEADY_STAMP);
}

SHELF_TEST(a_dry_run_works_beside_a_writer) {
    run_series(KEEPING_ALL, 2);
    stow_shelf *shelf = open_shelf();
    assert_fates((stow_prune_options){.keep = 1, .dry_run = true}, "2 kept 1 deleted");
    stow_shelf_discard(shelf);
}

SHELF_TEST(what_is_not_there_is_not_found_and_not_created) {
    stow_generation_info info;
    assert_refused(stow_generations_list(shelf_path, note_generation, NULL), STOW_ERR_NOT_FOUND,
                   shelf_path);
    assert_refused(stow_generations_prune(shelf_path, NULL), STOW_ERR_NOT_FOUND, shelf_path);
    assert_refused(stow_generation_delete(shelf_path, 1), STOW_ERR_NOT_FOUND, shelf_path);
    assert_int_equal(count_files(shelf_path), 0);
    run_series(KEEPING_ALL, 1);
    const int64_t numbers[] = {-1, 0, 2};
    for (int i = 0; i < COUNT_OF(numbers); i++) {
        int64_t number = numbers[i];
        assert_refused(stow_generation_describe(shelf_path, number, &info), STOW_ERR_NOT_FOUND,
                       "describe");
        assert_refused(stow_generation_pin(shelf_path, number, true), STOW_ERR_NOT_FOUND, "pin");
        assert_refused(stow_generation_delete(shelf_path, number), STOW_ERR_NOT_FOUND, "delete");
    }
    assert_files("00000001.h5 latest.h5 linked");
}

SHELF_TEST(bad_arguments_are_refused) {
    run_series(KEEPING_ALL, 2);
    stow_prune_options negative = {.keep = -2}, reserved = {.keep = 1, .reserved = {[9] = 1}};
    assert_refused(stow_generations_prune(shelf_path, &negative), STOW_ERR_ARGUMENT, "-2");
    assert_refused(stow_generations_prune(shelf_path, &reserved), STOW_ERR_ARGUMENT, "reserved");
    assert_refused(stow_generations_prune(NULL, NULL), STOW_ERR_ARGUMENT, "path");
    assert_refused(stow_generations_list(shelf_path, NULL, NULL), STOW_ERR_ARGUMENT, "NULL");
    assert_refused(stow_generation_describe(shelf_path, 1, NULL), STOW_ERR_ARGUMENT, "NULL");
    assert_refused(stow_generation_pin(NULL, 1, true), STOW_ERR_ARGUMENT, "path");
    assert_refused(stow_generation_delete("", 1), STOW_ERR_ARGUMENT, "path");
    assert_generations("1 2");
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(damaged_generations_are_listed_and_described_as_far_as_possible),
        cmocka_unit_test(a_dry_run_foretells_every_fate),
        cmocka_unit_test(a_damaged_linked_file_spares_the_generations_that_link_the_other),
        cmocka_unit_test(a_generation_of_a_newer_format_stays),
        cmocka_unit_test(deleting_the_newest_takes_the_shelf_back_and_deleting_all_empties_it),
        cmocka_unit_test(a_pin_or_a_reader_stops_a_deletion),
        cmocka_unit_test(a_dry_run_works_beside_a_writer),
        cmocka_unit_test(what_is_not_there_is_not_found_and_not_created),
        cmocka_unit_test(bad_arguments_are_refused),
    };
    return RUN_SHELF_TESTS(argc, argv, tests);
}
