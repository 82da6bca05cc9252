/* Small services of the operating system. */
#ifndef STOW_CORE_OS_SYSTEM_H
#define STOW_CORE_OS_SYSTEM_H

#include "core/base/error.h"

#include <limits.h>

typedef struct stow_path {
    char text[PATH_MAX];
} stow_path;

/* "cannot VERB PATH: " and what errno says. */
stow_status stow_io_error(const char *verb, const char *path);

/* On a clock that never goes back. */
double stow_seconds(void);

/* For a name that nobody else picks. Files are created exclusively, so a poor one can fail a call
 * but cannot spoil anything. */
uint64_t stow_random_identity(void);

#endif
