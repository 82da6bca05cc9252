/* File systems that misbehave. A program that links mocks.c gets them in place of the C
 * library's calls, and so does the library. */
#ifndef TESTS_SHELF_MOCKS_H
#define TESTS_SHELF_MOCKS_H

#include <stdatomic.h>
#include <stdbool.h>

extern atomic_bool lacks_locks;

/* So a background commit begins well, and fails after its call has returned. */
extern atomic_bool is_disk_full_for_threads;

/* Unless it is 0, this byte of a generation's draft does not stay as it was written. */
extern atomic_long spoilt_offset;

/* An NFS client at its worst: the files in which other hosts leave word stay cached as they were
 * created, all zeros, for any read but a direct one. */
extern atomic_bool has_stale_cache;
extern atomic_int uncached_reads;

/* Of files, by the first thread and by the others. */
extern atomic_long bytes_read[2];

#endif
