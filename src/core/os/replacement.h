/* Writing a file that takes the place of another only once it is complete and durable. */
#ifndef STOW_CORE_OS_REPLACEMENT_H
#define STOW_CORE_OS_REPLACEMENT_H

#include "core/os/file.h"

typedef struct stow_replacement {
    stow_file file;
    bool is_nameless;
} stow_replacement;

stow_status stow_replacement_begin(stow_replacement *out, const char *path);

/* If `status` is a failure, it leaves nothing. */
stow_status stow_replacement_end(stow_replacement *out, const char *path, stow_status status);

#endif
