/* What is restored, kept and deleted. These are pure functions of what is known about a shelf's
 * generations. Where that is not enough they say which to read, and the caller asks again. */
#ifndef STOW_SHELF_HISTORY_HISTORY_H
#define STOW_SHELF_HISTORY_HISTORY_H

#include "shelf/catalog/generation.h"

#include <stowage/generations.h>

/* Only damage lets a restore fall back, and only intact data lets older data go. */
typedef enum stow_verdict {
    STOW_UNREAD,
    STOW_INTACT,
    STOW_UNKNOWN, /* reading it failed, which says nothing about it */
    STOW_DAMAGED
} stow_verdict;

typedef struct stow_known {
    int64_t number;
    stow_generation *record; /* NULL until it has been read */
    stow_verdict verdict;
    bool is_pinned, is_in_use;
} stow_known;

typedef struct stow_history {
    STOW_LIST(stow_known) generations; /* that the directory has, ascending */
    stow_marks marks;                  /* ascending */
    int64_t latest;                    /* that latest.h5 names, or 0 */
} stow_history;

stow_known *stow_history_find(const stow_history *history, int64_t number);

/* The highest number that a generation has had. */
int64_t stow_history_highest(const stow_history *history);

/* Whether `known` is `tip` or one of its ancestors, as far as its record shows. */
bool stow_leads_to(const stow_known *known, const stow_generation *tip);

typedef enum stow_outcome {
    STOW_EMPTY, /* there is no generation */
    STOW_NEEDS_RECORD,
    STOW_CHOSEN,     /* unless its data then turns out to be damaged */
    STOW_UNREADABLE, /* it may be the one, but its verdict is STOW_UNKNOWN */
    STOW_MISSING,    /* latest.h5 names it, and it may be intact elsewhere */
    STOW_FOREIGN,    /* it is the newest, and another run's than the generations before it */
    STOW_NONE_INTACT
} stow_outcome;

typedef struct stow_choice {
    stow_outcome outcome;
    int64_t number;
} stow_choice;

/* What a restore takes: the newest of the last commit's line that is not damaged. */
stow_choice stow_history_choose(const stow_history *history);

/* The lineage of the next commit, which continues `parent`; that has the number 0 if there is none.
 * The two random numbers become its identity and, if it begins a line, that line's. */
stow_generation stow_history_extend(const stow_history *history, const stow_generation *parent,
                                    bool afresh, const uint64_t random[2]);

/* Sets the mark that deleting a generation must leave first. False if it needs none. */
bool stow_history_mark_deletion(const stow_history *history, int64_t number, stow_mark *mark);

typedef struct stow_retention {
    int64_t keep;        /* 1 or more */
    bool takes_branches; /* also what the tip's line has left behind */
    bool takes_damaged;
} stow_retention;

/* Gives each generation its fate, once `tip` is the newest of its line. What is unread counts as
 * intact. So the result is the witness: the oldest that stays in the line, which must be read and
 * found intact before any is deleted. It is 0 if none is to be. */
int64_t stow_history_retain(const stow_history *history, const stow_generation *tip,
                            stow_retention retention, stow_fate *fates);

#endif
