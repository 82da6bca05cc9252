/* The inside of a segment, for the kinds that are built on it. */
#ifndef STOW_SHM_SEGMENT_SEGMENT_H
#define STOW_SHM_SEGMENT_SEGMENT_H

#include "shm/segment/header.h"

#include <sys/queue.h>

struct stow_segment {
    stow_place place;
    stow_label label;
    char *table; /* of one that was joined: a private copy, which the kind may take over */
    char *data;
    bool is_creator, is_ready, is_read_only;
    int probe; /* a descriptor with no locks, kept only by those who have a role; or -1 */
    _Atomic int references;

    stow_header *header; /* its mapping holds the locks */
    bool has_left;       /* at the process's exit */
    int fork_depth;
    struct stow_shm_mapping *mapping;
    LIST_ENTRY(stow_segment) neighbours;
};

extern int stow_fork_depth;

/* False for a handle that was inherited through a fork. */
static inline bool stow_segment_is_ours(const stow_segment *segment) {
    return segment->fork_depth == stow_fork_depth;
}

stow_status stow_segment_check_ours(const stow_segment *segment);

typedef struct stow_piece {
    const char *from;
    int64_t bytes, offset; /* in the data */
} stow_piece;

typedef struct stow_contents {
    stow_shm_kind kind;
    const void *table;
    int64_t table_bytes, data_bytes;
    int role; /* that the creator takes, or STOW_NO_ROLE */
    /* What the data begins with, if anything. The kernel need not clear the pages that these fill.
     */
    const stow_piece *pieces;
    int64_t piece_count;
} stow_contents;

/* Creates it, not yet ready. These two set `out` to NULL after a failure. */
stow_status stow_segment_make(const stow_place *place, const stow_contents *contents,
                              const stow_shm_options *options, stow_segment **out);

typedef struct stow_entrance {
    stow_shm_kind kind; /* STOW_SHM_UNKNOWN: any */
    bool is_guest;      /* no user, and so no obstacle to the next creator */
    bool wants_header;  /* and no table or data, so it need not be ready, nor its creator alive */
    /* Called with a descriptor for stow_byte_take(), once the table has been read. With it the
     * segment keeps its probe. */
    stow_status (*take_role)(void *context, const stow_segment *segment, int descriptor);
    void *context;
    const stow_place *found_at; /* if not NULL, the file is there, and has yet to be renamed */
} stow_entrance;

/* Attaches, without yet taking one that was handed over. */
stow_status stow_segment_join(const stow_place *place, const stow_entrance *entrance,
                              const stow_shm_options *options, stow_segment **out);

/* The last step of an attach that has succeeded. */
void stow_segment_take(stow_segment *segment);

/* The opposite, unless it is kept. */
void stow_segment_hand_over(stow_segment *segment);

/* The same, but it adds to the takers that are awaited already. */
stow_status stow_segment_await_taker(stow_segment *segment);

/* From now on the creator's death does not matter. */
void stow_segment_disown(stow_segment *segment);

stow_status stow_segment_set_lifetime(stow_segment *segment, stow_lifetime lifetime);

stow_segment *stow_segment_allocate(const stow_place *place);
void stow_segment_drop_probe(stow_segment *segment);

/* Undone by stow_segment_close(). */
stow_segment *stow_segment_hold(stow_segment *segment);

/* "the pack" */
const char *stow_kind_text(int64_t kind);

/* Puts "cannot VERB KIND "NAME" (PATH): " before a failure's message. */
stow_status stow_segment_explain(stow_status status, const char *verb, stow_shm_kind kind,
                                 const stow_place *place);

/* Turns a refusal of what a table says into damage. */
stow_status stow_table_verdict(stow_status status);

/* For a kind whose table is this form and `more` bytes; a negative `more` is any number. */
stow_status stow_table_form(const stow_segment *segment, int64_t more, stow_form *form);

/* A role's holder says in the segment's data how far it has come. */
typedef enum stow_presence { STOW_NOT_YET, STOW_PRESENT, STOW_GONE, STOW_DEAD } stow_presence;
typedef _Atomic uint32_t stow_presence_word;

/* It makes a system call, to tell the present from the dead. */
stow_presence stow_segment_presence(const stow_segment *segment, int role,
                                    const stow_presence_word *presence_word);

#endif
