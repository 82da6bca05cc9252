#include "channel/fixture.h"

#include "shm/pack_model.h"

stow_view marked_row(int64_t *words) {
    return (stow_view){words, STOW_I64, 1, 8, .shape = {MARKED_WORDS}, .strides = {8}};
}

stow_pack *marked_pack(int64_t mark, const stow_shm_options *options) {
    int64_t words[MARKED_WORDS];
    stow_view row = marked_row(words);
    stow_pack *pack = NULL;
    put_mark(words, mark);
    assert_ok(
        stow_pack_create(NULL, 1, &(stow_pack_entry){"row", 1, .views = &row}, options, &pack));
    return pack;
}

stow_channel *create_end(const char *name, stow_channel_end end, cargo kind,
                         stow_lifetime lifetime) {
    stow_channel_spec spec = {.carries_packs = kind == PACKS, .slots = SLOTS};
    if (kind == ARRAYS) spec.largest = (stow_form){STOW_I64, 1, .shape = {MARKED_WORDS}};
    stow_channel *channel = NULL;
    assert_ok(stow_channel_create(name, end, &spec, WITH(.lifetime = lifetime), &channel));
    return channel;
}

stow_channel *attach_end(const char *name, stow_channel_end end) {
    stow_channel *channel = NULL;
    assert_ok(stow_channel_attach(name, end, NULL, &channel));
    return channel;
}

stow_status try_end(const char *name, stow_channel_end end) {
    stow_channel *channel = (stow_channel *)&channel;
    stow_status status = stow_channel_attach(name, end, NULL, &channel);
    assert_true((status == STOW_OK) == (channel != NULL));
    stow_channel_close(channel);
    return status;
}

stow_status send_message(stow_channel *channel, int64_t number, double timeout) {
    if (stow_channel_spec_of(channel)->carries_packs) {
        stow_pack *pack = marked_pack(number, NULL);
        stow_status status = stow_channel_send_pack(channel, pack, timeout);
        stow_pack_close(pack);
        return status;
    }
    int64_t words[MARKED_WORDS];
    stow_view row = marked_row(words);
    put_mark(words, number);
    return stow_channel_send(channel, &row, timeout);
}

stow_status receive_message(stow_channel *channel, int64_t number, double timeout) {
    int64_t words[MARKED_WORDS] = {0};
    stow_view row = marked_row(words);
    stow_pack *pack = NULL;
    stow_status status = stow_channel_spec_of(channel)->carries_packs
                             ? stow_channel_receive_pack(channel, timeout, &pack)
                             : stow_channel_receive(channel, &row, timeout, NULL);
    if (status != STOW_OK) {
        assert_true(!pack && words[0] == 0);
        return status;
    }
    assert_int_equal(mark_of(pack ? view_in(pack, "row", 0).data : words), number);
    stow_pack_close(pack);
    return status;
}

stow_status move_message(stow_channel *channel, stow_channel_end end, int64_t number,
                         double timeout) {
    return (end == STOW_SENDER ? send_message : receive_message)(channel, number, timeout);
}

int64_t move_until(stow_channel *channel, stow_channel_end end, int64_t first, stow_status status) {
    int64_t number = first;
    stow_status got;
    while ((got = move_message(channel, end, number, STOW_FOREVER)) == STOW_OK) number++;
    assert_refused(got, status, stow_channel_name(channel));
    assert_refused(move_message(channel, end, number, 0), status, end_name(other(end)));
    return number - first;
}

void assert_leftovers_are_reclaimed(void) {
    assert_ok(try_creating(NULL, NULL));
    assert_int_equal(count_shm_files(), 0);
}

double clock_seconds(clockid_t clock) {
    struct timespec now;
    assert_system(clock_gettime(clock, &now) == 0);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
