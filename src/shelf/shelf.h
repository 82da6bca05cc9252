/* The inside of a shelf. Every rank holds the same catalog. */
#ifndef STOW_SHELF_SHELF_H
#define STOW_SHELF_SHELF_H

#include "array/array.h"
#include "shelf/lanes.h"
#include "shelf/storage/directory.h"
#include "shelf/storage/lock.h"

#include <stowage/commit.h>

typedef struct stow_name {
    char text[STOW_MAX_NAME + 1];
} stow_name;

typedef struct stow_snapshot {
    char *memory;
    int64_t bytes;
} stow_snapshot;

struct stow_shelf {
    stow_handle_label label;
    stow_team *team;
    stow_path directory;
    stow_shelf_options options;
    stow_lock lock; /* on rank 0 of a writer */
    stow_file held; /* on rank 0 of a reader: the current generation */

    stow_catalog catalog;         /* the current generation, with this run's changes */
    STOW_LIST(stow_name) removed; /* since the last commit; hidden in older generations too */
    int64_t newest;               /* the highest generation seen, whole or not */
    bool is_anchored;             /* something was restored or committed: no more falling back */
    bool is_broken;               /* a failure has left the catalog incomplete */
    uint64_t arrays_gone;         /* the team's count when the catalog was last swept */

    int64_t first_own;          /* the first generation that this run committed, or 0 */
    bool has_cleared;           /* it has deleted what killed jobs left */
    stow_numbers audited;       /* earlier runs' generations that it has found whole */
    struct stow_commit *commit; /* under way, or NULL */
    stow_snapshot snapshot;
    struct stow_template *template; /* on rank 0 */
    stow_commit_info report;
    double stalled_seconds, longest_commit; /* over all the commits of this run */
    stow_status last_failure;               /* of a commit that the end of the program waited for */
};

/* Collective. The first half of opening: it finds and locks the directory, and reads nothing. Close
 * the result, which may be NULL, whatever the status. */
stow_status stow_shelf_begin(stow_team *team, const char *path, const stow_shelf_options *options,
                             stow_status status, stow_shelf **out);

/* stow_shelf_wait() for when the caller may well ignore the result: a failure is also printed. */
stow_status stow_shelf_wait_aloud(stow_shelf *shelf);

/* Undeclares the arrays that have been destroyed. Call it first in every local public function. */
void stow_shelf_sweep(const stow_shelf *shelf);

/* The same for collective ones, which also wait for a commit that is under way. */
#define STOW_SHELF_ENTER(shelf)                                                                    \
    STOW_NEED(shelf);                                                                              \
    STOW_SHELF_COLLECTIVE(shelf);                                                                  \
    stow_shelf_sweep(shelf);                                                                       \
    STOW_TRY(stow_shelf_wait(shelf))

#define STOW_SHELF_COLLECTIVE(shelf)                                                               \
    STOW_COLLECTIVE((shelf)->team, __func__, .first = &(shelf)->label)

/* Sweeps, then finds a name that came from the caller. */
stow_status stow_shelf_lookup(const stow_shelf *shelf, const char *name, stow_entry **entry);

/* The same for a call that reads what is stored. */
stow_status stow_shelf_lookup_stored(const stow_shelf *shelf, const char *name, stow_entry **entry);

/* Refuses a broken shelf, and one with a commit under way. */
stow_status stow_shelf_check_sound(const stow_shelf *shelf);

/* Collective. Agrees on `status`, on the name, and on a hash of the other arguments. */
stow_status stow_shelf_agree(const stow_shelf *shelf, stow_status status, const char *name,
                             uint64_t arguments);

/* Puts "cannot VERB "NAME" on shelf PATH: " before a failure's message. */
stow_status stow_shelf_explain(stow_status status, const stow_shelf *shelf, const char *verb,
                               const char *name);

/* Tells the caller's hook of progress. */
void stow_shelf_advance(const stow_shelf *shelf, int64_t bytes);

/* Whether a commit reads again so much of what this run has written or verified. */
bool stow_shelf_rereads(const stow_shelf *shelf, int64_t names, int64_t bytes);

/* In seconds; 0 before the first. On rank 0 one that is under way counts with its time so far. */
double stow_shelf_longest_commit(const stow_shelf *shelf);

/* How many generations a commit leaves. */
int64_t stow_shelf_keep(const stow_shelf *shelf);

/* Points a buffer's array at wherever the caller's variable points now. */
stow_status stow_follow_pointer(const stow_entry *entry);

/* Lets go of an entry's array. Collective if the array is a hidden one. */
void stow_entry_undeclare(stow_entry *entry);

/* True if declaring the name gives up what is stored under it. */
static inline bool stow_shelf_replaces(const stow_shelf *shelf, const stow_entry *entry) {
    return shelf->options.afresh && entry->is_stored && !entry->is_this_runs;
}

/* True if later generations were passed over as damaged. */
static inline bool stow_shelf_fell_back(const stow_shelf *shelf) {
    return shelf->options.generation == 0 && stow_catalog_number(&shelf->catalog) < shelf->newest;
}

/* Gives up what is stored under an entry's name. Preparing makes room for that, so that the ranks
 * cannot fail differently afterwards. */
stow_status stow_shelf_prepare_to_hide(stow_shelf *shelf);
void stow_shelf_hide(stow_shelf *shelf, stow_entry *entry);
bool stow_shelf_was_removed(const stow_shelf *shelf, const char *name);

/* Collective. Sets an attribute; `status` says whether its key and its value are valid. */
stow_status stow_shelf_put_attr(stow_shelf *shelf, const char *name, const stow_attr *attr,
                                stow_status status);

/* What stow_shelf_array() makes of a stored spec; `changes` may be NULL. */
stow_spec stow_shelf_refit(const stow_shelf *shelf, const stow_spec *stored,
                           const stow_spec *changes);

/* Collective. Makes current the generation that the options ask for, or else the newest whose
 * metadata is whole, if there is any generation. This and the next keep this run's changes. */
stow_status stow_shelf_choose_generation(stow_shelf *shelf);

/* Collective. The same for the newest below `limit`. `cause` is why the one above was left, if it
 * was. */
stow_status stow_shelf_step_back(stow_shelf *shelf, int64_t limit, stow_status cause);

/* Reads a generation's metadata into an empty catalog, which is empty again after a failure.
 * `held`, if not NULL, gets the open file, which keeps it from being pruned. */
stow_status stow_shelf_read_catalog(const stow_shelf *shelf, int64_t number, bool with_spares,
                                    stow_catalog *catalog, stow_file *held);

/* Opens a file that rank 0 is known to have seen. */
stow_status stow_shelf_open_file(const stow_shelf *shelf, stow_file *file, const stow_path *path,
                                 int flags);

/* Collective; first agrees on `status`. Reads the cargoes, into their arrays or only to verify
 * them. */
stow_status stow_shelf_read_cargoes(const stow_shelf *shelf, stow_cargoes *cargoes,
                                    bool only_verify, stow_status status);

#endif
