/* Another job that is suspended while it holds the lock on the room in shared memory. The
 * directory is the test's own, so that no real job feels it. */
#include "support/arrays.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

enum { ARRAYS = 50 };

TEST(it_costs_one_short_wait) {
    char directory[] = "/dev/shm/stowage-test-XXXXXX";
    int holder = -1;
    if (world.rank == 0) {
        assert_non_null(mkdtemp(directory));
        setenv("OMPI_MCA_osc_sm_backing_directory", directory, 1);
        holder = open(directory, O_RDONLY | O_DIRECTORY);
        assert_int_equal(flock(holder, LOCK_EX), 0);
    }
    const double began = MPI_Wtime();
    for (int i = 0; i < ARRAYS; i++)
        stow_array_destroy(create_array(world.team, (stow_spec){STOW_U8, 1, .shape = {MIB}}));
    const double took = MPI_Wtime() - began;
    if (world.rank == 0) assert_int_equal(close(holder) + rmdir(directory), 0);
    assert_that(took < 4, "%d arrays took %g seconds", ARRAYS, took);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(it_costs_one_short_wait)};
    return RUN_ON_ALL_RANKS(tests);
}
