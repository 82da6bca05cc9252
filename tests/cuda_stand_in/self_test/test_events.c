/* Events, peers and addresses, within one process. */
#include "bench.h"

#include <sys/mman.h>

TEST(a_wait_runs_the_work_before_its_record_and_no_more) {
    use_device(1);
    stow_cu_address far = new_buffer(1);
    void *event = new_event(), *producer = new_stream();
    OK(cuMemsetD8Async(far, 1, 1, producer));
    OK(cuEventRecord(event, producer));
    use_device(0);
    assert_int_equal(cuEventRecord(event, NULL), INVALID_HANDLE);
    OK(cuStreamWaitEvent(NULL, event, 0));
    use_device(1);
    OK(cuMemsetD8Async(far, 2, 1, producer));
    OK(cuEventRecord(event, producer));
    OK(cuEventDestroy_v2(event));
    assert_int_equal(stand_in_take_counts().pending, 2);
    assert_int_equal(byte_at(far), DIRT);
    use_device(0);
    OK(cuStreamSynchronize(NULL));
    assert_int_equal(byte_at(far), 1);
    use_device(1);
    OK(cuCtxSynchronize());
    assert_int_equal(byte_at(far), 2);
}

TEST(polling_gets_on_at_the_second_query) {
    use_device(0);
    stow_cu_address buffer = new_buffer(1);
    void *event = new_event();
    OK(cuEventQuery(event));
    for (unsigned char value = 1; value <= 2; value++) {
        OK(cuMemsetD8Async(buffer, value, 1, NULL));
        OK(cuEventRecord(event, NULL));
        assert_int_equal(cuEventQuery(event), NOT_READY);
        assert_int_not_equal(byte_at(buffer), value);
        OK(cuEventQuery(event));
        assert_int_equal(byte_at(buffer), value);
    }
    OK(cuMemsetD8Async(buffer, 3, 1, NULL));
    OK(cuEventRecord(event, NULL));
    stand_in_fail("*", 1, UNKNOWN);
    assert_int_equal(cuEventQuery(event), UNKNOWN);
    assert_int_equal(byte_at(buffer), 3);
}

TEST(a_destroyed_stream_still_passes_on_its_waits) {
    use_device(0);
    stow_cu_address buffer = new_buffer(1);
    void *event = new_event(), *first = new_stream(), *second = new_stream();
    OK(cuMemsetD8Async(buffer, 1, 1, first));
    OK(cuEventRecord(event, first));
    OK(cuStreamWaitEvent(second, event, 0));
    OK(cuEventRecord(event, second));
    OK(cuStreamDestroy_v2(second));
    OK(cuEventSynchronize(event));
    assert_int_equal(byte_at(buffer), 1);
}

static void write_to_a_peer(void) {
    use_device(1);
    stow_cu_address far = new_buffer(4);
    use_device(0);
    launch_body("st.global.u32 [%out], 7;", 1, far);
    OK(cuCtxSynchronize());
}

TEST(a_kernel_needs_access_to_a_peer) {
    assert_aborts(write_to_a_peer, "cannot reach");
    void *peer = use_device(1);
    use_device(0);
    OK(cuCtxEnablePeerAccess(peer, 0));
    assert_int_equal(cuCtxEnablePeerAccess(peer, 0), PEER_ACCESS_ALREADY_ENABLED);
    stand_in_take_counts();
    write_to_a_peer();
    assert_int_equal(stand_in_take_counts().peer_bytes, 4);
}

TEST(a_buffer_has_reserved_addresses_and_its_contents_elsewhere) {
    use_device(0);
    stow_cu_address buffer = new_buffer(2 * MIB);
    assert_int_equal(buffer % (2 * MIB), 0);
    char *decoy = (char *)(uintptr_t)buffer; /* NOLINT(performance-no-int-to-ptr) */
    OK(mprotect(decoy, 1, PROT_READ));
    assert_int_equal(*decoy, 0);
    assert_int_equal(byte_at(buffer), DIRT);
}

TEST(the_host_reads_managed_memory) {
    use_device(0);
    stow_cu_address managed = 0;
    OK(cuMemAllocManaged(&managed, 1, 1));
    launch_body("st.u8 [%out], 7;", 1, managed);
    OK(cuCtxSynchronize());
    assert_int_equal(*(char *)(uintptr_t)managed, 7); /* NOLINT(performance-no-int-to-ptr) */
    OK(cuMemFree_v2(managed));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wait_runs_the_work_before_its_record_and_no_more),
        cmocka_unit_test(polling_gets_on_at_the_second_query),
        cmocka_unit_test(a_destroyed_stream_still_passes_on_its_waits),
        cmocka_unit_test(a_kernel_needs_access_to_a_peer),
        cmocka_unit_test(a_buffer_has_reserved_addresses_and_its_contents_elsewhere),
        cmocka_unit_test(the_host_reads_managed_memory)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
