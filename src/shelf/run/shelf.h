/* The inside of a shelf. Every rank holds the same catalog and the same entries. */
#ifndef STOW_SHELF_RUN_SHELF_H
#define STOW_SHELF_RUN_SHELF_H

#include "local/tier.h"
#include "shelf/io/snapshot.h"
#include "shelf/prune/pruning.h"
#include "shelf/run/entry.h"
#include "shelf/storage/lock.h"

#include <pthread.h>
#include <stowage/commit.h>

/* A name whose stored data this run has given up, in older generations too. */
typedef struct stow_hidden {
    const char *name;
    bool is_hidden; /* not while it is only prepared */
    bool is_removal;
} stow_hidden;

/* The local commit that is current, and where such commits go. */
typedef struct stow_local {
    /* In the caller's directory, and in one that a record names. Either has no team if unused. */
    stow_tier tier, named;
    stow_tier *source;    /* the one that was recovered from */
    stow_catalog catalog; /* its datasets stand in for the generation's; empty if there is none */
    stow_local_id id;
    stow_local_info info;
    int64_t sequence;      /* the highest that a record has had */
    unsigned recorded;     /* a bit for each slot that has a record */
    bool is_passed_over;   /* there is one after the newest generation, and none is current */
    _Atomic bool is_shown; /* the caller has asked which commit is current */
} stow_local;

struct stow_shelf {
    stow_handle_label label;
    stow_io io;
    stow_lock lock;           /* on rank 0 of a writer */
    stow_inventory inventory; /* on rank 0 */

    stow_catalog catalog; /* of the current generation */
    stow_local local;
    STOW_LIST(stow_entry *) entries;
    STOW_LIST(stow_hidden *) hidden; /* since the last commit */
    void *declared;                  /* a tree of the entries' arrays */
    int64_t lazy_reads;              /* of descriptions, under `mutex` */
    pthread_mutex_t mutex;

    bool has_fallen_back; /* later generations were damaged, and none has been committed since */
    bool has_loaded;      /* after that or a commit there is no more falling back */
    bool has_committed;
    bool is_broken; /* a failure has left the entries incomplete */

    struct stow_commit *commit; /* under way, or NULL */
    stow_pruning *pruning;      /* the same */
    bool owes_pruning;          /* the last commit did none */
    int64_t least_reach;        /* of a draft that meets a quota, for which more may be deleted */
    bool forgoes_spares;        /* a quota has no room for a linked dataset's second copy */
    stow_snapshot snapshot;
    struct stow_template *template; /* on rank 0 */
    stow_commit_info report;
    double stalled_seconds, longest_commit; /* over all the commits of this run */
    stow_status last_failure;               /* of a commit that the end of the program waited for */
    pid_t process; /* whose end waits for it; a forked child has none of the threads */
    TAILQ_ENTRY(stow_shelf) queue;
};

/* Collective. The first half of opening: it finds and locks the directory, and reads nothing. Free
 * the result, which may be NULL, whatever the status. */
stow_status stow_shelf_begin(stow_team *team, const char *path, const stow_shelf_options *options,
                             stow_status status, stow_shelf **out);
void stow_shelf_free(stow_shelf *shelf);

#define STOW_SHELF_COLLECTIVE(shelf)                                                               \
    STOW_COLLECTIVE((shelf)->io.team, __func__, .first = &(shelf)->label)

/* A reader on one rank describes each dataset when it is first wanted. */
static inline bool stow_shelf_is_lazy(const stow_shelf *shelf) {
    return shelf->io.options.read_only && !shelf->io.options.thorough && shelf->io.team->size == 1;
}

/* Refuses a broken shelf, and one with a commit under way. */
stow_status stow_shelf_check_sound(const stow_shelf *shelf);

/* In checked mode, aborts unless the entries and the catalog are consistent. */
void stow_shelf_check_invariants(const stow_shelf *shelf);

/* Collective. Agrees on `status`, on the name, and on a hash of the other arguments. */
stow_status stow_shelf_agree(const stow_shelf *shelf, stow_status status, const char *name,
                             uint64_t arguments);

/* Puts "cannot VERB "NAME" on shelf PATH: " before a failure's message. */
stow_status stow_shelf_explain(stow_status status, const stow_shelf *shelf, const char *verb,
                               const char *name);

/* ---- Entries ---- */

/* Finds a name that came from the caller. The second also reads its description, and the third is
 * for a call that reads what is stored. */
stow_status stow_shelf_find(const stow_shelf *shelf, const char *name, stow_entry **entry);
stow_status stow_shelf_lookup(const stow_shelf *shelf, const char *name, stow_entry **entry);
stow_status stow_shelf_lookup_stored(const stow_shelf *shelf, const char *name,
                                     stow_dataset **dataset);

/* Reads the description of what is stored, unless that has been done. */
stow_status stow_shelf_read_description(const stow_shelf *shelf, const stow_entry *entry);

/* Finds the entry, or adds a vacant one. Either way it is then ready to be hidden, so that the
 * ranks cannot fail differently at that. */
stow_status stow_shelf_enter(stow_shelf *shelf, const char *name, stow_entry **entry);
void stow_shelf_drop_if_vacant(stow_shelf *shelf, stow_entry *entry);

/* Refuses a name that would be a group of another, or the other way round. */
stow_status stow_shelf_check_nesting(const stow_shelf *shelf, const char *name);

/* Gives up what is stored, or about to be, under an entry's name. */
void stow_shelf_hide(stow_shelf *shelf, stow_entry *entry, bool is_removal);
bool stow_shelf_hides(const stow_shelf *shelf, const char *name);
void stow_shelf_forget_hidden(stow_shelf *shelf);

/* True if declaring the name gives up what is stored under it. */
static inline bool stow_shelf_replaces(const stow_shelf *shelf, const stow_entry *entry) {
    return shelf->io.options.afresh && entry->stored && !entry->is_this_runs;
}

/* Notes that an array is declared, unless it is already. */
stow_status stow_shelf_claim_array(stow_shelf *shelf, const stow_array *array);
void stow_shelf_disclaim_array(stow_shelf *shelf, const stow_array *array);

/* Lets go of an entry's array. Collective if the array is a hidden one. */
void stow_shelf_undeclare(stow_shelf *shelf, stow_entry *entry);

/* What the local commit has under a name, or else the generation; NULL if neither has it. */
stow_dataset *stow_shelf_current(const stow_shelf *shelf, const char *name);

/* Makes the entries fit the catalog, and keeps what this run has declared and changed. */
stow_status stow_shelf_rebase(stow_shelf *shelf);

#endif
