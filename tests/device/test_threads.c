/* Threads that have never seen a device share it, and an array on it. */
#include "device/native.h"
#include "device/rig.h"

#include <pthread.h>
#include <unistd.h>

enum { THREADS = 4, ROUNDS = 60, LENGTH = 500 };

typedef struct worker {
    pthread_t thread;
    int row;
    stow_device_array *mine; /* a row of the shared array, which the worker destroys */
    int wrong;
} worker;

/* Goes by way of another device, and backwards, so that the threads share the staging memory. */
static void do_round(worker *w, int round) {
    double values[LENGTH], got[LENGTH] = {0};
    for (int i = 0; i < LENGTH; i++) values[i] = w->row + THREADS * (round * LENGTH + i);
    stow_view host;
    stow_device_array *source = NULL, *backwards = NULL;
    stow_queue *queue = NULL;
    STOW_CHECK(stow_view_wrap(values, STOW_F64, 0, 1, (int64_t[]){LENGTH}, STOW_ROW_MAJOR, &host));
    STOW_CHECK(stow_device_array_create(devices.devices[round % devices.count], NULL, &host, NULL,
                                        &source));
    STOW_CHECK(stow_device_array_slice(w->mine, 1, (stow_slice[]){stow_range(-1, STOW_NONE, -1)},
                                       &backwards));
    if (round % 2) STOW_CHECK(stow_queue_create(devices.devices[0], &queue));
    STOW_CHECK(stow_device_array_copy(backwards, source, queue));
    stow_device_array_destroy(source);
    host.data = got;
    STOW_CHECK(stow_device_array_get(w->mine, &host, queue));
    stow_queue_destroy(queue);
    stow_device_array_destroy(backwards);
    for (int i = 0; i < LENGTH; i++) w->wrong += got[i] != values[LENGTH - 1 - i];
}

static void *work(void *context) {
    worker *w = context;
    for (int round = 0; round < ROUNDS; round++) do_round(w, round);
    stow_device_array_destroy(w->mine);
    return NULL;
}

TEST(threads_share_devices_and_a_buffer) {
    stow_device_array *shared = NULL;
    worker workers[THREADS];
    assert_ok(stow_device_array_create(devices.devices[0], &F64_FORM(THREADS, LENGTH), NULL, NULL,
                                       &shared));
    for (int t = 0; t < THREADS; t++) {
        workers[t] = (worker){.row = t};
        assert_ok(
            stow_device_array_slice(shared, 1, (stow_slice[]){stow_index(t)}, &workers[t].mine));
        assert_int_equal(pthread_create(&workers[t].thread, NULL, work, &workers[t]), 0);
    }
    stow_device_array_destroy(shared);
    for (int t = 0; t < THREADS; t++) pthread_join(workers[t].thread, NULL);
    for (int t = 0; t < THREADS; t++) assert_int_equal(workers[t].wrong, 0);
}

static void *destroy(void *array) {
    stow_device_array_destroy(array);
    return NULL;
}

TEST(a_thread_that_waits_to_destroy_does_not_hold_up_other_queues) {
    stow_device *device = devices.devices[0];
    stow_view host = host_of(F64_FORM(LENGTH));
    stow_device_array *doomed = array_of(device, &host), *other = array_of(device, &host);
    stow_queue *queue = NULL;
    assert_ok(stow_queue_create(device, &queue));
    void *held = native->hold(device, stow_queue_native(queue));
    assert_ok(stow_device_array_set(doomed, &host, queue));
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, destroy, doomed), 0);
    usleep(50000); /* for it to start waiting; too little only weakens the test */
    assert_holds(other, &host);
    native->let_go(device, held);
    pthread_join(thread, NULL);
    stow_queue_destroy(queue);
    stow_device_array_destroy(other);
}

int test_threads(void) {
    const struct CMUnitTest threads[] = {
        DEVICE_TEST(threads_share_devices_and_a_buffer),
        DEVICE_TEST(a_thread_that_waits_to_destroy_does_not_hold_up_other_queues),
    };
    return cmocka_run_group_tests(threads, NULL, NULL);
}
