/* Threads that each use their own arrays and shelves with the NULL team. With an argument, the
 * arrays are on devices. */
#include "support/check.h"
#include "support/scratch.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <stowage/stowage.h>

enum { THREADS = 4, ROUNDS = 12 };

static const char *directory;
static stow_memory memory;
static pthread_barrier_t start;

static void compute(stow_array *u, double value) {
    stow_array *v = NULL;
    double sum = 0;
    assert_ok(stow_array_like(u, &v));
    assert_ok(stow_fill(v, STOW_F64, &value));
    assert_ok(stow_ghosts_update(v));
    assert_ok(stow_ghosts_add(v));
    assert_ok(stow_copy(u, v, NULL));
    assert_ok(stow_axpby(u, 2, v, 1));
    assert_ok(stow_sum(u, &sum));
    assert_true(sum == 3 * value * (double)(stow_array_spec(u)->shape[0] + 2));
    stow_array_destroy(v);
}

static void resume_and_commit(int64_t thread, int64_t round) {
    char path[512];
    snprintf(path, sizeof path, "%s/%d", directory, (int)thread);
    const int64_t cells = thread == 0 && memory != STOW_MEMORY_DEVICE ? 40000 : 10 + thread;
    const stow_spec spec = {STOW_F64, 1, {cells}, .memory = memory, .axis = {STOW_PERIODIC(1)}};
    stow_shelf *shelf = NULL;
    stow_array *u = NULL;
    int64_t stored_round = -1;
    stow_extreme least;
    assert_ok(stow_shelf_open(NULL, path, NULL, &shelf));
    assert_ok(stow_shelf_array(shelf, "u", &spec, &u));
    assert_ok(stow_shelf_value(shelf, "round", STOW_I64, &stored_round));
    assert_ok(stow_shelf_restore(shelf, NULL));
    assert_ok(stow_min(u, &least));
    assert_true(stored_round == round - 1 && least.value == 3.0 * (double)(round * (thread + 1)));
    compute(u, (double)((round + 1) * (thread + 1)));
    stored_round = round;
    assert_ok(stow_shelf_commit_with(shelf, &(stow_commit_options){.asynchronous = round % 2}));
    assert_ok(stow_shelf_close(shelf));
    stow_array_destroy(u);
}

static void *work(void *thread) {
    pthread_barrier_wait(&start);
    for (int round = 0; round < ROUNDS; round++) resume_and_commit(*(int *)thread, round);
    return NULL;
}

TEST(each_thread_gets_its_own_results) {
    pthread_t threads[THREADS];
    int numbers[THREADS];
    directory = make_scratch();
    pthread_barrier_init(&start, NULL, THREADS);
    for (int i = 0; i < THREADS; i++) {
        numbers[i] = i;
        assert_int_equal(pthread_create(&threads[i], NULL, work, &numbers[i]), 0);
    }
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    remove_scratch(directory);
}

int main(int argc, char **argv) {
    (void)argv;
    memory = argc > 1 ? STOW_MEMORY_DEVICE : STOW_MEMORY_SHARED;
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_thread_gets_its_own_results)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
