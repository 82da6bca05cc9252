/* The memory limit of a Slurm job or a container, which /proc/meminfo does not show. */
#ifndef STOW_CORE_OS_CGROUP_H
#define STOW_CORE_OS_CGROUP_H

#include <stdint.h>

/* How many more bytes this process can take before it is killed; STOW_MAX_BYTES with no limit.
 * `root` is "", or a directory that stands in for the kernel's files. */
int64_t stow_cgroup_room(const char *root);

#endif
