/* Typed attributes and the kind tag. */
#include "shelf/fixture.h"

#include <stdio.h>
#include <string.h>

static stow_shelf *shelf_with_u(void) {
    save("u", plane(2, 3), 1);
    return open_shelf();
}

static stow_shelf *commit_and_reopen(stow_shelf *shelf) {
    assert_ok(stow_shelf_commit(shelf));
    stow_shelf_discard(shelf);
    return open_shelf();
}

static void assert_attr(const stow_shelf *shelf, stow_attr wanted) {
    stow_attr attr;
    int64_t itemsize = stow_dtype_size(wanted.dtype);
    assert_ok(stow_shelf_attr(shelf, "u", wanted.key, &attr));
    assert_string_equal(attr.key, wanted.key);
    assert_int_equal(attr.dtype, wanted.dtype);
    assert_int_equal(attr.count, wanted.count);
    assert_int_equal((uintptr_t)attr.data % (uintptr_t)itemsize, 0);
    assert_memory_equal(attr.data, wanted.data,
                        attr.count * itemsize + (wanted.dtype == STOW_TEXT));
}

static void assert_text(const stow_shelf *shelf, const char *key, const char *text) {
    assert_attr(shelf, (stow_attr){key, STOW_TEXT, (int64_t)strlen(text), text});
}

SHELF_TEST(every_dtype_keeps_its_bits) {
    _Alignas(16) uint8_t bytes[48];
    static const uint8_t truths[] = {1, 0, 1};
    for (int i = 0; i < COUNT_OF(bytes); i++) bytes[i] = (uint8_t)(i < 16 ? 0xff : 37 * i);
    stow_shelf *shelf = shelf_with_u();
    for (int64_t count = 1; count <= 3; count += 2) {
        for (int pass = 0; pass < 3; pass++) {
            for (stow_dtype dtype = STOW_BOOL; dtype < STOW_OPAQUE; dtype++) {
                stow_attr a = {stow_dtype_name(dtype), dtype, count,
                               dtype == STOW_BOOL ? truths : bytes};
                if (pass == 0)
                    assert_ok(stow_shelf_set_attr(shelf, "u", a.key, dtype, count, a.data));
                assert_attr(shelf, a);
            }
            if (pass < 2) shelf = commit_and_reopen(shelf);
        }
    }
    assert_int_equal(describe(shelf, "u").attr_count, STOW_OPAQUE - STOW_BOOL);
    stow_shelf_discard(shelf);
}

SHELF_TEST(text_and_kind_come_back) {
    stow_shelf *shelf = shelf_with_u();
    assert_string_equal(describe(shelf, "u").kind, "");
    assert_ok(stow_shelf_set_text(shelf, "u", "empty", ""));
    assert_ok(stow_shelf_set_text(shelf, "u", "单位/.x", "°C\n\ttwo lines "));
    assert_ok(stow_shelf_set_kind(shelf, "u", "torch.Tensor"));
    shelf = commit_and_reopen(shelf);
    stow_array *u = declare(shelf, "u", plane(2, 3));
    assert_true(restore(shelf));
    shelf = commit_and_reopen(shelf);
    assert_text(shelf, "empty", "");
    assert_text(shelf, "单位/.x", "°C\n\ttwo lines ");
    assert_string_equal(describe(shelf, "u").kind, "torch.Tensor");
    assert_int_equal(describe(shelf, "u").attr_count, 2);
    finish(shelf, u);
}

SHELF_TEST(changes_reach_the_disk_at_the_next_commit) {
    stow_shelf *shelf = shelf_with_u();
    stow_attr attr;
    assert_ok(stow_shelf_set_text(shelf, "u", "replaced", "old"));
    assert_ok(stow_shelf_set_text(shelf, "u", "removed", "old"));
    shelf = commit_and_reopen(shelf);
    assert_ok(stow_shelf_set_attr(shelf, "u", "replaced", STOW_F64, 1, &(double){2.5}));
    assert_ok(stow_shelf_remove_attr(shelf, "u", "removed"));
    assert_refused(stow_shelf_remove_attr(shelf, "u", "removed"), STOW_ERR_NOT_FOUND, "removed");
    stow_shelf *other = open_reader(0);
    assert_text(other, "replaced", "old");
    assert_text(other, "removed", "old");
    stow_shelf_discard(other);
    for (int pass = 0; pass < 2; pass++, shelf = commit_and_reopen(shelf)) {
        assert_attr(shelf, (stow_attr){"replaced", STOW_F64, 1, &(double){2.5}});
        assert_refused(stow_shelf_attr(shelf, "u", "removed", &attr), STOW_ERR_NOT_FOUND,
                       "removed");
        assert_int_equal(describe(shelf, "u").attr_count, 1);
    }
    stow_shelf_discard(shelf);
}

SHELF_TEST(an_attribute_can_be_set_from_its_own_value) {
    stow_shelf *shelf = shelf_with_u();
    stow_attr attr;
    assert_ok(stow_shelf_set_text(shelf, "u", "key", "some text"));
    assert_ok(stow_shelf_attr(shelf, "u", "key", &attr));
    assert_ok(stow_shelf_set_text(shelf, stow_shelf_name(shelf, 0), attr.key, attr.data));
    assert_text(shelf, "key", "some text");
    assert_ok(stow_shelf_attr(shelf, "u", "key", &attr));
    assert_ok(stow_shelf_remove_attr(shelf, "u", attr.key));
    assert_ok(stow_shelf_remove(shelf, stow_shelf_name(shelf, 0)));
    assert_names(shelf, "");
    stow_shelf_discard(shelf);
}

SHELF_TEST(positions_follow_the_keys_and_hide_the_librarys_own) {
    enum { KEYS = 100 };
    stow_shelf *shelf = shelf_with_u();
    stow_attr attr;
    assert_ok(stow_shelf_set_kind(shelf, "u", "hidden"));
    for (int i = KEYS - 1; i >= 0; i--) {
        char key[32];
        snprintf(key, sizeof key, "%c%02d", i < KEYS / 2 ? 'Z' : 'z', i);
        assert_ok(stow_shelf_set_attr(shelf, "u", key, STOW_I32, 1, &i));
    }
    shelf = commit_and_reopen(shelf);
    assert_int_equal(describe(shelf, "u").attr_count, KEYS);
    for (int i = 0; i < KEYS; i++) {
        assert_ok(stow_shelf_attr_at(shelf, "u", i, &attr));
        assert_int_equal(*(const int *)attr.data, i);
    }
    assert_refused(stow_shelf_attr_at(shelf, "u", KEYS, &attr), STOW_ERR_NOT_FOUND, "100");
    assert_refused(stow_shelf_attr_at(shelf, "u", -1, &attr), STOW_ERR_NOT_FOUND, "-1");
    stow_shelf_discard(shelf);
}

SHELF_TEST(keys_and_values_may_reach_their_limits) {
    static _Alignas(16) char value[STOW_MAX_ATTR_BYTES + 16];
    char key[STOW_MAX_NAME + 2] = "";
    const int64_t most = STOW_MAX_ATTR_BYTES / 16;
    stow_shelf *shelf = shelf_with_u();
    memset(key, 'k', STOW_MAX_NAME + 1);
    memset(value, 'v', STOW_MAX_ATTR_BYTES + 1);
    assert_refused(stow_shelf_set_text(shelf, "u", key, ""), STOW_ERR_ARGUMENT, "256", "255");
    assert_refused(stow_shelf_set_text(shelf, "u", "k", value), STOW_ERR_ARGUMENT, "32768");
    assert_refused(stow_shelf_set_kind(shelf, "u", value), STOW_ERR_ARGUMENT, "32768");
    assert_refused(stow_shelf_set_attr(shelf, "u", "k", STOW_C128, most + 1, value),
                   STOW_ERR_ARGUMENT, "32768");
    key[STOW_MAX_NAME] = value[STOW_MAX_ATTR_BYTES] = '\0';
    assert_ok(stow_shelf_set_text(shelf, "u", key, value));
    assert_ok(stow_shelf_set_kind(shelf, "u", value));
    assert_ok(stow_shelf_set_attr(shelf, "u", "k", STOW_C128, most, value));
    shelf = commit_and_reopen(shelf);
    assert_text(shelf, key, value);
    assert_attr(shelf, (stow_attr){"k", STOW_C128, most, value});
    assert_string_equal(describe(shelf, "u").kind, value);
    stow_shelf_discard(shelf);
}

SHELF_TEST(a_name_holds_as_many_attributes_as_the_limit_says) {
    stow_shelf *shelf = shelf_with_u();
    char key[16];
    for (int i = 0; i < STOW_MAX_ATTRS; i++) {
        snprintf(key, sizeof key, "k%d", i);
        assert_ok(stow_shelf_set_text(shelf, "u", key, key));
    }
    assert_refused(stow_shelf_set_text(shelf, "u", "more", ""), STOW_ERR_ARGUMENT, "1024");
    assert_ok(stow_shelf_set_text(shelf, "u", "k7", "replaced"));
    assert_ok(stow_shelf_set_kind(shelf, "u", "not counted"));
    shelf = commit_and_reopen(shelf);
    assert_int_equal(describe(shelf, "u").attr_count, STOW_MAX_ATTRS);
    assert_text(shelf, key, key);
    stow_shelf_discard(shelf);
}

/* HDF5 reads a long object header in two parts, and the second may begin inside an attribute. */
SHELF_TEST(text_that_looks_like_metadata_is_only_text) {
    char text[204] = "";
    for (int i = 0; i < 200; i++) text[i] = "OHDR"[i % 4];
    stow_shelf *shelf = shelf_with_u();
    for (int shift = 0; shift < 4; shift++) {
        assert_ok(stow_shelf_set_text(shelf, "u", "text", text + shift));
        shelf = commit_and_reopen(shelf);
        assert_text(shelf, "text", text + shift);
    }
    stow_shelf_discard(shelf);
}

SHELF_TEST(bad_attributes_are_refused) {
    static const char *const keys[] = {NULL, "", "a\nb", "\xff", "stowage_", "stowage_kind"};
    static const int64_t counts[] = {0, -1, INT64_MAX};
    static const stow_dtype dtypes[] = {STOW_NO_DTYPE, STOW_OPAQUE, STOW_TEXT, (stow_dtype)99};
    stow_shelf *shelf = shelf_with_u();
    const double one = 1;
    assert_ok(stow_shelf_set_kind(shelf, "u", "kind"));
    for (int i = 0; i < COUNT_OF(keys); i++) {
        assert_refused(stow_shelf_set_text(shelf, "u", keys[i], ""), STOW_ERR_ARGUMENT, "key");
        assert_refused(stow_shelf_remove_attr(shelf, "u", keys[i]), STOW_ERR_ARGUMENT, "key");
    }
    for (int i = 0; i < COUNT_OF(counts); i++)
        assert_refused(stow_shelf_set_attr(shelf, "u", "k", STOW_F64, counts[i], &one),
                       STOW_ERR_ARGUMENT, "elements");
    for (int i = 0; i < COUNT_OF(dtypes); i++)
        assert_refused(stow_shelf_set_attr(shelf, "u", "k", dtypes[i], 1, &one), STOW_ERR_ARGUMENT,
                       "\"u\"");
    assert_refused(stow_shelf_set_attr(shelf, "u", "k", STOW_F64, 1, NULL), STOW_ERR_ARGUMENT,
                   "NULL");
    assert_refused(stow_shelf_set_text(shelf, "u", "k", NULL), STOW_ERR_ARGUMENT, "NULL");
    assert_refused(stow_shelf_set_text(shelf, "u", "k", "\xc3("), STOW_ERR_ARGUMENT, "UTF-8");
    assert_refused(stow_shelf_set_kind(shelf, "v", "kind"), STOW_ERR_NOT_FOUND, "\"v\"");
    assert_int_equal(describe(shelf, "u").attr_count, 0);
    stow_shelf_discard(shelf);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_dtype_keeps_its_bits),
        cmocka_unit_test(text_and_kind_come_back),
        cmocka_unit_test(changes_reach_the_disk_at_the_next_commit),
        cmocka_unit_test(an_attribute_can_be_set_from_its_own_value),
        cmocka_unit_test(positions_follow_the_keys_and_hide_the_librarys_own),
        cmocka_unit_test(keys_and_values_may_reach_their_limits),
        cmocka_unit_test(a_name_holds_as_many_attributes_as_the_limit_says),
        cmocka_unit_test(text_that_looks_like_metadata_is_only_text),
        cmocka_unit_test(bad_attributes_are_refused),
    };
    return RUN_SHELF_TESTS(argc, argv, tests);
}
