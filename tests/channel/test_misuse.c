/* Wrong calls and stray writes give errors, and cost no message. */
#include "channel/fixture.h"

#include <math.h>

static stow_channel *out, *in;
static int64_t words[MARKED_WORDS + 1];

static void open_pair(cargo kind) {
    out = create_end("c", STOW_SENDER, kind, STOW_WHILE_USED);
    in = attach_end("c", STOW_RECEIVER);
    assert_ok(send_message(out, 1, 0));
}

static void close_unharmed_pair(void) {
    assert_ok(send_message(out, 2, 0));
    stow_channel_close(out);
    assert_int_equal(move_until(in, STOW_RECEIVER, 1, STOW_ERR_CLOSED), 2);
    stow_channel_close(in);
}

static stow_status create_refused(stow_channel_end end, const stow_channel_spec *spec,
                                  const stow_shm_options *options) {
    stow_channel *channel = (stow_channel *)&channel;
    stow_status status = stow_channel_create("c", end, spec, options, &channel);
    assert_null(channel);
    return status;
}

#define assert_spec_refused(words, ...)                                                            \
    assert_refused(create_refused(STOW_SENDER, &(stow_channel_spec){__VA_ARGS__}, NULL),           \
                   STOW_ERR_ARGUMENT, "\"c\"", words)

TEST(bad_specs) {
    const stow_form byte = {.dtype = STOW_U8};
    const stow_channel_spec fine = {.largest = byte};
    assert_spec_refused("dtype", .slots = 1);
    assert_spec_refused("slots", .largest = byte, .slots = -1);
    assert_spec_refused("slots", .largest = byte, .slots = STOW_MAX_SLOTS + 1);
    assert_spec_refused("either", .largest = byte, .carries_packs = true);
    assert_spec_refused("reserved", .largest = byte, .reserved = {1});
    assert_spec_refused("-1", .largest = {STOW_U8, 1, .shape = {-1}});
    assert_spec_refused("2^58", .largest = {STOW_U8, 1, .shape = {1L << 50}}, .slots = 1024);
    assert_refused(create_refused(STOW_SENDER, NULL, NULL), STOW_ERR_ARGUMENT, "NULL");
    assert_refused(create_refused((stow_channel_end)0, &fine, NULL), STOW_ERR_ARGUMENT,
                   "not an end");
    assert_refused(try_end("c", (stow_channel_end)3), STOW_ERR_ARGUMENT, "not an end");
    assert_refused(create_refused(STOW_RECEIVER, &fine, WITH(.read_only = true)), STOW_ERR_ARGUMENT,
                   "read-only");
    open_pair(ARRAYS);
    assert_refused(create_refused(STOW_SENDER, &fine, NULL), STOW_ERR_CONFLICT, "\"c\"");
    close_unharmed_pair();
}

TEST(the_wrong_end_or_cargo) {
    stow_view row = marked_row(words);
    stow_pack *pack = marked_pack(1, NULL), *got = NULL;
    FOR_EACH_CARGO(kind) {
        open_pair(kind);
        assert_refused(send_message(in, 1, 0), STOW_ERR_STATE, "not its sender");
        assert_refused(receive_message(out, 1, 0), STOW_ERR_STATE, "not its receiver");
        assert_refused(kind == PACKS ? stow_channel_send(out, &row, 0)
                                     : stow_channel_send_pack(out, pack, 0),
                       STOW_ERR_MISMATCH, "carries");
        assert_refused(kind == PACKS ? stow_channel_receive_begin(in, 0, &row)
                                     : stow_channel_receive_pack(in, 0, &got),
                       STOW_ERR_MISMATCH, "carries");
        close_unharmed_pair();
    }
    stow_pack_close(pack);
}

TEST(views_that_do_not_fit) {
    stow_view floats = marked_row(words), matrix = floats, longer = floats, shorter = floats,
              no_data = marked_row(NULL), got;
    floats.dtype = STOW_F64;
    matrix.ndim = 2, matrix.shape[1] = 1;
    longer.shape[0]++;
    shorter.shape[0]--;
    open_pair(ARRAYS);
    const stow_view misfits[] = {floats, matrix, longer};
    for (int i = 0; i < COUNT_OF(misfits); i++) {
        assert_refused(stow_channel_send(out, &misfits[i], 0), STOW_ERR_MISMATCH, "1500");
        assert_refused(stow_channel_receive(in, &misfits[i], 0, NULL), STOW_ERR_MISMATCH, "1500");
    }
    assert_refused(stow_channel_receive(in, &shorter, 0, &got), STOW_ERR_MISMATCH, "1499");
    assert_refused(stow_channel_send_begin(out, longer.shape, 0, &got), STOW_ERR_MISMATCH, "1501");
    assert_refused(stow_channel_send_begin(out, &(int64_t){-1}, 0, &got), STOW_ERR_MISMATCH, "-1");
    assert_refused(stow_channel_send(out, &no_data, 0), STOW_ERR_ARGUMENT, "NULL");
    assert_refused(stow_channel_receive(in, &no_data, 0, NULL), STOW_ERR_ARGUMENT, "NULL");
    close_unharmed_pair();
}

TEST(null_and_nan) {
    stow_view row = marked_row(words);
    open_pair(ARRAYS);
    assert_refused(stow_channel_send(NULL, &row, 0), STOW_ERR_ARGUMENT, "NULL");
    assert_refused(stow_channel_send(out, NULL, 0), STOW_ERR_ARGUMENT, "NULL");
    assert_refused(stow_channel_receive(in, NULL, 0, NULL), STOW_ERR_ARGUMENT, "NULL");
    assert_refused(stow_channel_send_begin(out, NULL, 0, NULL), STOW_ERR_ARGUMENT, "NULL");
    assert_refused(stow_channel_receive_begin(in, 0, NULL), STOW_ERR_ARGUMENT, "NULL");
    assert_refused(stow_channel_wait(1, &in, 0, NULL), STOW_ERR_ARGUMENT, "NULL");
    assert_refused(stow_channel_wait(1, NULL, 0, &(int){0}), STOW_ERR_ARGUMENT, "NULL");
    assert_refused(stow_channel_wait(0, &in, 0, &(int){0}), STOW_ERR_ARGUMENT, "1 to");
    assert_refused(stow_channel_wait(1, &(stow_channel *){NULL}, 0, &(int){0}), STOW_ERR_ARGUMENT,
                   "NULL");
    stow_channel *empty = create_end(NULL, STOW_RECEIVER, ARRAYS, STOW_WHILE_USED);
    assert_refused(receive_message(empty, 1, NAN), STOW_ERR_ARGUMENT, "NaN");
    stow_channel_close(empty);
    stow_channel_close(NULL);
    assert_true(!stow_channel_name(NULL) && !stow_channel_spec_of(NULL));
    close_unharmed_pair();
}

TEST(loans_out_of_order) {
    stow_view sent, received;
    open_pair(ARRAYS);
    assert_refused(stow_channel_send_end(out), STOW_ERR_STATE, "begun no message");
    assert_refused(stow_channel_receive_end(in), STOW_ERR_STATE, "begun no message");
    assert_refused(stow_channel_send_cancel(out), STOW_ERR_STATE, "begun no message");
    assert_ok(stow_channel_send_begin(out, NULL, 0, &sent));
    assert_ok(stow_channel_receive_begin(in, 0, &received));
    assert_refused(stow_channel_send_begin(out, NULL, 0, &sent), STOW_ERR_STATE, "end it first");
    assert_refused(stow_channel_receive_begin(in, 0, &received), STOW_ERR_STATE, "end it first");
    assert_refused(send_message(out, 2, 0), STOW_ERR_STATE, "end it first");
    assert_refused(receive_message(in, 1, 0), STOW_ERR_STATE, "end it first");
    assert_refused(stow_channel_wait(1, &in, 0, &(int){0}), STOW_ERR_STATE, "end it first");
    assert_int_equal(mark_of(received.data), 1);
    assert_refused(stow_channel_send_cancel(in), STOW_ERR_STATE, "not its sender");
    put_mark(sent.data, 1);
    assert_ok(stow_channel_send_cancel(out));
    assert_ok(stow_channel_send_begin(out, NULL, 0, &sent)); /* the same bytes */
    assert_ok(stow_channel_send_end(out));
    assert_ok(stow_channel_receive_end(in));
    close_unharmed_pair();
}

/* The sender writes before the start of its slot, where the message's shape lies. */
TEST(a_damaged_slot_header) {
    static const int64_t extents[] = {-1, MARKED_WORDS + 1, INT64_MAX, INT64_MIN};
    stow_view slot, room = marked_row(words), got;
    room.shape[0]++;
    open_pair(ARRAYS);
    assert_ok(receive_message(in, 1, 0));
    assert_ok(stow_channel_send_begin(out, NULL, 0, &slot));
    put_mark(slot.data, 1);
    assert_ok(stow_channel_send_end(out));
    int64_t *extent = slot.data;
    while (*extent != MARKED_WORDS) extent--;
    for (int i = 0; i < COUNT_OF(extents); i++) {
        *extent = extents[i];
        assert_refused(stow_channel_receive(in, &room, 0, &got), STOW_ERR_DAMAGED, "shape");
        assert_refused(stow_channel_receive_begin(in, 0, &got), STOW_ERR_DAMAGED, "shape");
    }
    *extent = MARKED_WORDS;
    close_unharmed_pair();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SHM_TEST(bad_specs),    SHM_TEST(the_wrong_end_or_cargo), SHM_TEST(views_that_do_not_fit),
        SHM_TEST(null_and_nan), SHM_TEST(loans_out_of_order),     SHM_TEST(a_damaged_slot_header),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
