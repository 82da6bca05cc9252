#include "say.h"

#include "progress.h"
#include "text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static char *failure;

/* Frees the text. */
static void print(FILE *to, const char *before, char *text, const char *after) {
    progress_clear();
    if (to == stderr) fflush(stdout); /* so that a log of both keeps their order */
    fputs(before, to);
    put_for_terminal(to, text);
    fputs(after, to);
    free(text);
}

void say(const char *format, ...) {
    va_list values;
    va_start(values, format);
    char *text = formatted_from(format, values);
    va_end(values);
    print(stdout, "", text, "\n");
}

void say_part(const char *format, ...) {
    va_list values;
    va_start(values, format);
    char *text = formatted_from(format, values);
    va_end(values);
    print(stdout, "", text, "");
}

void note(const char *format, ...) {
    va_list values;
    va_start(values, format);
    char *text = formatted_from(format, values);
    va_end(values);
    print(stderr, "stowage: ", text, "\n");
}

bool fail(const char *format, ...) {
    va_list values;
    va_start(values, format);
    char *text = formatted_from(format, values);
    va_end(values);
    if (!failure) failure = formatted("%s", text);
    print(stderr, "stowage: ", text, "\n");
    return false;
}

bool succeeded(stow_status status) { return status == STOW_OK || fail("%s", stow_error_message()); }

const char *first_failure(void) { return failure; }

const char *plural(int64_t count) { return count == 1 ? "" : "s"; }
