/* A name as this run sees it: what the generation has, what the program has bound to it, and what
 * it has changed since. */
#ifndef STOW_SHELF_RUN_ENTRY_H
#define STOW_SHELF_RUN_ENTRY_H

#include "array/refit.h"
#include "shelf/io/source.h"

/* What the next commit does with it. */
typedef enum stow_entry_state {
    STOW_CARRIED,    /* copies or links what is stored */
    STOW_PUT,        /* asks its source */
    STOW_DECLARED,   /* writes its array, but not in place of stored data that was never restored */
    STOW_REDECLARED, /* writes its array, which stands for a current one that was destroyed */
    STOW_CURRENT     /* writes its array, which was restored or committed */
} stow_entry_state;

typedef struct stow_binding {
    stow_array *array; /* for a value or a buffer, a hidden one */
    void *value;       /* the caller's variable or per-rank state */
    int64_t value_bytes;
    stow_rank_policy rank_policy;
    void *const *pointer; /* to the caller's buffer, which the array wraps */
    void *fixed_buffer;   /* what `pointer` points to if the caller has no variable */
    bool is_optional, is_steady, is_restored;
    bool
        is_as_stored; /* it was made from the stored spec, in the order that the caller asked for */
    int rows_of;      /* the rank whose rows this one was restored with */
    bool is_derived;  /* and was cut as a derived splay had cut it */
} stow_binding;

typedef struct stow_entry {
    const char *name;
    stow_entry_state state;
    stow_dataset *stored;  /* the current catalog's, or NULL */
    bool was_followed;     /* by rows that were restored before it was declared */
    bool is_this_runs;     /* what is stored was committed by this run */
    stow_binding binding;  /* from STOW_DECLARED on */
    stow_description *put; /* this and the next: for STOW_PUT. Only rank 0 has the source. */
    stow_source *source;
    stow_attributes edits, edited; /* and the attributes with those, if there are any */
} stow_entry;

/* Its array has been destroyed, so that no commit can store it. */
static inline bool stow_entry_is_lost(const stow_entry *entry) {
    return entry->binding.array && entry->binding.array->is_destroyed;
}

static inline bool stow_entry_is_ragged(const stow_entry *entry) {
    return entry->binding.array && stow_spec_is_ragged(&entry->binding.array->spec);
}

/* Of what is put or stored; NULL if there is neither, or it has not been read. */
static inline stow_description *stow_entry_description(const stow_entry *entry) {
    return entry->put ? entry->put : entry->stored ? entry->stored->description : NULL;
}

static inline stow_old_spec stow_old_spec_of(const stow_description *description) {
    stow_old_spec old = {.spec = &description->spec};
    old.table = stow_find_numbers(&description->attributes, STOW_LAYOUT_KEY, &old.size);
    return old;
}

/* What the next commit would record. */
const stow_spec *stow_entry_spec(const stow_entry *entry);
const stow_attributes *stow_entry_attributes(const stow_entry *entry);

stow_status stow_entry_edit(stow_entry *entry, const stow_attr *attr);

/* After what is stored has changed. */
stow_status stow_entry_reapply_edits(stow_entry *entry);

/* Forgets its source and its edits. */
void stow_entry_drop_changes(stow_entry *entry);

/* Points a buffer's array at wherever the caller's variable points now, and refuses an array that
 * cannot be used. */
stow_status stow_entry_prepare(const stow_entry *entry);

#endif
