#include "device/fresh.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { HUNG_AFTER_SECONDS = 120 };

int run_fresh(void (*body)(void), const char *const *settings) {
    fflush(NULL);
    pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        alarm(HUNG_AFTER_SECONDS);
        setenv("CMOCKA_TEST_ABORT", "1", 1); /* or the child would go on to the next test */
        for (; *settings; settings++) putenv((char *)*settings);
        body();
        exit(0);
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_that(WIFEXITED(status) &&
                    (WEXITSTATUS(status) == 0 || WEXITSTATUS(status) == EXIT_SKIPPED),
                "the child ended with wait status %#x, under %s", status, *settings);
    return WEXITSTATUS(status);
}
