/* Segments of shared memory: the flags that say where they are, and lists of them. */
#ifndef COMMAND_SEGMENTS_H
#define COMMAND_SEGMENTS_H

#include "arguments/command.h"

#include <stowage/shm.h>

#define DIR_FLAG                                                                                   \
    {                                                                                              \
        "dir", AS_TYPED, "DIR",                                                                    \
            .help = "where the segments are; by default $STOW_SHM_DIR, or /dev/shm"                \
    }
#define NAMESPACE_FLAG                                                                             \
    { "namespace", AS_TYPED, "NAME", .help = "the job's namespace; by default $STOW_SHM_NAMESPACE" }

/* `space` is NULL if neither the flag nor the variable names one. */
stow_shm_options read_shm_flags(const arguments *given);

/* Start from {0}, and free the items. */
typedef struct segments {
    stow_shm_info *items;
    int64_t count, room;
} segments;

/* A stow_shm_visitor whose context is such a list. */
void add_segment(void *list, const stow_shm_info *info);

/* As a table, which has no heading if it has no rows; and as a JSON list. */
void print_segments(const segments *list);
void json_segments(const char *key, const segments *list);

#endif
