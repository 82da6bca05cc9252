/* The shelf: named arrays and values in a directory of HDF5 files, one per commit (a generation).
 * They come back on any number of ranks with the same bits.
 *
 * A name is UTF-8 text of up to STOW_MAX_NAME bytes without control characters. A `/` in it makes
 * HDF5 groups, so "a" and "a/b" cannot both exist. A leading `/` is ignored, and no part may be
 * empty or start with a dot. */
#ifndef STOWAGE_SHELF_H
#define STOWAGE_SHELF_H

#include <stowage/array.h>

#define STOW_MAX_NAME 255         /* bytes in a name, or in the key of an attribute */
#define STOW_MAX_ATTR_BYTES 32768 /* bytes in the value of an attribute */
#define STOW_MAX_ATTRS 1024       /* attributes of one name */
#define STOW_KEEP_ALL (-1)

typedef struct stow_shelf stow_shelf;

typedef struct stow_shelf_options {
    int64_t keep;    /* how many generations a commit leaves, or STOW_KEEP_ALL; default 2 */
    bool must_exist; /* fail rather than create the directory */
    /* Start afresh: nothing is loaded, and declaring a name first removes what earlier runs stored
     * under it, whatever its dtype and shape. Also opens a shelf with no whole generation. */
    bool afresh;
    int64_t reserved[14];
} stow_shelf_options;

/* Collective. Opens the directory `path`, creating it (but not its parents) if needed, and reads
 * the list of what the newest generation holds. `options` may be NULL. The caller closes it.
 *
 * STOW_ERR_DAMAGED: it has generations, but none with whole metadata.
 * STOW_ERR_UNSUPPORTED: a newer Stowage wrote it. */
STOW_CHECKED stow_status stow_shelf_open(stow_team *team, const char *path,
                                         const stow_shelf_options *options, stow_shelf **out);

/* Collective. Does not commit. Declared arrays live on. */
STOW_API void stow_shelf_close(stow_shelf *shelf);

/* ---- Declaring. All collective. ----
 *
 * A declared name is loaded by the next restore and written by every commit. Its dtype and shape
 * must be those stored, if any; a column-major (a, b) is the same as a row-major (b, a). Destroying
 * a declared array leaves its last committed contents on the shelf.
 *
 * A ragged array is stored with each rank's number of rows, and need not match the stored total. A
 * restore resizes it: to the same split on as many ranks as committed it, and otherwise evenly. */

/* Creates an array and declares it. The caller destroys it.
 *
 * With a NULL `spec` the array is as stored: dtype, shape, order, ghosts, boundaries, grain, and,
 * where they still fit, strides and splay; cuts, custom and derived splays become the default grid,
 * and a list of parts the default placement.
 *
 * A spec with no dtype does the same, and then changes what it sets: the ghosts of any axis, the
 * corners, the alignment, the memory, the grain, or the splay together with the grain. */
STOW_CHECKED stow_status stow_shelf_array(stow_shelf *shelf, const char *name,
                                          const stow_spec *spec, stow_array **out);

/* Declares an existing array of the shelf's team, under one name only. */
STOW_CHECKED stow_status stow_shelf_add(stow_shelf *shelf, const char *name, stow_array *array);

/* A rank's packed block of an array that the caller allocates. */
typedef struct stow_buffer {
    /* The address of the variable that points to the block, ghosts included: (void **)&u. Each
     * commit and restore reads it anew, so the caller may swap its buffers. A C array is no such
     * variable: use `data` for one. */
    void *const *pointer;
    stow_dtype dtype;
    int ndim;
    stow_box box;              /* the global cells inside the ghosts */
    int ghosts[STOW_MAX_DIMS]; /* on each side of each axis */
    stow_order order;
    int64_t itemsize; /* needed for STOW_OPAQUE only */
    void *data;       /* instead of `pointer`, for a block that never moves, such as a C array */
    int64_t reserved[8];
} stow_buffer;

/* The short way to checkpoint an existing code: wraps the ranks' buffers, as wrap.h describes, in
 * an array that belongs to the shelf. It borrows the variable as it does a value. */
STOW_CHECKED stow_status stow_shelf_buffer(stow_shelf *shelf, const char *name,
                                           const stow_buffer *buffer);

/* Declares a scalar variable, which the shelf borrows until it is closed or the name is removed.
 * At a commit it must have the same bits on every rank. */
STOW_CHECKED stow_status stow_shelf_value(stow_shelf *shelf, const char *name, stow_dtype dtype,
                                          void *value);

typedef enum stow_rank_policy {
    /* Restoring on another number of ranks fails with STOW_ERR_MISMATCH. */
    STOW_SAME_RANKS = 0,
    /* Then each rank gets the state of the old rank with its number. Ranks beyond those keep what
     * they have, and the states of old ranks beyond the new ones are lost at the next commit. */
    STOW_ANY_RANKS = 1
} stow_rank_policy;

/* Declares `bytes` of state that each rank has for itself, such as a random generator's. The size
 * may differ between ranks, but a rank's must be the size that it stored. The shelf borrows the
 * state as it does a value, and stores it as a ragged array of uint8. */
STOW_CHECKED stow_status stow_shelf_rank_state(stow_shelf *shelf, const char *name, void *state,
                                               int64_t bytes, stow_rank_policy policy);

/* Lets a restore go on without this declared name, leaving its contents as they are. */
STOW_CHECKED stow_status stow_shelf_optional(stow_shelf *shelf, const char *name);

/* ---- Restoring and committing. All collective. ---- */

/* Loads and verifies everything declared and not yet loaded or committed, all from one generation.
 * If that one is damaged it warns on stderr and takes the one before, unless something was already
 * restored or committed. `resumed`, if not NULL, is set to false when the shelf is empty or opened
 * afresh.
 *
 * STOW_ERR_NOT_FOUND: the shelf is not empty, but lacks a name that is not optional.
 * STOW_ERR_STATE: nothing was declared since a commit. To roll back, open the shelf again.
 * STOW_ERR_DAMAGED: no generation is whole. After this and STOW_ERR_IO the declared arrays hold
 * unspecified contents; values and per-rank states are unchanged. Ghosts are never restored. */
STOW_CHECKED stow_status stow_shelf_restore(stow_shelf *shelf, bool *resumed);

/* Create or reattach: stow_shelf_array(), then a restore of that array alone if the shelf has it.
 * `found`, if not NULL, says whether it had. A missing name is STOW_ERR_NOT_FOUND while the
 * shelf is behind a damaged generation, which may have held it. */
STOW_CHECKED stow_status stow_shelf_attach(stow_shelf *shelf, const char *name,
                                           const stow_spec *spec, stow_array **out, bool *found);

/* Writes a new generation, atomically; it is durable on return. It holds everything declared, and
 * everything else that the shelf held. After a failure the shelf is as it was, and a later commit
 * may succeed.
 *
 * STOW_ERR_STATE: a declared name is stored but was never restored, so its data would be lost.
 * STOW_ERR_DAMAGED: a stored name that this run has not declared fails its checksums.
 * STOW_ERR_CONFLICT: another program has committed since this one opened the shelf. */
STOW_CHECKED stow_status stow_shelf_commit(stow_shelf *shelf);

/* Leaves `name` out of later generations, and undeclares it. */
STOW_CHECKED stow_status stow_shelf_remove(stow_shelf *shelf, const char *name);

/* ---- Looking, without loading. All local. ----
 *
 * These show what the next commit would hold. Pointers that they give belong to the shelf, and
 * last until the next collective call on it or on one of its arrays. */

typedef struct stow_shelf_info {
    stow_spec spec;   /* as declared, or else as stow_shelf_array() would make it from NULL */
    const char *kind; /* the kind tag, or "" */
    int64_t attr_count;
    /* Of a stored ragged array or per-rank state: the rows of each rank that committed it.
     * Otherwise 0 and NULL. */
    int64_t stored_ranks;
    const int64_t *stored_rows;
    bool stored;   /* the current generation has it */
    bool declared; /* this run has an array or a variable under the name */
    bool restored; /* and has loaded it */
    int64_t reserved[8];
} stow_shelf_info;

/* The generation that was last opened, restored or committed; 0 if there is none. */
STOW_API int64_t stow_shelf_generation(const stow_shelf *shelf);

/* The names, sorted bytewise. stow_shelf_name() gives NULL when `position` is out of range. */
STOW_API int64_t stow_shelf_count(const stow_shelf *shelf);
STOW_API const char *stow_shelf_name(const stow_shelf *shelf, int64_t position);
STOW_API bool stow_shelf_has(const stow_shelf *shelf, const char *name);

STOW_CHECKED stow_status stow_shelf_describe(const stow_shelf *shelf, const char *name,
                                             stow_shelf_info *info);

/* ---- Attributes. Setting is collective and takes effect on disk at the next commit; getting is
 * local. They are HDF5 attributes of the dataset. Keys that start with "stowage_" are reserved. */

typedef struct stow_attr {
    const char *key;
    stow_dtype dtype;
    int64_t count;    /* elements; for STOW_TEXT, bytes before the terminating NUL */
    const void *data; /* aligned for the dtype */
} stow_attr;

/* `count` numbers (at least one) of any dtype but STOW_OPAQUE. Replaces an attribute of that key.
 */
STOW_CHECKED stow_status stow_shelf_set_attr(stow_shelf *shelf, const char *name, const char *key,
                                             stow_dtype dtype, int64_t count, const void *data);
STOW_CHECKED stow_status stow_shelf_set_text(stow_shelf *shelf, const char *name, const char *key,
                                             const char *text);
STOW_CHECKED stow_status stow_shelf_remove_attr(stow_shelf *shelf, const char *name,
                                                const char *key);

/* The kind tag: free text that tells a reader what the array stands for, such as "torch.Tensor". */
STOW_CHECKED stow_status stow_shelf_set_kind(stow_shelf *shelf, const char *name, const char *kind);

/* By key, or by position in bytewise order of the keys. */
STOW_CHECKED stow_status stow_shelf_attr(const stow_shelf *shelf, const char *name, const char *key,
                                         stow_attr *attr);
STOW_CHECKED stow_status stow_shelf_attr_at(const stow_shelf *shelf, const char *name,
                                            int64_t position, stow_attr *attr);

#endif
