/* Checking text that came from the caller or from a file. */
#ifndef STOW_CORE_BASE_TEXT_H
#define STOW_CORE_BASE_TEXT_H

#include "core/base/error.h"

/* A leading slash is how HDF5 and POSIX users write a name, and means nothing. */
static inline const char *stow_bare_name(const char *name) {
    return name && *name == '/' ? name + 1 : name;
}

bool stow_is_utf8(const char *text);

/* The start of `text`, with a question mark for each byte that is not fit for a terminal. */
stow_text stow_printable(const char *text);

/* UTF-8 without control characters, and not NULL. */
bool stow_is_printable(const char *text);

/* Printable, not empty, and of at most `limit` bytes. `what` is its name in a message. */
stow_status stow_check_label(const char *label, const char *what, size_t limit);

#endif
