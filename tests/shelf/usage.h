/* What this process uses. All local. */
#ifndef TESTS_SHELF_USAGE_H
#define TESTS_SHELF_USAGE_H

#include <stdbool.h>
#include <stdint.h>

/* A field of /proc/self/status, such as "Threads:" and "VmRSS:". */
int64_t status_number(const char *field);
int64_t status_bytes(const char *field);

/* Then the sanitizers' own memory would be counted. */
bool is_sanitized(void);

#endif
