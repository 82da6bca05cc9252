/* cmocka, and assertions that know about statuses. */
#ifndef TESTS_SUPPORT_CHECK_H
#define TESTS_SUPPORT_CHECK_H

#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stowage/status.h>

#include <cmocka.h>

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))
#define MIB ((int64_t)1 << 20)
#define EXIT_SKIPPED 77

#define TEST(name) static void name(void **state __attribute__((unused)))

/* assert_that(condition, format, ...) */
#define assert_that(condition, ...)                                                                \
    ((condition) ? (void)0 : fail_at(__FILE__, __LINE__, __VA_ARGS__))

#define assert_ok(call) assert_that((call) == STOW_OK, "%s: %s", #call, stow_error_message())

/* assert_refused(call, status, words...): the message must contain each of the strings. */
#define assert_refused(call, status, ...)                                                          \
    check_refusal(call, status, (const char *const[]){__VA_ARGS__, NULL}, __FILE__, __LINE__)

__attribute__((format(printf, 3, 4))) _Noreturn void fail_at(const char *file, int line,
                                                             const char *format, ...);

void check_refusal(stow_status got, stow_status wanted, const char *const *words, const char *file,
                   int line);

/* Never NULL. */
void *allocate(int64_t bytes);

#endif
