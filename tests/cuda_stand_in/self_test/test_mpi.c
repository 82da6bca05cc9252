/* The mock of a GPU-aware MPI, preloaded, on two ranks. */
#include "bench.h"

#include <dlfcn.h>
#include <mpi.h>
#include <string.h>

enum { BYTES = 1 << 20 };

static int64_t take_bytes(void) {
    int64_t (*take)(void) = NULL;
    void *address = dlsym(RTLD_DEFAULT, "gpu_aware_mpi_take_bytes");
    memcpy(&take, &address, sizeof take);
    return take ? take() : -1;
}

TEST(device_memory_travels_with_no_regard_for_streams) {
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    use_device(rank);
    stow_cu_address buffer = new_buffer(2 * BYTES);
    char *out = (char *)(uintptr_t)buffer; /* NOLINT(performance-no-int-to-ptr) */
    OK(cuMemsetD8Async(buffer, (unsigned char)rank, 2 * BYTES, NULL));
    OK(cuCtxSynchronize());
    OK(cuMemsetD8Async(buffer, (unsigned char)(rank + 2), BYTES, NULL));
    MPI_Request requests[2];
    MPI_Irecv(out + BYTES, BYTES, MPI_BYTE, !rank, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(out, BYTES, MPI_BYTE, !rank, 0, MPI_COMM_WORLD, &requests[1]);
    MPI_Waitall(2, requests, (MPI_Status[2]){0});
    assert_int_equal(byte_at(buffer + 2 * BYTES - 1), !rank);
    OK(cuCtxSynchronize());
    char on_host = 0;
    MPI_Sendrecv(out, 1, MPI_BYTE, !rank, 0, &on_host, 1, MPI_BYTE, !rank, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    assert_int_equal(on_host, !rank + 2);
    assert_int_equal(take_bytes(), BYTES + 1);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(device_memory_travels_with_no_regard_for_streams)};
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    MPI_Finalize();
    return failures;
}
