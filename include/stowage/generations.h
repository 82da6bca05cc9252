/* Listing, pinning and deleting the generations of the shelf at `path`, which need not be open.
 * Everything here is local and never calls MPI: in a job, let one rank do it. Deleting and pruning
 * need a shelf that nobody has open for writing, the caller included. To thin out the series of a
 * running job, pin what should stay, and let its commits prune the rest. */
#ifndef STOWAGE_GENERATIONS_H
#define STOWAGE_GENERATIONS_H

#include <stowage/shelf.h>

typedef void stow_generation_visitor(void *context, int64_t generation);

/* Calls `visit` for each generation, intact or not, oldest first. */
STOW_CHECKED stow_status stow_generations_list(const char *path, stow_generation_visitor *visit,
                                               void *context);

/* Calls `visit` for a generation, or for the newest if that is 0, and then for those that it
 * continues, back to where its run started afresh. Branches that were left behind are no part. */
STOW_CHECKED stow_status stow_generations_line(const char *path, int64_t generation,
                                               stow_generation_visitor *visit, void *context);

/* Finds the newest in the line of the newest that has this step. */
STOW_CHECKED stow_status stow_generation_of_step(const char *path, int64_t step,
                                                 int64_t *generation);

typedef struct stow_generation_info {
    int64_t number;
    int64_t parent; /* the generation that it continues, or 0 */
    int64_t step;   /* if has_step */
    double time;    /* if has_time */
    int64_t made;   /* when the commit began, in seconds since 1970 */
    int64_t ranks;  /* that committed it */
    int64_t keep;   /* how many generations that commit left, or STOW_KEEP_ALL */
    bool has_step, has_time, is_pinned;
    char file[32];    /* its name within the directory */
    char job[64];     /* the number of the Slurm job that committed it, or "" */
    int64_t restarts; /* how often that job had been requeued */
    int64_t reserved[16];
} stow_generation_info;

/* Reads only the generation's own record, so success does not show that it is intact. After
 * STOW_ERR_DAMAGED or STOW_ERR_UNSUPPORTED, `number`, `is_pinned` and `file` are still set. */
STOW_CHECKED stow_status stow_generation_describe(const char *path, int64_t generation,
                                                  stow_generation_info *info);

/* Pins a generation against pruning, or unpins it. This works while a job writes to the shelf. */
STOW_CHECKED stow_status stow_generation_pin(const char *path, int64_t generation, bool pinned);

/* Where no lock can show whether the last writer is alive, deleting and pruning refuse a shelf that
 * it has not closed. This says that it has ended. */
STOW_CHECKED stow_status stow_generations_unlock(const char *path);

/* Deletes a generation, intact or not, and the linked files that only it needs. Its number is never
 * used again.
 *
 * STOW_ERR_STATE: it is pinned.
 * STOW_ERR_CONFLICT: a job is or may be writing to the shelf, or a program is reading that
 * generation. */
STOW_CHECKED stow_status stow_generation_delete(const char *path, int64_t generation);

typedef enum stow_fate {
    STOW_FATE_KEPT = 0, /* among the newest that are intact */
    STOW_FATE_DELETED = 1,
    STOW_FATE_PINNED = 2,
    STOW_FATE_IN_USE = 3, /* a program is reading it */
    STOW_FATE_DAMAGED = 4 /* or unreadable; it stays, and does not count as kept */
} stow_fate;

typedef struct stow_prune_options {
    int64_t keep; /* default: what the shelf's latest commit kept */
    bool dry_run; /* visit, but delete nothing */
    void (*visit)(void *context, int64_t generation, stow_fate fate); /* newest first; optional */
    void *context;
    stow_progress progress;
    int64_t reserved[10];
} stow_prune_options;

/* Verifies the generations, and deletes the intact ones beyond `keep`: first those of the
 * last commit's line stay, and then those that it left behind. It also deletes what killed
 * jobs left behind. `options` may be NULL.
 *
 * STOW_ERR_CONFLICT: a job is or may be writing to the shelf. */
STOW_CHECKED stow_status stow_generations_prune(const char *path,
                                                const stow_prune_options *options);

#endif
