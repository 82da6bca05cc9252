/* What a commit to the shelf costs each rank, in pretended jobs of up to 10,000 nodes. Every round
 * of every writer is planned and compiled. Both ends of a link cut it alike, so the writers' links
 * also tell what every other rank sends. */
#include "pretend.h"
#include "shelf/io/schedule.h"

#include "array/runs.h"

enum { RANKS_PER_NODE = 4, JOBS = 4, MOST_WRITERS = 128 };

#define SHARE (2 * STOW_MIB)
#define LOAD (4 * STOW_MIB) /* of a commit in the foreground */

static const int grids[JOBS][3] = {{4, 5, 2}, {8, 10, 5}, {16, 25, 10}, {40, 40, 25}};

/* Of one rank, in one direction. Messages and their buffers are those between nodes. */
typedef struct traffic {
    int64_t partners, messages, bytes;
    int64_t links, buffers; /* the most in one round */
} traffic;

typedef struct tally {
    traffic total;
    int64_t round, links, buffers; /* so far in that round */
} tally;

typedef struct sender {
    tally tally;
    bool knows[MOST_WRITERS];
} sender;

typedef struct job {
    stow_team team;
    stow_schedule schedule;
    sender *senders;
    tally writers[MOST_WRITERS];
    int64_t rounds;
} job;

static void count_link(tally *t, const job *j, const stow_exchange *x, const stow_link *link,
                       bool is_new) {
    if (t->round != j->rounds) *t = (tally){t->total, .round = j->rounds};
    t->total.partners += is_new;
    t->total.links = stow_max64(t->total.links, ++t->links);
    if (!link->is_remote) return;
    t->total.messages += link->chunk_count;
    for (int64_t i = 0; i < link->chunk_count; i++)
        t->total.bytes += x->chunks.items[link->first_chunk + i].bytes;
    t->buffers += link->slot_bytes * stow_min64(link->chunk_count, STOW_SLOTS);
    t->total.buffers = stow_max64(t->total.buffers, t->buffers);
}

static void plan_segment(stow_exchange *x, const stow_io_segment *segment) {
    static const stow_block buffer;
    const stow_array *array = segment->extent->array;
    const stow_spec *spec = &array->spec;
    stow_route route = {
        x, {.origin = {.block = &buffer}, .is_private = true}, .from = {.array = array}};
    stow_packed_strides(spec->ndim, spec->shape, spec->itemsize, spec->order, route.to.strides);
    stow_planner planner = stow_route_planner(&route);
    int64_t at = segment->start;
    for (stow_run run; stow_next_run(spec, &at, segment->start + segment->bytes, &run);)
        assert_ok(stow_moves_collect(&planner, &array->partition, &run.box, x->team->rank));
}

/* Gives the bytes that the writer gets, its own among them. */
static int64_t plan_load(job *j, int writer) {
    stow_team *team = &j->team;
    team->rank = j->schedule.aggregators[writer].rank;
    team->node = team->nodes.node_of[team->rank];
    team->local = team->nodes.local_of[team->rank];
    stow_exchange x = {.team = team};
    stow_load load;
    stow_aggregator_peek(&j->schedule, writer, &load);
    assert_true(load.bytes <= LOAD);
    for (int i = 0; i < load.count; i++) plan_segment(&x, &load.segments[i]);
    assert_ok(stow_exchange_make_links(&x));
    STOW_FOR_EACH(link, x.links) {
        sender *s = &j->senders[link->peer];
        count_link(&s->tally, j, &x, link, !s->knows[writer]);
        count_link(&j->writers[writer], j, &x, link, !s->knows[writer]);
        s->knows[writer] = true;
    }
    const int64_t bytes = x.written_bytes;
    stow_exchange_free(&x);
    return bytes;
}

static void keep_larger(traffic *most, traffic t) {
    *most = (traffic){stow_max64(most->partners, t.partners),
                      stow_max64(most->messages, t.messages), stow_max64(most->bytes, t.bytes),
                      stow_max64(most->links, t.links), stow_max64(most->buffers, t.buffers)};
}

static void print_traffic(const char *who, traffic t) {
    printf("    %-17s %5" PRId64 " partners, %6" PRId64 " messages, %6" PRId64
           " KiB; in a round %4" PRId64 " partners, %4" PRId64 " KiB of buffers\n",
           who, t.partners, t.messages, t.bytes / STOW_KIB, t.links, t.buffers / STOW_KIB);
}

/* Gives the most that any rank sends. */
static traffic commit(const char *name, const int64_t *tile, const int *grid) {
    const int ranks = grid[0] * grid[1] * grid[2];
    job j = {pretend(ranks, RANKS_PER_NODE), .senders = calloc((size_t)ranks, sizeof(sender))};
    assert_non_null(j.senders);
    stow_spec spec = {STOW_F64, .ndim = 3};
    for (int a = 0; a < 3; a++) spec.shape[a] = tile[a] * (spec.splay.grid[a] = grid[a]);
    stow_array array;
    design(&j.team, &spec, &array);
    stow_io_extent extent = {{.bytes = ranks * SHARE}, .array = &array};
    stow_extents extents = {&extent, 1, 1};
    stow_schedule_init(&j.schedule, &(stow_io){.team = &j.team}, &extents, LOAD);
    const int writers = j.schedule.count;
    assert_in_range(writers, 1, MOST_WRITERS);

    int64_t written = 0;
    for (; !stow_schedule_is_done(&j.schedule); stow_schedule_advance(&j.schedule), j.rounds++)
        for (int i = 0; i < writers; i++) written += plan_load(&j, i);
    traffic sent = {0}, received = {0};
    for (int rank = 0; rank < ranks; rank++) keep_larger(&sent, j.senders[rank].tally.total);
    for (int i = 0; i < writers; i++) keep_larger(&received, j.writers[i].total);
    printf("%s, %d nodes: %d writers, %" PRId64 " rounds\n", name, ranks / RANKS_PER_NODE, writers,
           j.rounds);
    print_traffic("a rank sends", sent);
    print_traffic("a writer receives", received);

    assert_int_equal(written, ranks * SHARE);
    assert_true(sent.bytes <= SHARE);
    assert_true(sent.buffers <=
                STOW_SLOTS * SHARE); /* each is as large as a link's largest chunk */
    assert_true(received.buffers <= STOW_SLOTS * LOAD);
    /* These two grow with the job, but no faster. */
    assert_int_equal(j.rounds, stow_divide_up(written, writers * LOAD));
    assert_true(received.bytes <= j.rounds * LOAD);
    stow_partition_free(&array.partition);
    free(j.senders);
    free(j.team.nodes.node_of);
    return sent;
}

/* A tile has `stretches` that lie apart in the file. The end of a load may cut each in two, and
 * beyond that messages come only from cutting the share into chunks of at least 32 KiB. */
static void assert_bounded(traffic sent, int64_t stretches) {
    assert_true(sent.partners <= 2 * stretches);
    assert_true(sent.messages <= 2 * stretches + SHARE / (32 * STOW_KIB));
}

static int ranks_of(int job_number) {
    return grids[job_number][0] * grids[job_number][1] * grids[job_number][2];
}

static void slabs_go_to_two_writers_at_most(void **state) {
    (void)state;
    for (int i = 0; i < JOBS; i++)
        assert_bounded(commit("slabs", (int64_t[]){64, 64, 64}, (int[]){ranks_of(i), 1, 1}), 1);
}

static void cubes_send_no_more_than_their_planes_need(void **state) {
    (void)state;
    for (int i = 0; i < JOBS; i++)
        assert_bounded(commit("cubes", (int64_t[]){64, 64, 64}, grids[i]), 64);
}

static void a_cut_on_the_last_axis_sends_no_more_than_its_rows_need(void **state) {
    (void)state;
    for (int i = 0; i < JOBS; i++)
        assert_bounded(commit("last axis", (int64_t[]){8, 8, 4096}, (int[]){1, 1, ranks_of(i)}),
                       64);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slabs_go_to_two_writers_at_most),
        cmocka_unit_test(cubes_send_no_more_than_their_planes_need),
        cmocka_unit_test(a_cut_on_the_last_axis_sends_no_more_than_its_rows_need),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
