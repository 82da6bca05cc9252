/* What a ghost update asks of MPI, seen through the profiling interface, and whom it waits for. */
#include "support/random.h"
#include "support/wrapped.h"

#include <string.h>

typedef struct traffic {
    int messages_to[MOST_PARTS];
    int other_calls; /* collective or one-sided */
} traffic;

enum { MOST_ARRAYS = 3 };

static traffic seen;

#define COUNTED(name, counter, parameters, arguments)                                              \
    int MPI_##name parameters {                                                                    \
        seen.counter++;                                                                            \
        return PMPI_##name arguments;                                                              \
    }

/* clang-format off */
#define SEND(name) \
    COUNTED(name, messages_to[to], \
            (const void *data, int n, MPI_Datatype type, int to, int tag, MPI_Comm comm), \
            (data, n, type, to, tag, comm))
#define STARTED_SEND(name) \
    COUNTED(name, messages_to[to], \
            (const void *data, int n, MPI_Datatype type, int to, int tag, MPI_Comm comm, \
             MPI_Request *request), \
            (data, n, type, to, tag, comm, request))

/* The names of the parameters are not those of any one MPI.
 * NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
SEND(Send)
SEND(Ssend)
STARTED_SEND(Isend)
STARTED_SEND(Issend)
COUNTED(Start, other_calls, (MPI_Request *request), (request))
COUNTED(Startall, other_calls, (int n, MPI_Request requests[]), (n, requests))
COUNTED(Barrier, other_calls, (MPI_Comm comm), (comm))
COUNTED(Ibarrier, other_calls, (MPI_Comm comm, MPI_Request *request), (comm, request))
COUNTED(Win_fence, other_calls, (int flags, MPI_Win window), (flags, window))
COUNTED(Bcast, other_calls,
        (void *data, int n, MPI_Datatype type, int root, MPI_Comm comm),
        (data, n, type, root, comm))
COUNTED(Allreduce, other_calls,
        (const void *in, void *out, int n, MPI_Datatype type, MPI_Op op, MPI_Comm comm),
        (in, out, n, type, op, comm))
COUNTED(Allgather, other_calls,
        (const void *in, int n, MPI_Datatype type, void *out, int m, MPI_Datatype out_type,
         MPI_Comm comm),
        (in, n, type, out, m, out_type, comm))
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
/* clang-format on */

static traffic traffic_of_update(int count, stow_array *const *arrays) {
    stow_plan *plan = NULL;
    if (count > 1) assert_ok(stow_ghosts_plan(count, arrays, &plan));
    seen = (traffic){0};
    assert_ok(plan ? stow_plan_run(plan) : stow_ghosts_update(arrays[0]));
    assert_ok(stow_ghosts_release(arrays[0]));
    traffic caused = seen;
    stow_plan_destroy(plan);
    return caused;
}

/* The crew's limit on the length of a message would split them. */
static void count_messages_of_random_arrays(const crew *c) {
    stow_array *arrays[MOST_ARRAYS] = {0};
    int count = 1 + random_below(MOST_ARRAYS);
    for (int i = 0; i < count; i++) {
        stow_view type = random_type(random_cell_limit(c));
        arrays[i] = random_array_in_any_memory(c, &type);
    }
    traffic caused = traffic_of_update(count, arrays);
    assert_int_equal(caused.other_calls, 0);
    for (int rank = 0; rank < c->size; rank++)
        if (shares_node(c, rank) || c->options.max_message_bytes == 0)
            assert_in_range(caused.messages_to[rank], 0, !shares_node(c, rank));
    for (int i = 0; i < count; i++) stow_array_destroy(arrays[i]);
}

TEST(updates_send_only_between_nodes_and_at_most_once) {
    check_crew_property(120, count_messages_of_random_arrays);
}

/* On a periodic 3 by 2 grid with corners, every rank borders every other, most of them twice. */
TEST(each_pair_of_neighbours_on_different_nodes_exchanges_one_message) {
    crew c = form_crew(0, (stow_team_options){.ranks_per_node = 2});
    stow_spec spec = {.dtype = STOW_F64,
                      .ndim = 3,
                      .shape = {12, 8, 4000},
                      .splay = {.grid = {3, 2, 1}},
                      .axis = {STOW_PERIODIC(2), STOW_PERIODIC(2)},
                      .corners = true};
    stow_array *arrays[MOST_ARRAYS] = {0};
    for (int i = 0; i < MOST_ARRAYS; i++) arrays[i] = create_array(c.team, spec);
    for (int count = 1; count <= MOST_ARRAYS; count++) {
        traffic caused = traffic_of_update(count, arrays);
        assert_int_equal(caused.other_calls, 0);
        for (int rank = 0; rank < c.size; rank++)
            assert_int_equal(caused.messages_to[rank], !shares_node(&c, rank));
    }
    for (int i = 0; i < MOST_ARRAYS; i++) stow_array_destroy(arrays[i]);
    disband_crew(&c);
}

TEST(long_transfers_are_split_at_the_limit) {
    crew c = form_crew(0, (stow_team_options){.ranks_per_node = 1, .max_message_bytes = 1024});
    stow_array *array = create_array(c.team, (stow_spec){.dtype = STOW_U8,
                                                         .ndim = 2,
                                                         .shape = {c.size, 4096},
                                                         .splay = {.kind = STOW_SPLAY_EQUAL},
                                                         .axis = {STOW_PERIODIC(1)}});
    assert_int_equal(traffic_of_update(1, &array).messages_to[(c.rank + 1) % c.size], 4);
    stow_array_destroy(array);
    disband_crew(&c);
}

/* The ranks lie in a line. The last enters the update only when the first has left it, so an update
 * that waited for everyone would hang. */
static void update_with_a_latecomer(stow_grain grain) {
    stow_array *line = create_array(world.team, (stow_spec){.dtype = STOW_I32,
                                                            .ndim = 1,
                                                            .shape = {4 * world.size},
                                                            .grain = grain,
                                                            .axis = {STOW_OPEN(1)}});
    stow_view local = stow_array_local(line);
    int first = 0, last = 0;
    assert_ok(stow_array_owner(line, (int64_t[]){0}, &first));
    assert_ok(stow_array_owner(line, (int64_t[]){4 * world.size - 1}, &last));
    if (world.rank == last) MPI_Recv(NULL, 0, MPI_BYTE, first, 0, world.comm, MPI_STATUS_IGNORE);
    for (int i = 0; i < local.shape[0]; i++) STOW_AT(int32_t, local, i) = (int)local.start[0] + i;
    assert_ok(stow_ghosts_update(line));
    if (world.rank == first) MPI_Send(NULL, 0, MPI_BYTE, last, 0, world.comm);
    if (world.rank != last)
        assert_int_equal(STOW_AT(int32_t, local, local.shape[0]), local.start[0] + local.shape[0]);
    stow_array_destroy(line);
}

TEST(only_neighbours_wait_for_each_other) {
    update_with_a_latecomer(STOW_GRAIN_RANK);
    update_with_a_latecomer(STOW_GRAIN_NODE);
}

/* Rank 1 cannot enter the update until rank 0, which waits for it there, accepts its message. */
TEST(a_waiting_rank_keeps_the_callers_messages_moving) {
    static char message[1 << 20];
    stow_array *line = create_array(
        world.team,
        (stow_spec){.dtype = STOW_I32, .ndim = 1, .shape = {world.size}, .axis = {STOW_OPEN(1)}});
    MPI_Request request = MPI_REQUEST_NULL;
    memset(message, world.rank, sizeof message);
    if (world.rank == 0) MPI_Irecv(message, sizeof message, MPI_BYTE, 1, 0, world.comm, &request);
    if (world.rank == 1) MPI_Ssend(message, sizeof message, MPI_BYTE, 0, 0, world.comm);
    assert_ok(stow_ghosts_update(line));
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (world.rank == 0) assert_int_equal(message[sizeof message - 1], 1);
    stow_array_destroy(line);
}

/* Needs six ranks. */
int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(updates_send_only_between_nodes_and_at_most_once),
        cmocka_unit_test(each_pair_of_neighbours_on_different_nodes_exchanges_one_message),
        cmocka_unit_test(long_transfers_are_split_at_the_limit),
        cmocka_unit_test(only_neighbours_wait_for_each_other),
        cmocka_unit_test(a_waiting_rank_keeps_the_callers_messages_moving),
    };
    return RUN_ON_ALL_RANKS(tests);
}
