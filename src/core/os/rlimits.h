/* The limits on one process's mappings and files, which hold however much memory is free. */
#ifndef STOW_CORE_OS_RLIMITS_H
#define STOW_CORE_OS_RLIMITS_H

#include "core/base/error.h"

/* How many more bytes the process may map: `ulimit -v`, and for private memory `ulimit -d` too.
 * These two give STOW_MAX_BYTES where there is no limit. */
int64_t stow_address_room(bool is_private);
int64_t stow_largest_file(void);

/* Whether there is room for a few more mappings, and for a few more descriptors. */
bool stow_can_map(void);
bool stow_can_open(void);

/* Each refusal names its limit. */
stow_status stow_no_address_room(int64_t needed, int64_t room);
stow_status stow_no_file_room(int64_t needed, int64_t largest);
stow_status stow_too_many_mappings(void);

/* After the kernel has refused a mapping: finds the limit that it met. */
stow_status stow_cannot_map(int64_t bytes, bool is_private);

#endif
