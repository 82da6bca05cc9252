/* Raising and passing on failures. */
#ifndef STOW_CORE_BASE_ERROR_H
#define STOW_CORE_BASE_ERROR_H

#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>
#include <stowage/status.h>

#define STOW_MESSAGE_BYTES 2048
#define STOW_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

#define STOW_FAIL(status, ...) (stow_set_message(__VA_ARGS__), (status))
#define STOW_NO_MEMORY() STOW_FAIL(STOW_ERR_MEMORY, "out of memory")

#define STOW_TRY(call)                                                                             \
    do {                                                                                           \
        stow_status tried_ = (call);                                                               \
        if (tried_ != STOW_OK) return tried_;                                                      \
    } while (0)

#define STOW_NEED(pointer)                                                                         \
    do {                                                                                           \
        if (!(pointer)) return STOW_FAIL(STOW_ERR_ARGUMENT, "%s: %s is NULL", __func__, #pointer); \
    } while (0)

/* For the pointer to a new handle. */
#define STOW_CLEAR_OUT(out)                                                                        \
    do {                                                                                           \
        STOW_NEED(out);                                                                            \
        *(out) = NULL;                                                                             \
    } while (0)

#define STOW_CHECK_RESERVED(options, what)                                                         \
    stow_check_reserved((options)->reserved, sizeof(options)->reserved, what)

STOW_PRINTF(1) void stow_set_message(const char *format, ...);

/* Puts "context: " before the message if `status` is a failure, and returns `status`. */
STOW_PRINTF(2) stow_status stow_explain(stow_status status, const char *format, ...);

/* A copy of the message, for after calls that may replace it. */
typedef struct stow_message {
    char text[STOW_MESSAGE_BYTES];
} stow_message;

stow_message stow_keep_message(void);

/* Says that another rank holds the same message, and will print it if the program aborts. */
void stow_mark_message_as_echo(void);

/* How stow_abort() ends the other ranks; this layer knows nothing of MPI. */
void stow_set_abort_hook(void (*hook)(void));

/* For a rank that waits while another prints a failure and ends the job. The launcher's TERM would
 * cut a plain sleep short wherever it is caught. */
void stow_sleep_through_signals(int seconds);

stow_status stow_check_reserved(const int64_t *reserved, size_t bytes, const char *what);

/* A short string returned by value, to use within one expression. */
typedef struct stow_text {
    char text[256];
} stow_text;

/* "(3, 4)" */
stow_text stow_tuple_text(int count, const int64_t *numbers);
stow_text stow_errno_text(int error);
stow_text stow_host_text(void);

#endif
