/* All the suites in one launch. With --alone they run on the NULL team, without MPI. */
#include "job/fixture.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_TESTS = 96 };

int main(int argc, char **argv) {
    const suite suites[] = {interval_tests, refusal_tests, signal_tests, deadline_tests, room_tests,
                            request_tests,  coupled_tests, tier_tests,   vote_tests};
    struct CMUnitTest tests[MOST_TESTS];
    int count = 0, failures = 0, is_initialised = 0;
    for (int s = 0; s < COUNT_OF(suites); s++)
        for (int i = 0; i < suites[s].count; i++) {
            if (count == MOST_TESTS) abort();
            tests[count++] = suites[s].tests[i];
        }
    if (argc > 1 && strcmp(argv[1], "--alone") == 0) {
        setenv("CMOCKA_TEST_ABORT", "1", 1);
        world = (crew){.size = 1};
        failures = _cmocka_run_group_tests("alone", tests, (size_t)count, NULL, NULL);
        MPI_Initialized(&is_initialised);
    } else {
        failures = run_on_all_ranks(tests, count);
    }
    end_what_outlived_mpi();
    return failures + is_initialised;
}
