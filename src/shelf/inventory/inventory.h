/* What rank 0 has found out about a shelf's files: the facts that the history goes by. */
#ifndef STOW_SHELF_INVENTORY_INVENTORY_H
#define STOW_SHELF_INVENTORY_INVENTORY_H

#include "shelf/history/history.h"
#include "shelf/io/io.h"

enum { STOW_REMEMBERED_CATALOGS = 3 };

/* Starts as {io}. */
typedef struct stow_inventory {
    stow_io *io;
    stow_history history;
    void *findings; /* a tree */
    int64_t clock;  /* counts the commits */
    /* The generations before the current one, if this run wrote them; the newest first. */
    stow_catalog earlier[STOW_REMEMBERED_CATALOGS];
    int64_t sweeping_credit, reading_credit, reading_cursor;
    double swept;
    bool knows_linked; /* no linked file is there that no generation names */
} stow_inventory;

/* Of one copy of a linked dataset. */
typedef struct stow_finding {
    uint64_t key;
    stow_verdict verdict;
    int64_t clock; /* when it was read */
} stow_finding;

void stow_inventory_free(stow_inventory *inventory);

/* Lists the directory, and keeps what is known of the generations that are still there. */
stow_status stow_inventory_list(stow_inventory *inventory);

/* Work that takes a time in proportion to `members` is due at every commit while they are few, and
 * otherwise so seldom that a commit's share stays the same. */
bool stow_is_due(int64_t *credit, int64_t members);

static inline stow_verdict stow_verdict_of(stow_status status) {
    return status == STOW_OK            ? STOW_INTACT
           : status == STOW_ERR_DAMAGED ? STOW_DAMAGED
                                        : STOW_UNKNOWN;
}

/* Records how reading went, or only the record if that is not NULL. Returns `status`. */
stow_status stow_inventory_note(stow_inventory *inventory, int64_t number,
                                const stow_generation *record, stow_status status);
stow_status stow_inventory_add(stow_inventory *inventory, const stow_generation *record,
                               bool is_pinned);
void stow_inventory_forget(stow_inventory *inventory, int64_t number);

/* Takes over a catalog that is no longer current. */
void stow_inventory_remember(stow_inventory *inventory, stow_catalog *catalog);

/* Reads a generation's record, and appends to `links`, unless that is NULL, the files that it
 * names. It notes the record, and a failure. */
stow_status stow_inventory_glance(stow_inventory *inventory, int64_t number, stow_file_ids *links);

/* The history's choice, once it has the records that it needs. Where that is a generation it gives
 * its number, or 0 if there is none at all. Any other outcome is a failure, and so is a record that
 * cannot be read: `number` then says whose, and asking again goes on from there. */
stow_status stow_inventory_choose(stow_inventory *inventory, int64_t *number);

/* The same, but it passes over any generation whose record cannot be read. */
stow_status stow_inventory_find_tip(stow_inventory *inventory, int64_t *number);

/* Visits the generation's line, newest first, until `visit` gives false. 0 is the newest. */
typedef bool stow_line_visitor(void *context, const stow_known *known);
stow_status stow_inventory_walk(stow_inventory *inventory, int64_t number, stow_line_visitor *visit,
                                void *context);

/* The newest generation of that step, in the line of the newest. */
stow_status stow_inventory_find_step(stow_inventory *inventory, int64_t step, int64_t *number);

stow_finding stow_inventory_finding(const stow_inventory *inventory, const char *name,
                                    const stow_file_id *file);
void stow_inventory_find(stow_inventory *inventory, const char *name, const stow_file_id *file,
                         stow_verdict verdict);

#endif
