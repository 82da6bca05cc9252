#include "support/check.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void fail_at(const char *file, int line, const char *format, ...) {
    char text[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    fprintf(stderr, "%s:%d: %s\n", file, line, text);
    _fail(file, line);
    abort();
}

void check_refusal(stow_status got, stow_status wanted, const char *const *words, const char *file,
                   int line) {
    const char *message = got == STOW_OK ? "" : stow_error_message();
    if (got != wanted) fail_at(file, line, "status %d, not %d: \"%s\"", got, wanted, message);
    for (; *words; words++)
        if (!strstr(message, *words)) fail_at(file, line, "no \"%s\" in \"%s\"", *words, message);
}

void *allocate(int64_t bytes) {
    void *memory = malloc(bytes > 0 ? (size_t)bytes : 1);
    assert_that(memory, "no memory for %" PRId64 " bytes", bytes);
    return memory;
}
