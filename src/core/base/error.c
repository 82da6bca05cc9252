#include "core/base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define STRING(x) #x
#define DOTTED(a, b, c) STRING(a) "." STRING(b) "." STRING(c)

enum { ECHO_DELAY_SECONDS = 5 };

static _Thread_local char message[STOW_MESSAGE_BYTES];
static _Thread_local bool message_is_echo;
static void (*_Atomic abort_hook)(void);

const char *stow_version(void) {
    return DOTTED(STOW_VERSION_MAJOR, STOW_VERSION_MINOR, STOW_VERSION_PATCH);
}

const char *stow_error_message(void) { return message; }

/* Both setters format into a copy, because the arguments may include the old message. */
void stow_set_message(const char *format, ...) {
    char text[sizeof message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    memcpy(message, text, strlen(text) + 1);
    message_is_echo = false;
}

stow_message stow_keep_message(void) {
    stow_message kept;
    memcpy(kept.text, message, strlen(message) + 1);
    return kept;
}

stow_status stow_explain(stow_status status, const char *format, ...) {
    if (status == STOW_OK) return status;
    char context[sizeof message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context, sizeof context, format, arguments);
    va_end(arguments);
    bool was_echo = message_is_echo;
    stow_set_message("%s: %s", context, message);
    message_is_echo = was_echo;
    return status;
}

void stow_mark_message_as_echo(void) { message_is_echo = true; }

void stow_set_abort_hook(void (*hook)(void)) { abort_hook = hook; }

void stow_sleep_through_signals(int seconds) {
    struct timespec left = {.tv_sec = seconds};
    while (nanosleep(&left, &left) != 0 && errno == EINTR) continue;
}

void stow_abort(const char *file, int line) {
    fflush(stdout);
    /* Normally the rank that speaks for all ends the job during this wait. */
    if (message_is_echo) stow_sleep_through_signals(ECHO_DELAY_SECONDS);
    char number[16] = "";
    if (line > 0) snprintf(number, sizeof number, ":%d", line);
    if (file)
        fprintf(stderr, "%s%s: stowage: %s\n", file, number, message);
    else
        fprintf(stderr, "stowage: %s\n", message);
    void (*hook)(void) = abort_hook;
    if (hook) hook();
    exit(EXIT_FAILURE);
}

stow_status stow_check_reserved(const int64_t *reserved, size_t bytes, const char *what) {
    for (size_t i = 0; i < bytes / sizeof *reserved; i++)
        if (reserved[i] != 0)
            return STOW_FAIL(STOW_ERR_ARGUMENT,
                             "reserved members of %s are set: zero the struct before filling it "
                             "in, or use a newer Stowage than %s",
                             what, stow_version());
    return STOW_OK;
}

stow_text stow_tuple_text(int count, const int64_t *numbers) {
    stow_text out = {"("};
    size_t used = 1;
    for (int i = 0; i < count && used < sizeof out.text - 32; i++)
        used += (size_t)snprintf(out.text + used, sizeof out.text - used, "%s%" PRId64,
                                 i ? ", " : "", numbers[i]);
    out.text[used] = ')';
    return out;
}

stow_text stow_errno_text(int error) {
    stow_text out;
    snprintf(out.text, sizeof out.text, "%s", strerror(error));
    return out;
}

stow_text stow_host_text(void) {
    stow_text out = {"?"};
    gethostname(out.text, sizeof out.text - 1);
    return out;
}
