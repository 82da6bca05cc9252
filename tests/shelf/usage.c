#include "shelf/usage.h"

#include "support/check.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int64_t status_number(const char *field) {
    char line[256];
    int64_t number = -1;
    FILE *status = fopen("/proc/self/status", "r");
    assert_that(status, "cannot open the process's status");
    while (fgets(line, sizeof line, status))
        if (strncmp(line, field, strlen(field)) == 0)
            number = strtoll(line + strlen(field), NULL, 10);
    fclose(status);
    assert_true(number > 0);
    return number;
}

int64_t status_bytes(const char *field) { return 1024 * status_number(field); }

bool is_sanitized(void) {
    const char *sanitizers = getenv("STOW_TEST_SANITIZE");
    return sanitizers && *sanitizers;
}
