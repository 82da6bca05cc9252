/* Every bit of a header and a table is flipped, and the file cut at every length. */
#include "shm/fixture.h"

#include <stowage/channel.h>

/* Of version 1: a label with a checksum, then words that change, then the table. */
enum { VERSION_AT = 8, TABLE_BYTES_AT = 24, LABEL_BYTES = 88, HEADER_BYTES = 128, DATA_AT = 4096 };

static const stow_form form = {STOW_I16, 2, .shape = {3, 5}};

static image make_kept(stow_shm_kind kind) {
    stow_named *array = NULL;
    stow_pack *pack = NULL;
    stow_channel *channel = NULL;
    stow_pack_entry entry = {"x", 1, .forms = &form};
    stow_channel_spec spec = {.largest = form, .slots = 2};
    if (kind == STOW_SHM_BYTES) stow_segment_close(create_marked("a", 1, KEPT));
    if (kind == STOW_SHM_ARRAY) assert_ok(stow_named_create("a", &form, NULL, KEPT, &array));
    if (kind == STOW_SHM_PACK) assert_ok(stow_pack_create("a", 1, &entry, KEPT, &pack));
    if (kind == STOW_SHM_CHANNEL)
        assert_ok(stow_channel_create("a", STOW_SENDER, &spec, KEPT, &channel));
    stow_named_close(array);
    stow_pack_close(pack);
    stow_channel_close(channel);
    return read_image("a");
}

static stow_status attach_as(stow_shm_kind kind) {
    stow_named *array = NULL;
    stow_pack *pack = NULL;
    stow_channel *channel = NULL;
    stow_status status = kind == STOW_SHM_BYTES   ? try_attaching("a", NULL)
                         : kind == STOW_SHM_ARRAY ? stow_named_attach("a", NULL, NULL, &array)
                         : kind == STOW_SHM_PACK
                             ? stow_pack_attach("a", NULL, &pack)
                             : stow_channel_attach("a", STOW_RECEIVER, NULL, &channel);
    assert_true(status == STOW_OK || !(array || pack || channel));
    stow_named_close(array);
    stow_pack_close(pack);
    stow_channel_close(channel);
    return status;
}

static void assert_damaged(stow_shm_kind kind, const image *contents) {
    write_image("a", contents);
    assert_refused(attach_as(kind), STOW_ERR_DAMAGED, "damaged", "\"a\"");
    assert_state("a", STOW_SHM_UNREADABLE);
    assert_ok(stow_shm_clean(false, NULL, NULL, NULL));
    assert_int_equal(count_shm_files(), 0);
}

static void assert_harmless(stow_shm_kind kind, const image *contents) {
    write_image("a", contents);
    stow_status status = attach_as(kind);
    assert_true(status == STOW_OK || status == STOW_ERR_DAMAGED || status == STOW_ERR_NOT_FOUND);
    assert_ok(stow_shm_clean(true, NULL, NULL, NULL));
    assert_int_equal(count_shm_files(), 0);
}

static size_t end_of_table(const image *contents) {
    int64_t table_bytes = 0;
    memcpy(&table_bytes, contents->bytes + TABLE_BYTES_AT, sizeof table_bytes);
    return HEADER_BYTES + (size_t)table_bytes;
}

TEST(any_flipped_bit_is_noticed_or_harmless) {
    for (stow_shm_kind kind = STOW_SHM_BYTES; kind <= STOW_SHM_CHANNEL; kind++) {
        image contents = make_kept(kind);
        assert_ok(attach_as(kind));
        for (size_t bit = 0, end = 8 * end_of_table(&contents); bit < end; bit++) {
            size_t at = bit / 8;
            contents.bytes[at] ^= 1U << bit % 8;
            bool is_checked = at < LABEL_BYTES || at >= HEADER_BYTES;
            (is_checked ? assert_damaged : assert_harmless)(kind, &contents);
            contents.bytes[at] ^= 1U << bit % 8;
        }
    }
}

TEST(any_truncation_is_noticed) {
    for (stow_shm_kind kind = STOW_SHM_BYTES; kind <= STOW_SHM_CHANNEL; kind++) {
        image contents = make_kept(kind);
        size_t whole = contents.size, end = end_of_table(&contents);
        const size_t beyond[] = {DATA_AT - 1, DATA_AT, DATA_AT + 1, whole - 1};
        for (contents.size = 1; contents.size <= end; contents.size++)
            assert_damaged(kind, &contents);
        for (int i = 0; i < COUNT_OF(beyond); i++) {
            contents.size = beyond[i];
            assert_damaged(kind, &contents);
        }
    }
}

TEST(an_empty_file_is_a_leftover_but_a_creator_does_not_replace_a_damaged_one) {
    write_image("a", &(image){"", 0});
    assert_refused(try_attaching("a", NULL), STOW_ERR_NOT_FOUND, "leftover");
    assert_ok(try_creating("a", NULL));
    write_image("a", &(image){"junk", 4});
    assert_refused(try_creating("a", NULL), STOW_ERR_DAMAGED, "stowage shm clean");
    assert_ok(stow_shm_remove("a", NULL));
}

TEST(a_newer_version_is_refused_and_goes_only_with_everything) {
    const uint32_t version[] = {2, ~2U};
    image contents = image_of_leftover("a");
    memcpy(contents.bytes + VERSION_AT, version, sizeof version);
    write_image("a", &contents);
    assert_refused(try_attaching("a", NULL), STOW_ERR_UNSUPPORTED, "version 2");
    assert_refused(try_creating("a", NULL), STOW_ERR_UNSUPPORTED, "version 2");
    assert_ok(stow_shm_clean(false, NULL, NULL, NULL));
    assert_state("a", STOW_SHM_UNREADABLE);
    assert_ok(stow_shm_clean(true, NULL, NULL, NULL));
}

TEST(each_kind_refuses_the_others) {
    for (stow_shm_kind made = STOW_SHM_BYTES; made <= STOW_SHM_CHANNEL; made++) {
        make_kept(made);
        assert_int_equal(info_of("a").kind, made);
        for (stow_shm_kind asked = STOW_SHM_BYTES; asked <= STOW_SHM_CHANNEL; asked++)
            if (asked != made) assert_refused(attach_as(asked), STOW_ERR_MISMATCH, "another kind");
        assert_ok(stow_shm_remove("a", NULL));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SHM_TEST(any_flipped_bit_is_noticed_or_harmless),
        SHM_TEST(any_truncation_is_noticed),
        SHM_TEST(an_empty_file_is_a_leftover_but_a_creator_does_not_replace_a_damaged_one),
        SHM_TEST(a_newer_version_is_refused_and_goes_only_with_everything),
        SHM_TEST(each_kind_refuses_the_others),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
