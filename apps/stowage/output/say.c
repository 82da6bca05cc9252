#include "output/say.h"

#include "base/text.h"
#include "output/progress.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define ERASE_LINE "\033[K"
#define ERASE_BELOW "\033[J"
#define WRAP_OFF "\033[?7l"
#define WRAP_ON "\033[?7h"

static char *failure;
static bool is_redrawing;
static int lines_in_frame;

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
    print(stdout, "", text, is_redrawing ? "\n" ERASE_LINE : "\n");
    lines_in_frame += is_redrawing;
}

void say_part(const char *format, ...) {
    va_list values;
    va_start(values, format);
    char *text = formatted_from(format, values);
    va_end(values);
    print(stdout, "", text, "");
}

/* Erasing line by line does not flicker, and lines that do not wrap can be counted. */
void begin_redrawing(void) {
    if (lines_in_frame > 0) printf("\033[%dA", lines_in_frame);
    fputs("\r" WRAP_OFF ERASE_LINE, stdout);
    lines_in_frame = 0;
    is_redrawing = true;
}

void end_redrawing(void) {
    fputs(ERASE_BELOW WRAP_ON, stdout);
    is_redrawing = false;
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
