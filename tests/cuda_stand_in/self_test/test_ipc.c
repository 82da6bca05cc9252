/* Two processes that share buffers and events. This one never starts the driver. */
#include "bench.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ROUNDS = 200, HUNG_AFTER_SECONDS = 100 };

/* Each process has its own. */
static int side, line;
static stow_cu_address mine, theirs;
static void *my_event, *their_event;
static stow_cu_handle my_handle, their_handle;

static stow_cu_handle swap(stow_cu_handle handle) {
    assert_int_equal(write(line, &handle, sizeof handle), sizeof handle);
    assert_int_equal(recv(line, &handle, sizeof handle, MSG_WAITALL), sizeof handle);
    return handle;
}

static void meet(void) { swap(my_handle); }

static void wait_until_alone(void) { assert_int_equal(read(line, &(char){0}, 1), 0); }

static void export_all(void) {
    use_device(side);
    mine = new_buffer(ROUNDS + 1);
    my_event = new_event();
    OK(cuIpcGetMemHandle(&my_handle, mine));
    their_handle = swap(my_handle);
}

static void share_all(void) {
    export_all();
    OK(cuIpcOpenMemHandle_v2(&theirs, their_handle, STOW_CU_IPC_LAZY_PEER_ACCESS));
    stow_cu_handle handle;
    OK(cuIpcGetEventHandle(&handle, my_event));
    OK(cuIpcOpenEventHandle(&their_event, swap(handle)));
    meet();
}

/* The second process must end well, and the first by the signal, unless that is 0. */
static void run_pair(void (*body)(void), int first_signal) {
    int ends[2];
    pid_t children[2];
    OK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
    fflush(NULL);
    for (side = 0; side < 2; side++) {
        if ((children[side] = fork()) != 0) continue;
        alarm(HUNG_AFTER_SECONDS);
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        setenv("CMOCKA_TEST_ABORT", "1", 1);
        close(ends[!side]);
        line = ends[side];
        body();
        exit(0);
    }
    close(ends[0]), close(ends[1]);
    int statuses[2];
    for (int i = 0; i < 2; i++)
        assert_int_equal(waitpid(children[i], &statuses[i], 0), children[i]);
    assert_int_equal(first_signal ? WTERMSIG(statuses[0]) : statuses[0], first_signal);
    assert_int_equal(statuses[1], 0);
}

static void wait_and_record_again(void) {
    share_all();
    OK(cuMemsetD8Async(mine, 1, 1, NULL));
    OK(cuEventRecord(my_event, NULL));
    meet();
    void *stream = new_stream();
    OK(cuStreamWaitEvent(stream, their_event, 0));
    meet();
    OK(cuMemsetD8Async(mine, 2, 1, NULL));
    OK(cuEventRecord(my_event, NULL));
    meet();
    assert_int_equal(byte_at(theirs), DIRT);
    OK(cuStreamSynchronize(stream));
    assert_int_equal(cuEventQuery(their_event), NOT_READY);
    assert_int_equal(byte_at(theirs), 1);
    OK(cuEventQuery(their_event));
    assert_int_equal(byte_at(theirs), 2);
    meet();
}

TEST(a_later_record_does_not_move_a_wait) { run_pair(wait_and_record_again, 0); }

/* Each round copies the other's last byte, and nothing runs until both wait at the end. */
static void pass_back_and_forth(void) {
    share_all();
    OK(cuMemsetD8Async(mine, (unsigned char)side, 1, NULL));
    for (int round = 0; round < ROUNDS; round++) {
        OK(cuEventRecord(my_event, NULL));
        meet();
        OK(cuStreamWaitEvent(NULL, their_event, 0));
        OK(cuMemcpyDtoDAsync_v2(mine + round + 1, theirs + round, 1, NULL));
        meet();
    }
    OK(cuStreamSynchronize(NULL));
    for (int i = 0; i <= ROUNDS; i++) assert_int_equal(byte_at(mine + i), (side + i) % 2);
    meet();
}

TEST(two_processes_may_wait_for_each_other) { run_pair(pass_back_and_forth, 0); }

static void record_the_others_event(void) {
    share_all();
    launch_body("st.global.u16 [%out], 7;", 1, theirs);
    OK(cuEventRecord(their_event, NULL));
    meet();
    OK(cuEventSynchronize(my_event));
    assert_int_equal(byte_at(mine), 7);
    meet();
    assert_int_equal(stand_in_take_counts().ipc_bytes, 2);
}

TEST(an_importer_may_record) { run_pair(record_the_others_event, 0); }

static void open_twice_and_tidy(void) {
    share_all();
    stow_cu_address again = 0;
    assert_int_equal(cuIpcOpenMemHandle_v2(&again, my_handle, 1), INVALID_CONTEXT);
    OK(cuIpcOpenMemHandle_v2(&again, their_handle, 1));
    assert_int_equal(again, theirs);
    for (int left = 1; left >= 0; left--) {
        OK(cuIpcCloseMemHandle(theirs));
        assert_int_equal(stand_in_take_counts().imports, left);
    }
    OK(cuEventDestroy_v2(their_event));
    meet();
    OK(cuMemFree_v2(mine));
    OK(cuEventDestroy_v2(my_event));
    meet();
}

TEST(openings_are_counted) { run_pair(open_twice_and_tidy, 0); }

/* The second then waits for work that will never run. */
static void free_too_soon(void) {
    share_all();
    OK(cuEventRecord(my_event, NULL));
    meet();
    OK(cuStreamWaitEvent(NULL, their_event, 0));
    meet();
    if (side == 0) cuMemFree_v2(mine);
    wait_until_alone();
    OK(cuStreamSynchronize(NULL));
    OK(cuIpcCloseMemHandle(theirs));
    OK(cuMemFree_v2(mine));
}

TEST(freeing_what_is_open_aborts_and_hangs_nobody) { run_pair(free_too_soon, SIGABRT); }

static void open_without_peers(void) {
    setenv("STAND_IN_PEERS", "0", 1);
    export_all();
    assert_int_equal(cuIpcOpenMemHandle_v2(&theirs, their_handle, 1), PEER_ACCESS_UNSUPPORTED);
    use_device(!side);
    OK(cuIpcOpenMemHandle_v2(&theirs, their_handle, 1));
    meet();
}

TEST(without_peers_only_the_same_device_opens_a_handle) { run_pair(open_without_peers, 0); }

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_later_record_does_not_move_a_wait),
        cmocka_unit_test(two_processes_may_wait_for_each_other),
        cmocka_unit_test(an_importer_may_record),
        cmocka_unit_test(openings_are_counted),
        cmocka_unit_test(freeing_what_is_open_aborts_and_hangs_nobody),
        cmocka_unit_test(without_peers_only_the_same_device_opens_a_handle)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
