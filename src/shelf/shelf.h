/* The inside of a shelf. Every rank holds the same catalog. */
#ifndef STOW_SHELF_SHELF_H
#define STOW_SHELF_SHELF_H

#include "array/array.h"
#include "shelf/directory.h"
#include "shelf/format.h"

typedef struct stow_name {
    char text[STOW_MAX_NAME + 1];
} stow_name;

struct stow_shelf {
    stow_team *team;
    stow_path directory;
    int64_t keep;
    bool afresh;
    stow_catalog catalog;         /* the current generation, with this run's changes */
    STOW_LIST(stow_name) removed; /* since the last commit; hidden in older generations too */
    int64_t newest;               /* the highest generation seen, whole or not */
    bool is_pinned;               /* something was restored or committed: no more falling back */
    bool has_committed;
    bool is_broken;       /* a failure has left the catalog incomplete */
    uint64_t arrays_gone; /* the team's count when the catalog was last swept */
};

/* Undeclares the arrays that have been destroyed. Call it first in every public function. */
void stow_shelf_sweep(const stow_shelf *shelf);

/* Sweeps, then finds a name that came from the caller. */
stow_status stow_shelf_lookup(const stow_shelf *shelf, const char *name, stow_entry **entry);

/* Collective. Agrees on `status`, on the name, and on a hash of the other arguments. */
stow_status stow_shelf_agree(const stow_shelf *shelf, stow_status status, const char *name,
                             uint64_t arguments);

/* Puts "cannot VERB "NAME" on shelf PATH: " before a failure's message. */
stow_status stow_shelf_explain(stow_status status, const stow_shelf *shelf, const char *verb,
                               const char *name);

/* Points a buffer's array at wherever the caller's variable points now. */
stow_status stow_follow_pointer(const stow_entry *entry);

/* Lets go of an entry's array. Collective if the array is a hidden one. */
void stow_entry_undeclare(stow_entry *entry);

/* True if declaring the name gives up what is stored under it. */
static inline bool stow_shelf_replaces(const stow_shelf *shelf, const stow_entry *entry) {
    return shelf->afresh && entry->is_stored && !entry->is_this_runs;
}

bool stow_shelf_was_removed(const stow_shelf *shelf, const char *name);

/* What stow_shelf_array() makes of a stored spec; `changes` may be NULL. */
stow_spec stow_shelf_refit(const stow_shelf *shelf, const stow_spec *stored,
                           const stow_spec *changes);

/* Collective. Makes the newest generation below `limit` whose metadata is whole the current one,
 * keeping this run's changes. `cause` is why the one above was left, if it was. */
stow_status stow_shelf_step_back(stow_shelf *shelf, int64_t limit, stow_status cause);

/* Refuses a broken shelf. */
stow_status stow_shelf_check_sound(const stow_shelf *shelf);

/* Opens a file that rank 0 is known to see. */
stow_status stow_shelf_open_file(const stow_shelf *shelf, stow_file *file, const stow_path *path,
                                 int flags);

/* Opens the current generation for reading. */
stow_status stow_shelf_open_generation(const stow_shelf *shelf, stow_file *file);

/* Collective. Reads the cargoes, into their arrays or only to verify them. */
stow_status stow_shelf_read_cargoes(const stow_shelf *shelf, const stow_cargoes *cargoes,
                                    bool only_verify);

/* Collective. Writes the cargoes and their checksums to a file that is laid out, and syncs it. */
stow_status stow_shelf_write_cargoes(const stow_shelf *shelf, const stow_cargoes *cargoes,
                                     const stow_path *path, int64_t table_offset);

#endif
