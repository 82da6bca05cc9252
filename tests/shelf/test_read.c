/* Reading boxes of what is stored, and verifying it. */
#include "shelf/harm.h"
#include "shelf/survey.h"
#include "support/arrays.h"
#include "support/property.h"
#include "support/random.h"

#include <stdlib.h>
#include <string.h>

/* Four blocks of 32 rows, and half of a fifth. */
enum { ROWS = 144, COLUMNS = 1024, ROWS_PER_BLOCK = 32, CASES = 60, BOXES = 6 };

static stow_view random_part(const stow_view *model, stow_box *box) {
    stow_view part = *model;
    for (int a = 0; a < model->ndim; a++) {
        int64_t extent = model->shape[a];
        box->lo[a] = one_in(3) || extent == 0 ? 0 : random_between(0, extent - 1);
        box->hi[a] = one_in(3) ? extent : random_between(box->lo[a], extent);
        part.shape[a] = box->hi[a] - box->lo[a];
    }
    return part;
}

/* Compares all of the memory, so that a write between the view's cells shows too. */
static void assert_reads(const stow_shelf *shelf, const stow_view *model, bool is_whole) {
    stow_box box = {{0}, {0}};
    buffer got = random_buffer(is_whole ? *model : random_part(model, &box));
    buffer wanted = duplicate_buffer(&got);
    memcpy(wanted.view.start, box.lo, sizeof box.lo);
    copy_cells(&wanted.view, model);
    assert_ok(stow_shelf_read(shelf, "u", is_whole ? NULL : &box, &got.view));
    assert_that(memcmp(got.memory, wanted.memory, (size_t)got.bytes) == 0, "a box differs");
    free(got.memory), free(wanted.memory);
}

static void read_random_boxes(void) {
    stow_view type = random_type(2000);
    if (one_in(2)) randomise_shape(&type, 4 * (int64_t)BLOCK_BYTES / type.itemsize);
    stow_view model = random_model(type);
    free_after_case(model.data);
    stow_array *u = random_array(&world, &type);
    load_array(u, &model);
    stow_shelf *shelf = open_with((stow_shelf_options){.afresh = true, .trusting = true});
    assert_ok(stow_shelf_add(shelf, "u", u));
    if (one_in(3)) assert_ok(stow_shelf_set_steady(shelf, "u"));
    commit(shelf);
    finish(shelf, u);
    shelf = open_reader(0);
    for (int i = 0; i < BOXES; i++) assert_reads(shelf, &model, i == 0);
    stow_shelf_discard(shelf);
}

SHELF_TEST(any_box_arrives_in_any_strides) { check_property(CASES, read_random_boxes); }

static stow_status read_box(const stow_shelf *shelf, stow_box box) {
    stow_spec spec = describe(shelf, "u").spec;
    stow_view type = {.dtype = STOW_I64, .itemsize = 8, .ndim = 2};
    for (int a = 0; a < 2; a++) type.shape[a] = box.hi[a] - box.lo[a];
    stow_view to = random_model(type);
    stow_status status = stow_shelf_read(shelf, "u", &box, &to);
    memcpy(to.start, box.lo, sizeof box.lo);
    assert_true(status != STOW_OK || view_has_stamp(&to, &spec, 2));
    free(to.data);
    return status;
}

static stow_status read_rows(const stow_shelf *shelf, int64_t first, int64_t end) {
    return read_box(shelf, (stow_box){{first, 0}, {end, COLUMNS}});
}

SHELF_TEST(damage_counts_only_in_the_blocks_that_a_box_touches) {
    save("u", plane(ROWS, COLUMNS), 1), save("u", plane(ROWS, COLUMNS), 2);
    damage_data(2, "u", BLOCK_BYTES + 100);
    stow_shelf *shelf = open_reader(0);
    assert_ok(read_rows(shelf, 0, ROWS_PER_BLOCK));
    assert_ok(read_rows(shelf, 2L * ROWS_PER_BLOCK, ROWS));
    assert_refused(read_rows(shelf, 2L * ROWS_PER_BLOCK - 1, ROWS), STOW_ERR_DAMAGED, "00000002.h5",
                   "block 1");
    assert_int_equal(stow_shelf_generation(shelf), 2);
    stow_shelf_discard(shelf);
}

SHELF_TEST(blocks_between_the_rows_of_a_box_are_not_touched) {
    const int64_t per_block = BLOCK_BYTES / 8;
    save("u", plane(2, 2 * per_block), 2);
    damage_data(1, "u", BLOCK_BYTES);
    stow_shelf *shelf = open_reader(0);
    assert_ok(read_box(shelf, (stow_box){{0, 9}, {2, per_block}}));
    assert_refused(read_box(shelf, (stow_box){{0, 9}, {2, per_block + 1}}), STOW_ERR_DAMAGED,
                   "block 1");
    stow_shelf_discard(shelf);
}

SHELF_TEST(a_box_must_fit_the_array_and_the_view) {
    save("u", plane(6, 5), 2);
    stow_shelf *shelf = open_reader(0);
    double cells[30];
    stow_view to;
    assert_ok(stow_view_wrap(cells, STOW_F64, 0, 2, (int64_t[]){6, 5}, STOW_ROW_MAJOR, &to));
    assert_refused(stow_shelf_read(shelf, "u", NULL, &to), STOW_ERR_MISMATCH, "int64", "float64");
    to.dtype = STOW_I64;
    assert_refused(stow_shelf_read(shelf, "u", &(stow_box){{1, 0}, {6, 5}}, &to), STOW_ERR_MISMATCH,
                   "(5, 5)", "(6, 5)");
    assert_refused(read_box(shelf, (stow_box){{1, 0}, {7, 5}}), STOW_ERR_ARGUMENT, "\"u\"");
    assert_refused(read_box(shelf, (stow_box){{0, -1}, {6, 4}}), STOW_ERR_ARGUMENT, "\"u\"");
    assert_refused(stow_shelf_read(shelf, "v", NULL, &to), STOW_ERR_NOT_FOUND, "\"v\"");
    assert_refused(stow_shelf_read(shelf, "u", NULL, NULL), STOW_ERR_ARGUMENT, "NULL");
    stow_shelf_discard(shelf);
}

typedef struct findings {
    pathname file;
    int count;
    int64_t places[2][3];
} findings;

static void note_damage(void *context, const stow_damage *damage) {
    findings *found = context;
    assert_true(strstr(damage->file, found->file.text) && found->count < COUNT_OF(found->places));
    int64_t *place = found->places[found->count++];
    place[0] = damage->block, place[1] = damage->first_byte, place[2] = damage->bytes;
}

SHELF_TEST(verifying_names_each_damaged_block_and_its_file) {
    const int64_t places[2][3] = {{1, BLOCK_BYTES, BLOCK_BYTES},
                                  {4, 4L * BLOCK_BYTES, BLOCK_BYTES / 2}};
    save("linked", plane(ROWS, COLUMNS), 1), save("own", plane(ROWS, COLUMNS), 1);
    stow_shelf *shelf = open_reader(0);
    for (int i = 0; i < 2; i++) {
        const char *name = stow_shelf_name(shelf, i);
        findings found = {.file = file_of(2, name)};
        assert_int_equal(describe(shelf, name).is_linked, i == 0);
        assert_ok(stow_shelf_verify(shelf, name, note_damage, &found));
        assert_int_equal(found.count, 0);
        damage_data(2, name, 2 * BLOCK_BYTES - 1), damage_data(2, name, 4L * BLOCK_BYTES);
        assert_refused(stow_shelf_verify(shelf, name, note_damage, &found), STOW_ERR_DAMAGED,
                       found.file.text, "block 1", "1 more");
        assert_memory_equal(found.places, places, sizeof places);
    }
    stow_shelf_discard(shelf);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_box_arrives_in_any_strides),
        cmocka_unit_test(damage_counts_only_in_the_blocks_that_a_box_touches),
        cmocka_unit_test(blocks_between_the_rows_of_a_box_are_not_touched),
        cmocka_unit_test(a_box_must_fit_the_array_and_the_view),
        cmocka_unit_test(verifying_names_each_damaged_block_and_its_file),
    };
    return RUN_SHELF_TESTS(argc, argv, tests);
}
