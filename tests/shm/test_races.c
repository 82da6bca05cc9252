/* Processes that create, attach to, close and clean one name at the same time: running freely, and
 * with their system calls interleaved in a seeded order. */
#include "shm/puppet.h"
#include "support/property.h"
#include "support/random.h"

enum { RACERS = 8, INTERLEAVED = 3 };

typedef struct racer {
    peer peer;
    const char *order;
    answer last;
} racer;

static racer racers[RACERS];
static int count;
static bool is_interleaved;
static image leftover;

static void interleave(void) {
    bool is_held[RACERS];
    int left = 0;
    for (int i = 0; i < count; i++)
        left += is_held[i] = tell_and_hold(&racers[i].peer, racers[i].order, 0);
    while (left > 0) {
        int i = random_below(count), calls = 1 + random_below(one_in(4) ? 30 : 3);
        if (is_held[i] && !(is_held[i] = advance_peer(&racers[i].peer, calls))) left--;
    }
}

static void race(void) {
    int first = random_below(count);
    if (is_interleaved) interleave();
    for (int i = 0; i < count && !is_interleaved; i++) {
        racer *r = &racers[(first + i) % count];
        tell(&r->peer, "%s", r->order);
    }
    for (int i = 0; i < count; i++) racers[i].last = hear_answer(&racers[i].peer);
}

static bool was_told(const racer *r, const char *verb) { return strstr(r->order, verb); }

static bool is_allowed(const racer *r) {
    stow_status status = r->last.status;
    if (was_told(r, "attach") && (status == STOW_ERR_NOT_READY || status == STOW_ERR_PEER_DIED))
        return true;
    if (was_told(r, "attach") || was_told(r, "remove"))
        return status == STOW_OK || status == STOW_ERR_NOT_FOUND;
    return status == STOW_OK || (status == STOW_ERR_CONFLICT && was_told(r, "create"));
}

/* All who hold the name hold the same segment, and it is live. Gives how many created it. */
static int check_outcome(void) {
    int64_t mark = 0;
    int winners = 0;
    for (const racer *r = racers; r < racers + count; r++) {
        assert_that(is_allowed(r), "\"%s\" gave: %s", r->order, r->peer.line);
        winners += r->last.created;
        if (!mark) mark = r->last.mark;
        if (r->last.mark) assert_int_equal(r->last.mark, mark);
    }
    stow_shm_info info = info_of("a");
    assert_int_equal(info.state, mark ? STOW_SHM_LIVE : STOW_SHM_ABSENT);
    assert_int_equal(info.creator, mark);
    return winners;
}

static void order_all(const char *order) {
    for (int i = 0; i < count; i++) racers[i].order = order;
}

static void close_all_at_once(void) {
    order_all("close");
    race();
    assert_int_equal(count_shm_files(), 0);
}

static void one_creator_wins(void) {
    static const char *const others[] = {"attach a", "clean", "remove a"};
    if (one_in(2)) write_image("a", &leftover);
    order_all("create a");
    for (int i = 1, mixes = one_in(2); i < count && mixes; i++)
        if (one_in(2)) racers[i].order = RANDOM_ITEM(others);
    race();
    assert_int_equal(check_outcome(), 1);
    close_all_at_once();
}

static void one_opener_creates_and_the_rest_attach(void) {
    if (one_in(2)) write_image("a", &leftover);
    order_all("open a");
    race();
    assert_int_equal(check_outcome(), 1);
    close_all_at_once();
}

static void users_come_and_go(void) {
    static const char *const orders[] = {"create a", "attach a", "attach a", "clean", "remove a"};
    racers[0].last = command(&racers[0].peer, "create a");
    for (int round = 0; round < 3; round++) {
        for (racer *r = racers; r < racers + count; r++)
            r->order = r->last.mark ? "close" : RANDOM_ITEM(orders);
        race();
        assert_in_range(check_outcome(), 0, 1);
    }
    close_all_at_once();
}

static void one_that_is_handed_over_is_not_lost(void) {
    static const char *const others[] = {"create a", "clean", "attach a"};
    command(&racers[0].peer, "create a 1");
    racers[0].order = "close";
    racers[1].order = "attach a";
    for (int i = 2; i < count; i++) racers[i].order = RANDOM_ITEM(others);
    race();
    assert_int_equal(check_outcome(), 0);
    assert_int_equal(racers[1].last.mark, racers[0].peer.pid);
    close_all_at_once();
}

static void check_races(int cases) {
    leftover = image_of_leftover("a");
    for (int i = 0; i < count; i++) racers[i] = (racer){.peer = start_puppet()};
    check_property(2 * cases, one_creator_wins);
    check_property(cases, one_opener_creates_and_the_rest_attach);
    check_property(cases, users_come_and_go);
    check_property(cases, one_that_is_handed_over_is_not_lost);
    for (int i = 0; i < count; i++) finish_peer(&racers[i].peer);
}

TEST(eight_run_freely) {
    count = RACERS, is_interleaved = false;
    check_races(100);
}

TEST(three_are_interleaved) {
    count = INTERLEAVED, is_interleaved = true;
    check_races(25);
}

/* Unless the attacher has become a user by then, which keeps the name as it is. */
TEST(the_name_may_pass_to_a_new_segment_at_any_moment_of_an_attach) {
    peer attacher = start_puppet();
    stow_segment *old = create_marked("a", 1, NULL);
    int call = 0, replaced = 0;
    for (; tell_and_hold(&attacher, "attach a", call); call++) {
        stow_segment_close(old);
        stow_segment *successor = count_shm_files() == 0 ? create_marked("a", 2, NULL) : NULL;
        release_peer(&attacher);
        answer got = hear_answer(&attacher);
        if (got.status != STOW_ERR_NOT_FOUND) assert_int_equal(got.mark, successor ? 2 : 1);
        replaced += successor != NULL;
        stow_segment_close(successor);
        command(&attacher, "close");
        old = create_marked("a", 1, NULL);
    }
    assert_in_range(replaced, 1, call - 1);
    assert_int_equal(hear_answer(&attacher).mark, 1);
    finish_peer(&attacher);
    stow_segment_close(old);
}

int main(int argc, char **argv) {
    (void)argc;
    const struct CMUnitTest tests[] = {
        SHM_TEST(eight_run_freely),
        SHM_TEST(three_are_interleaved),
        SHM_TEST(the_name_may_pass_to_a_new_segment_at_any_moment_of_an_attach),
    };
    return RUN_WITH_PUPPETS(argv, tests);
}
