/* Forked children and threads. */
#include "shm/fixture.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

/* The child runs `part` for each line that it is told, and exits when the test hangs up. */
static peer fork_child(void (*part)(stow_segment *), stow_segment *inherited) {
    int down[2], up[2];
    assert_system(pipe(down) == 0 && pipe(up) == 0);
    pid_t pid = fork();
    assert_system(pid >= 0);
    close(down[pid == 0]);
    close(up[pid != 0]);
    if (pid > 0) return (peer){.pid = pid, .to = down[1], .from = up[0]};
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    for (peer test = {.to = up[1], .from = down[0]}; hear(&test); tell(&test, "done"))
        part(inherited);
    exit(0);
}

static void run_part(peer *child) {
    tell(child, "go");
    assert_heard(child, "done");
}

static void double_the_mark(stow_segment *segment) {
    put_mark(stow_segment_data(segment), 2 * mark_of(stow_segment_data(segment)));
}

TEST(a_child_keeps_the_views_but_is_no_user) {
    stow_segment *segment = create_marked("a", 1, NULL);
    peer child = fork_child(double_the_mark, segment);
    run_part(&child);
    assert_int_equal(mark_of(stow_segment_data(segment)), 2);
    stow_segment_close(segment);
    assert_int_equal(count_shm_files(), 0);
    run_part(&child);
    finish_peer(&child);
}

static void fail_to_make_ready_and_close(stow_segment *segment) {
    assert_refused(stow_segment_ready(segment), STOW_ERR_STATE, "fork");
    stow_segment_close(segment);
}

TEST(closing_or_exiting_in_a_child_harms_nothing) {
    stow_segment *open = create_marked("open", 1, NULL), *closed = NULL;
    assert_ok(stow_segment_create("closed", 1, NULL, &closed));
    image before = read_image("open");
    peer child = fork_child(fail_to_make_ready_and_close, closed);
    run_part(&child);
    finish_peer(&child);
    assert_state("closed", STOW_SHM_STARTING);
    assert_state("open", STOW_SHM_LIVE);
    image after = read_image("open");
    assert_memory_equal(before.bytes, after.bytes, before.size);
    stow_segment_close(open);
    stow_segment_close(closed);
}

/* The new handle's header may well be mapped where the inherited one's was. */
static void attach_anew(stow_segment *inherited) {
    stow_segment *own = NULL;
    assert_ok(stow_segment_attach("a", NULL, &own));
    stow_segment_close(inherited);
    double_the_mark(own);
}

TEST(a_child_that_attaches_is_a_user) {
    stow_segment *segment = create_marked("a", 1, NULL);
    peer child = fork_child(attach_anew, segment);
    run_part(&child);
    stow_segment_close(segment);
    assert_int_equal(read_mark("a", NULL), 2);
    finish_peer(&child);
}

static atomic_bool is_over;
static sem_t rounds;

/* A lock that a child took along would keep the name from going. */
static void *churn(void *name) {
    do {
        sem_post(&rounds);
        stow_segment *segment = create_marked(name, 1, NULL);
        assert_int_equal(read_mark(name, NULL), 1);
        assert_int_equal(read_mark("shared", NULL), 7);
        stow_segment_close(segment);
        assert_state(name, STOW_SHM_ABSENT);
    } while (!is_over);
    return NULL;
}

/* The sanitizers' allocator may be locked in such a child. */
static _Noreturn void work_and_linger(int until_closed) {
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
    assert_int_equal(read_mark("shared", NULL), 7);
#endif
    char none;
    _exit((int)read(until_closed, &none, 1));
}

TEST(a_fork_beside_busy_threads_takes_no_lock_along) {
    char *names[] = {"one", "two"};
    pthread_t threads[COUNT_OF(names)];
    peer children[60];
    int gate[2];
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    stow_segment *shared = create_marked("shared", 7, NULL);
    assert_system(pipe(gate) == 0 && sem_init(&rounds, 0, 0) == 0);
    for (int i = 0; i < COUNT_OF(names); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, churn, names[i]), 0);
    for (int i = 0; i < COUNT_OF(children); i++) {
        while (sem_trywait(&rounds) == 0) continue;
        sem_wait(&rounds);
        children[i] = (peer){.pid = fork(), .to = -1, .from = -1};
        assert_system(children[i].pid >= 0);
        if (children[i].pid == 0) close(gate[1]), work_and_linger(gate[0]);
    }
    is_over = true;
    for (int i = 0; i < COUNT_OF(names); i++) pthread_join(threads[i], NULL);
    close(gate[0]), close(gate[1]);
    for (int i = 0; i < COUNT_OF(children); i++) finish_peer(&children[i]);
    stow_segment_close(shared);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SHM_TEST(a_child_keeps_the_views_but_is_no_user),
        SHM_TEST(closing_or_exiting_in_a_child_harms_nothing),
        SHM_TEST(a_child_that_attaches_is_a_user),
        SHM_TEST(a_fork_beside_busy_threads_takes_no_lock_along),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
