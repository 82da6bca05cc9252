/* The ranks get the same advice without meeting in each step. */
#include "job/fixture.h"
#include "support/random.h"

#include <signal.h>
#include <unistd.h>

static int blocking_calls, votes;
static const MPI_Request *latest_vote;

#define COUNTED(name, parameters, arguments)                                                       \
    int MPI_##name parameters {                                                                    \
        blocking_calls++;                                                                          \
        return PMPI_##name arguments;                                                              \
    }

COUNTED(Barrier, (MPI_Comm comm), (comm))
COUNTED(Bcast, (void *data, int count, MPI_Datatype type, int root, MPI_Comm comm),
        (data, count, type, root, comm))
COUNTED(Allreduce, (const void *in, void *out, int n, MPI_Datatype type, MPI_Op op, MPI_Comm comm),
        (in, out, n, type, op, comm))
COUNTED(Allgather,
        (const void *in, int m, MPI_Datatype from, void *out, int n, MPI_Datatype to,
         MPI_Comm comm),
        (in, m, from, out, n, to, comm))
COUNTED(Alltoall,
        (const void *in, int m, MPI_Datatype from, void *out, int n, MPI_Datatype to,
         MPI_Comm comm),
        (in, m, from, out, n, to, comm))

int MPI_Iallreduce(const void *in, void *out, int count, MPI_Datatype type, MPI_Op op,
                   MPI_Comm comm, MPI_Request *request) {
    if (op == MPI_MAX) { /* checked mode has reductions of its own */
        votes++;
        latest_vote = request;
    }
    return PMPI_Iallreduce(in, out, count, type, op, comm, request);
}

static const stow_job_options everything = {
    .catches_signals = true, .every_steps = 5000, .every_seconds = 1e5, .time_limit = 1e6};

JOB_TEST(no_step_has_a_blocking_collective) {
    blocking_calls = 0;
    start(everything);
    assert_true(world.size == 1 || blocking_calls > 0);
    blocking_calls = votes = 0;
    for (int i = 0; i < 160; i++) assert_int_equal(take_step(QUICK), STOW_GO_ON);
    assert_in_range(votes, 0, world.size == 1 ? 0 : 160 / 16 + 2);
    for (int i = 0; i < 40; i++) assert_int_equal(take_step(SLOW), STOW_GO_ON);
    assert_int_equal(blocking_calls, 0);
}

/* Each rank in turn is held until all the others are `lead` steps ahead. */
static void run_ahead(double seconds, int lead) {
    for (int held = 0; held < world.size; held++) {
        start(everything);
        take_step(seconds);
        if (world.rank == held) meet();
        for (int i = 0; i < lead; i++) take_step(seconds);
        if (world.rank != held) meet();
    }
}

JOB_TEST(ranks_run_ahead_of_a_held_one) {
    run_ahead(QUICK, 16);
    run_ahead(SLOW, 1);
}

/* Each rank has its own pace, by the clock and in fact. */
static void drift(int seed) {
    static const double paces[] = {0, QUICK, 4 * QUICK, 32 * QUICK};
    random_seed((uint64_t)seed);
    const int64_t signal_step = random_between(50, 120), asking_step = random_between(1, 50);
    const int64_t target = random_between(0, world.size - 1);
    reopen();
    start((stow_job_options){
        .catches_signals = true, .every_steps = 71, .every_seconds = 0.5, .time_limit = 4});
    random_seed(1000 * (uint64_t)seed + (uint64_t)world.rank);
    double pace = 0;
    uint64_t story = 0;
    for (stow_advice advice = STOW_GO_ON; advice != STOW_COMMIT_AND_STOP;) {
        if (one_in(30)) pace = RANDOM_ITEM(paces);
        if (one_in(30)) usleep(1000);
        if (is_last() && step == asking_step)
            assert_ok(stow_job_ask(shelf_path, STOW_COMMIT_NOW, 0, NULL));
        if (world.rank == target && step == signal_step) raise(SIGUSR1);
        advice = take_step(pace);
        story = 31 * story + 8 * (uint64_t)advice + (uint64_t)report().cause + 1;
        assert_true(step <= signal_step + LONGEST_DELAY);
        if (advice == STOW_COMMIT_NOW && step % 4 == 0) commit_for(QUICK);
    }
    assert_same_everywhere((int64_t)story);
}

JOB_TEST(ranks_that_drift_get_the_same_advice) {
    for (int seed = 1; seed <= 6; seed++) drift(seed);
}

TEST(a_job_may_outlive_mpi) {
    set_up();
    start((stow_job_options){0});
    assert_int_equal(await_advice(QUICK, 2), STOW_GO_ON);
    assert_true(world.size == 1 || *latest_vote != MPI_REQUEST_NULL);
    remove_files();
}

void end_what_outlived_mpi(void) {
    assert_true(!latest_vote || *latest_vote == MPI_REQUEST_NULL);
    end_job();
    assert_ok(stow_shelf_close(shelf));
}

SUITE(vote_tests, cmocka_unit_test(no_step_has_a_blocking_collective),
      cmocka_unit_test(ranks_run_ahead_of_a_held_one),
      cmocka_unit_test(ranks_that_drift_get_the_same_advice),
      cmocka_unit_test(a_job_may_outlive_mpi));
