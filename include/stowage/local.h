/* Looking at local commits. A shelf that is given by its path need not be open. To make one, see
 * `local` among the options of a shelf and of a commit. No call here uses MPI. */
#ifndef STOWAGE_LOCAL_H
#define STOWAGE_LOCAL_H

#include <stowage/shelf.h>

typedef struct stow_local_info {
    int64_t generation;   /* that it continues, or 0 */
    int64_t step;         /* if has_step */
    double time;          /* if has_time */
    int64_t made;         /* in seconds since 1970 */
    int64_t ranks, hosts; /* that committed it; each rank wrote one piece */
    int64_t bytes;        /* of its arrays and values */
    bool has_step, has_time;
    char directory[4096]; /* the local directory; on the shelf, rank 0's */
    int64_t reserved[16];
} stow_local_info;

/* Describes the one that the shelf last opened or made. Ask after the restore: like reading, asking
 * before keeps that from falling back.
 *
 * STOW_ERR_NOT_FOUND: its current state is a generation's. */
STOW_CHECKED stow_status stow_shelf_describe_local(const stow_shelf *shelf, stow_local_info *info);

/* Describes the newest, from its record on the shelf, so success does not show that it is intact.
 *
 * STOW_ERR_NOT_FOUND: there is none after the newest generation.
 * STOW_ERR_DAMAGED: a record is. */
STOW_CHECKED stow_status stow_local_describe(const char *path, stow_local_info *info);

/* Counts of the files on this host. */
typedef struct stow_local_findings {
    int64_t pieces, parities; /* that are intact */
    int64_t damaged;
    int64_t reserved[13];
} stow_local_findings;

/* Reads what this host has of it, in `directory` or, if that is NULL, in the one that it names.
 *
 * STOW_ERR_DAMAGED: a file is; `findings` is still filled in. */
STOW_CHECKED stow_status stow_local_verify(const char *path, const char *directory,
                                           stow_local_findings *findings);

#endif
