/* Lines for people. Control characters and bytes that are not UTF-8 are printed as escapes, so any
 * name, path or attribute may be an argument. */
#ifndef COMMAND_SAY_H
#define COMMAND_SAY_H

#include "base/allocate.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stowage/status.h>

/* A line on stdout, and a part of one that a later say() ends. */
LIKE_PRINTF void say(const char *format, ...);
LIKE_PRINTF void say_part(const char *format, ...);

/* For a terminal: the lines said between these two replace those said between the last two. */
void begin_redrawing(void);
void end_redrawing(void);

/* A line on stderr. */
LIKE_PRINTF void note(const char *format, ...);

/* A line on stderr that also makes the exit status 1. Returns false. */
LIKE_PRINTF bool fail(const char *format, ...);

/* Whether a call of the library succeeded. If not, it fails with the library's message. */
bool succeeded(stow_status status);

/* What fail() first said, or NULL. */
const char *first_failure(void);

/* "s", unless the count is 1. */
const char *plural(int64_t count);

#endif
