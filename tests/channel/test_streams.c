/* Long streams of checked messages, between processes and between threads. Two ends in one process
 * share a mapping, so ThreadSanitizer sees both sides. */
#include "support/peer.h"

#include <pthread.h>
#include <stdlib.h>
#include <stowage/channel.h>

enum { LONGEST = 9, BETWEEN_PROCESSES = 10000000, BETWEEN_THREADS = 2000 };

static int64_t length_of(int64_t n) { return n % (LONGEST + 1); }

static stow_view row_of(int64_t *numbers, int64_t length) {
    return (stow_view){.data = numbers,
                       .dtype = STOW_I64,
                       .ndim = 1,
                       .itemsize = 8,
                       .shape = {length},
                       .strides = {8}};
}

static stow_channel *create_receiver(int64_t slots) {
    stow_channel_spec spec = {.largest = {.dtype = STOW_I64, .ndim = 1, .shape = {LONGEST}},
                              .slots = slots};
    stow_channel *channel = NULL;
    assert_ok(stow_channel_create("stream", STOW_RECEIVER, &spec, NULL, &channel));
    return channel;
}

static stow_channel *attach_sender(void) {
    stow_channel *channel = NULL;
    assert_ok(stow_channel_attach("stream", STOW_SENDER, NULL, &channel));
    return channel;
}

static void send_stream(stow_channel *channel, int64_t count) {
    for (int64_t n = 0; n < count; n++) {
        int64_t numbers[LONGEST], length = length_of(n);
        stow_view row = row_of(numbers, length);
        bool borrows = n % 3 == 0;
        if (borrows) assert_ok(stow_channel_send_begin(channel, &length, STOW_FOREVER, &row));
        for (int64_t i = 0; i < length; i++) STOW_AT(int64_t, row, i) = n * LONGEST + i;
        assert_ok(borrows ? stow_channel_send_end(channel)
                          : stow_channel_send(channel, &row, STOW_FOREVER));
    }
}

static void receive_stream(stow_channel *channel, int64_t count) {
    int64_t numbers[LONGEST];
    stow_view room = row_of(numbers, LONGEST), row;
    for (int64_t n = 0; n < count; n++) {
        bool borrows = n % 7 < 3;
        assert_ok(borrows ? stow_channel_receive_begin(channel, STOW_FOREVER, &row)
                          : stow_channel_receive(channel, &room, STOW_FOREVER, &row));
        assert_int_equal(row.shape[0], length_of(n));
        for (int64_t i = 0; i < row.shape[0]; i++)
            assert_that(STOW_AT(int64_t, row, i) == n * LONGEST + i, "message %" PRId64 " is wrong",
                        n);
        if (borrows) assert_ok(stow_channel_receive_end(channel));
    }
}

static void assert_ends_with(stow_channel *channel, stow_status status) {
    stow_view slot;
    assert_refused(stow_channel_receive_begin(channel, STOW_FOREVER, &slot), status, "sender");
    stow_channel_close(channel);
}

/* Sends, begins one more message, and closes when the test hangs up. */
static void sender(char **words) {
    stow_channel *channel = attach_sender();
    stow_view slot;
    send_stream(channel, strtoll(words[0], NULL, 10));
    assert_ok(stow_channel_send_begin(channel, NULL, STOW_FOREVER, &slot));
    STOW_AT(int64_t, slot, 0) = -1;
    tell(&parent, "begun");
    hear(&parent);
    stow_channel_close(channel);
}

TEST(processes_pass_ten_million_messages) {
    stow_channel *channel = create_receiver(4096);
    peer p = start_peer("sender %d", BETWEEN_PROCESSES);
    receive_stream(channel, BETWEEN_PROCESSES);
    assert_heard(&p, "begun");
    finish_peer(&p);
    assert_ends_with(channel, STOW_ERR_CLOSED);
}

TEST(processes_drain_a_killed_senders_whole_messages) {
    for (int count = 0; count < 4; count++) {
        stow_channel *channel = create_receiver(4), *second = NULL;
        peer p = start_peer("sender %d", count);
        assert_heard(&p, "begun");
        assert_refused(stow_channel_attach("stream", STOW_SENDER, NULL, &second), STOW_ERR_CONFLICT,
                       "sender already");
        kill_peer(&p);
        assert_refused(stow_channel_attach("stream", STOW_SENDER, NULL, &second), STOW_ERR_CONFLICT,
                       "has had its sender");
        receive_stream(channel, count);
        assert_ends_with(channel, STOW_ERR_PEER_DIED);
    }
}

static void *sending_thread(void *unused) {
    stow_channel *channel = attach_sender();
    send_stream(channel, BETWEEN_THREADS);
    stow_channel_close(channel);
    return unused;
}

TEST(threads_pass_messages) {
    for (int slots = 1; slots <= 64; slots *= 8) {
        stow_channel *channel = create_receiver(slots);
        pthread_t thread;
        assert_int_equal(pthread_create(&thread, NULL, sending_thread, NULL), 0);
        receive_stream(channel, BETWEEN_THREADS);
        assert_ends_with(channel, STOW_ERR_CLOSED);
        pthread_join(thread, NULL);
    }
}

/* The argument is a pattern for the tests' names. */
int main(int argc, char **argv) {
    static const peer_role roles[] = {ROLE(sender)};
    PLAY_ROLE_IF_PEER(argv, roles);
    if (argc > 1) cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest tests[] = {SHM_TEST(processes_pass_ten_million_messages),
                                       SHM_TEST(processes_drain_a_killed_senders_whole_messages),
                                       SHM_TEST(threads_pass_messages)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
