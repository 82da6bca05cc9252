/* Random channels against a model that is two counters. Two processes follow one script, and take
 * turns, so that every call's outcome is known. */
#include "channel/fixture.h"
#include "shm/pack_model.h"
#include "support/cells.h"
#include "support/property.h"
#include "support/random.h"

#include <stdlib.h>

enum { CASES = 400, STEPS = 60, DEFAULT_SLOTS = 8 };

typedef struct step {
    stow_channel_end end;
    bool borrows; /* then that end's next step gives the slot back */
} step;

typedef struct play {
    uint64_t seed;
    stow_view largest;
    stow_channel_spec spec;
    step steps[STEPS];
    stow_channel_end creator, first_to_close;

    stow_channel_end own, turn;
    peer *partner;
    stow_channel *channel;
    stow_view slot;
    int64_t done[STOW_RECEIVER + 1];
    bool has_slot[STOW_RECEIVER + 1];
} play;

static stow_channel_end random_end(void) { return one_in(2) ? STOW_SENDER : STOW_RECEIVER; }

static play script_of(uint64_t seed) {
    random_seed(seed);
    play p = {.seed = seed, .largest = random_type(one_in(20) ? 20000 : one_in(3) ? 8 : 300)};
    p.spec.largest = stow_form_of(&p.largest);
    p.spec.largest.order = random_order();
    p.spec.slots = random_below(one_in(2) ? 4 : 12);
    p.turn = p.creator = random_end();
    p.first_to_close = random_end();
    stow_channel_end end = random_end();
    for (int i = 0, run = 2 + random_below(10); i < STEPS; i++) {
        if (one_in(run)) end = other(end);
        p.steps[i] = (step){end, one_in(3)};
    }
    return p;
}

/* Both processes get the same one. */
static stow_view message_of(const play *p, int64_t number) {
    random_seed(~(p->seed * STEPS + (uint64_t)number));
    stow_view type = p->largest;
    for (int a = 0, shrinks = one_in(2); a < type.ndim && shrinks; a++)
        if (one_in(2)) type.shape[a] = random_between(type.shape[a] && !one_in(8), type.shape[a]);
    stow_view message = random_model(type);
    free_after_case(message.data);
    return message;
}

static buffer some_buffer(const play *p, stow_view type) {
    assert_ok(stow_view_wrap(&type, type.dtype, type.itemsize, type.ndim, type.shape,
                             one_in(3) ? random_order() : p->spec.largest.order, &type));
    buffer b = one_in(2) ? random_buffer(type) : buffer_with_strides(type);
    free_after_case(b.memory);
    return b;
}

static stow_status send_copy(play *p, const stow_view *message, double timeout) {
    buffer from = some_buffer(p, *message);
    copy_cells(&from.view, message);
    return stow_channel_send(p->channel, &from.view, timeout);
}

/* Nothing may change but the message's corner. */
static stow_status receive_copy(play *p, const stow_view *message, double timeout) {
    bool is_exact = one_in(2);
    buffer to = some_buffer(p, is_exact ? *message : p->largest), wanted = duplicate_buffer(&to);
    free_after_case(wanted.memory);
    stow_view got = to.view;
    stow_status status =
        stow_channel_receive(p->channel, &to.view, timeout, is_exact ? NULL : &got);
    if (status == STOW_OK) {
        assert_same_array(got, *message);
        memcpy(wanted.view.shape, message->shape, sizeof message->shape);
        copy_cells(&wanted.view, message);
    }
    assert_memory_equal(to.memory, wanted.memory, (size_t)to.bytes);
    return status;
}

static stow_status start_message(play *p, bool borrows) {
    stow_view message = message_of(p, p->done[p->own]);
    double timeout = one_in(10) ? 1e-4 : -random_below(2);
    if (p->own == STOW_SENDER && one_in(5) &&
        stow_channel_send_begin(p->channel, NULL, 0, &p->slot) == STOW_OK)
        assert_ok(stow_channel_send_cancel(p->channel));
    if (!borrows) return (p->own == STOW_SENDER ? send_copy : receive_copy)(p, &message, timeout);
    if (p->own == STOW_RECEIVER) return stow_channel_receive_begin(p->channel, timeout, &p->slot);
    bool is_largest = same_box(message.ndim, box_of_view(&message), box_of_view(&p->largest));
    return stow_channel_send_begin(p->channel, is_largest ? NULL : message.shape, timeout,
                                   &p->slot);
}

/* The slot is used only now, when the other end has had every chance to disturb it. */
static void give_slot_back(play *p) {
    stow_view message = message_of(p, p->done[p->own]);
    assert_true(is_packed_in(&p->slot, p->spec.largest.order));
    if (p->own == STOW_SENDER) copy_cells(&p->slot, &message);
    assert_same_array(p->slot, message);
    assert_ok(p->own == STOW_SENDER ? stow_channel_send_end(p->channel)
                                    : stow_channel_receive_end(p->channel));
}

/* True in the process that has that end, once it is its turn. */
static bool turn_to(play *p, stow_channel_end end) {
    if (p->turn != end && end == p->own) assert_heard(p->partner, "go on");
    if (p->turn != end && end != p->own) tell(p->partner, "go on");
    p->turn = end;
    return end == p->own;
}

static stow_status outcome_for(const play *p, stow_channel_end end, bool is_alone) {
    int64_t queued = p->done[STOW_SENDER] - p->done[STOW_RECEIVER];
    if (end == STOW_RECEIVER && queued > 0) return STOW_OK;
    if (is_alone) return STOW_ERR_CLOSED;
    return end == STOW_SENDER && queued < p->spec.slots ? STOW_OK : STOW_ERR_TIMEOUT;
}

static stow_status take_step(play *p, step s, bool is_alone) {
    bool is_mine = turn_to(p, s.end), gives_back = p->has_slot[s.end];
    stow_status wanted = gives_back ? STOW_OK : outcome_for(p, s.end, is_alone);
    if (is_mine && gives_back) give_slot_back(p);
    if (is_mine && !gives_back) {
        assert_int_equal(stow_channel_wait(1, &p->channel, 0, &(int){0}),
                         wanted == STOW_ERR_CLOSED ? STOW_OK : wanted);
        assert_int_equal(start_message(p, s.borrows), wanted);
    }
    free_case_memory();
    p->has_slot[s.end] = wanted == STOW_OK && s.borrows && !gives_back;
    p->done[s.end] += wanted == STOW_OK && !p->has_slot[s.end];
    return wanted;
}

static void open_ends(play *p) {
    if (turn_to(p, p->creator))
        assert_ok(stow_channel_create("c", p->own, &p->spec, NULL, &p->channel));
    if (turn_to(p, other(p->creator))) p->channel = attach_end("c", p->own);
    if (p->spec.slots == 0) p->spec.slots = DEFAULT_SLOTS;
    const stow_channel_spec *spec = stow_channel_spec_of(p->channel);
    assert_true(spec->slots == p->spec.slots && spec->largest.dtype == p->largest.dtype);
    assert_memory_equal(spec->largest.shape, p->largest.shape, sizeof p->largest.shape);
}

static void perform(uint64_t seed, stow_channel_end own, peer *partner) {
    play p = script_of(seed);
    p.own = own;
    p.partner = partner;
    open_ends(&p);
    for (int i = 0; i < STEPS; i++) take_step(&p, p.steps[i], false);
    stow_channel_end last = other(p.first_to_close);
    if (turn_to(&p, p.first_to_close)) stow_channel_close(p.channel);
    while (take_step(&p, (step){last, seed % 2}, true) == STOW_OK) continue;
    if (own == last) stow_channel_close(p.channel);
    turn_to(&p, STOW_RECEIVER);
    assert_true(own == STOW_SENDER || count_shm_files() == 0);
}

static void sender(char **words) {
    (void)words;
    while (hear(&parent)) perform(strtoull(parent.line, NULL, 10), STOW_SENDER, &parent);
}

static peer the_sender;

static void one_case(void) {
    tell(&the_sender, "%" PRIu64, case_seed());
    perform(case_seed(), STOW_RECEIVER, &the_sender);
}

TEST(channels_behave_as_queues) {
    the_sender = start_peer("sender");
    check_property(CASES, one_case);
    finish_peer(&the_sender);
}

int main(int argc __attribute__((unused)), char **argv) {
    play_role_if_peer(argv, &(peer_role)ROLE(sender), 1);
    const struct CMUnitTest tests[] = {SHM_TEST(channels_behave_as_queues)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
