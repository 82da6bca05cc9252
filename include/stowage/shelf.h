/* The shelf: named arrays and values in a directory of HDF5 files, one per commit (a generation).
 * They come back on any number of ranks with the same bits.
 *
 * A name is UTF-8 text of up to STOW_MAX_NAME bytes without control characters. A `/` in it makes
 * HDF5 groups, so "a" and "a/b" cannot both exist. A leading `/` is ignored, and no part may be
 * empty or start with a dot. */
#ifndef STOWAGE_SHELF_H
#define STOWAGE_SHELF_H

#include <stowage/array.h>
#include <stowage/device_memory.h>
#include <stowage/form.h>

#define STOW_MAX_NAME 255         /* bytes in a name, or in the key of an attribute */
#define STOW_MAX_ATTR_BYTES 32768 /* bytes in the value of an attribute */
#define STOW_MAX_ATTRS 1024       /* attributes of one name */
#define STOW_MAX_WRITERS 1024
#define STOW_KEEP_ALL (-1)

typedef struct stow_shelf stow_shelf;

/* Hears, on the thread that made the call, of the bytes that this rank reads or writes. */
typedef struct stow_progress {
    void (*advance)(void *context, int64_t bytes);
    void *context;
} stow_progress;

typedef struct stow_shelf_options {
    /* How many generations a commit leaves, or STOW_KEEP_ALL. Default: as the generation that is
     * opened did, and 2 on a new shelf. */
    int64_t keep;
    int64_t generation; /* open this one, and never fall back; default: the newest that is intact */
    bool read_only;  /* refuse commits; then any number of programs can open it, beside a writer */
    bool must_exist; /* fail rather than create the directory */
    /* Start afresh: nothing is loaded, and declaring a name first removes what earlier runs stored
     * under it, whatever its dtype and shape. Also opens a shelf with no intact generation. */
    bool afresh;
    /* Read only what is loaded or copied, and map without verifying. By default a writer also
     * verifies what it builds on or links, and reads a generation back before older ones go. */
    bool trusting;
    /* Do that reading in full at every commit, and wait for it. By default that is so only for
     * little data. A reader on one rank then also reads all the metadata when it opens. */
    bool thorough;
    int64_t max_snapshot_bytes; /* on any node, for asynchronous commits; default: what fits */
    stow_progress progress;     /* optional; may differ between ranks */
    /* At most so many ranks open the files, to write or to read. Default: 128, and 8 of a node. */
    int writers, writers_per_node;
    /* A parallel file system's stripe or block: a multiple of 64 KiB, up to 4 GiB. An array that
     * is no smaller starts on a stripe, and no two writers share one of its stripes. */
    int64_t stripe_bytes;
    const int64_t *step; /* in place of `generation`: the newest of this run that has that step */
    /* An array that is declared in the other order than it was stored has its axes reversed. This
     * allows that even where the shape is the same both ways, and so cannot show that it is meant.
     */
    bool reversed_axes;
    /* For a tool that must not disturb a job: also refuse a shelf whose writer may be alive where
     * no lock shows it. */
    bool only_if_idle;
    /* For local commits: a directory that each host has for itself, in memory or on a disk. It is
     * created, but not its parents. It may differ between hosts. A writer resumes from a local
     * commit even without it, if all hosts had the directory of rank 0. */
    const char *local;
    int64_t reserved[9];
} stow_shelf_options;

/* Collective. Opens the directory `path`, creating it (but not its parents) if needed, and reads
 * the list of what the newest generation holds. `options` may be NULL. The caller closes it. An
 * exported file opens too, if `read_only`.
 *
 * STOW_ERR_CONFLICT: it is open for writing elsewhere, and this call is not `read_only`; or it has
 *     generations of two different shelves.
 * STOW_ERR_DAMAGED: no generation of the last run has intact metadata, or the newest is missing.
 * STOW_ERR_NOT_FOUND: it does not exist and may not be created, or lacks the generation asked for.
 * STOW_ERR_UNSUPPORTED: a newer Stowage wrote it. */
STOW_CHECKED stow_status stow_shelf_open(stow_team *team, const char *path,
                                         const stow_shelf_options *options, stow_shelf **out);

/* Collective. Does not commit. Declared arrays live on. It waits for an asynchronous commit and for
 * the pruning. It fails if that commit did, or as stow_shelf_check_committed() does, and says so on
 * stderr too. The shelf is closed either way. */
STOW_CHECKED stow_status stow_shelf_close(stow_shelf *shelf);

/* Collective. The same, but it means to drop what was not committed. */
STOW_API stow_status stow_shelf_discard(stow_shelf *shelf);

/* Local. Gives STOW_ERR_STATE, with the names, if something was set, imported or removed, or had an
 * attribute changed, and no commit has taken that up. The cells of declared arrays do not count. */
STOW_CHECKED stow_status stow_shelf_check_committed(const stow_shelf *shelf);

/* ---- Declaring. All collective. ----
 *
 * A declared name is loaded by the next restore and written by every commit. Its dtype and shape
 * must be those stored, if any; a column-major (a, b) is the same as a row-major (b, a), and needs
 * the option `reversed_axes` if a equals b. Once a declared array is destroyed, commits fail until
 * another is declared in its place, or the name is released or removed.
 *
 * A ragged array is stored with each rank's number of rows, and need not match the stored total. A
 * restore resizes it: on as many ranks as committed it, each rank gets the rows of the rank that
 * had its block of the largest array, and otherwise the split is even. */

/* Creates an array and declares it. The caller destroys it.
 *
 * With a NULL `spec` the array is as stored: dtype, shape, order, ghosts, boundaries, grain, and,
 * where they still fit, strides and splay. On another number of ranks cuts and custom splays become
 * the default grid, and a derived splay, which would no longer line up, is refused there and on
 * other hosts.
 *
 * A spec with no dtype does the same, and then changes what it sets: the ghosts of any axis, the
 * corners, the alignment, the memory, global access, the grain, or the splay with the grain. If it
 * is column-major, a row-major array comes back with its axes reversed, before the changes.
 * Zero sets nothing: to take ghosts, corners or node grain away, start from stow_shelf_describe().
 */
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
    stow_device_memory device; /* if the block is on one */
    int64_t reserved[5];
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
STOW_CHECKED stow_status stow_shelf_set_optional(stow_shelf *shelf, const char *name);

/* Says that a declared array rarely changes, like a mesh or a table. A commit then compares its
 * checksums with those stored, and links the stored copy unless it or its attributes have changed.
 * Alternate generations link separate copies, so the first two commits write it. */
STOW_CHECKED stow_status stow_shelf_set_steady(stow_shelf *shelf, const char *name);

/* ---- Restoring and committing. All collective. ---- */

/* Loads and verifies everything declared and not yet loaded or committed, all from one generation,
 * and updates its ghosts. If that one is damaged it warns on stderr and takes its parent, unless
 * something was already restored or committed. Unless the shelf is `read_only` or `trusting`,
 * damage to a name that is not declared counts too. `resumed`, if not NULL, is set to false when
 * the shelf is empty or opened afresh.
 *
 * STOW_ERR_NOT_FOUND: the shelf is not empty, but lacks a name that is not optional.
 * STOW_ERR_STATE: nothing was declared since a commit. To roll back, open the shelf again.
 * STOW_ERR_DAMAGED: no generation of this run is intact. After this and STOW_ERR_IO the declared
 * arrays hold unspecified contents; values and per-rank states are unchanged. */
STOW_CHECKED stow_status stow_shelf_restore(stow_shelf *shelf, bool *resumed);

/* Create or reattach: stow_shelf_array(), then a restore of that array alone if the shelf has it.
 * The first also verifies the rest of the generation, as a restore does.
 * `found`, if not NULL, says whether it had. A missing name is STOW_ERR_NOT_FOUND while the
 * shelf is behind a damaged generation, which may have held it, and on a read-only shelf unless
 * `found` is given. */
STOW_CHECKED stow_status stow_shelf_attach(stow_shelf *shelf, const char *name,
                                           const stow_spec *spec, stow_array **out, bool *found);

/* Writes a new generation, atomically; it is durable on return. It holds everything declared, and
 * everything else that the shelf held. After a failure the shelf is as it was, and a later commit
 * may succeed. See commit.h for more ways to commit.
 *
 * STOW_ERR_STATE: a declared name is stored but was never restored, so its data would be lost; a
 *     declared array was destroyed; or the shelf is read-only.
 * STOW_ERR_MISMATCH: a value, or the clones of an array, differ between ranks.
 * STOW_ERR_DAMAGED: a stored name that this run has not declared, and must copy, is damaged.
 * STOW_ERR_CONFLICT: another program has committed since this one opened the shelf. */
STOW_CHECKED stow_status stow_shelf_commit(stow_shelf *shelf);

/* Has the next commit that succeeds write rank 0's view under `name`, which must not be declared,
 * in place of what is stored there; other ranks pass NULL, or the same cells. The shelf borrows the
 * memory until then, or until the name is set again or removed, and writes what it contains during
 * that call. The attributes and the kind tag stay. So do the stored spec and the geometry, if the
 * dtype, the shape and the order do. After a failure the shelf is as it was. */
STOW_CHECKED stow_status stow_shelf_set_view(stow_shelf *shelf, const char *name,
                                             const stow_view *from);

/* Fills `to`, which is packed, with the cells that its `start` and its shape say. */
typedef stow_status stow_cell_reader(void *context, const stow_view *to);

/* As stow_shelf_set_view(), for an array that need not fit in memory: the commit calls rank 0's
 * `read` for one box after another, in the form's order. A commit that is tried again starts over.
 */
STOW_CHECKED stow_status stow_shelf_set_reader(stow_shelf *shelf, const char *name,
                                               const stow_form *form, stow_cell_reader *read,
                                               void *context);

/* Undeclares `name`. Later generations have what was last committed under it, if anything was.
 * STOW_ERR_STATE: that was a local commit. */
STOW_CHECKED stow_status stow_shelf_release(stow_shelf *shelf, const char *name);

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
    bool is_stored;   /* the current generation has it */
    bool is_declared; /* this run has an array or a variable under the name */
    bool is_restored; /* and has loaded it */
    bool is_linked;   /* what is stored lies in a file that the generation links */
    bool has_geometry;
    bool is_local; /* what is stored is a local commit's, which only a restore can read */
    uint64_t
        copy; /* equal in generations that share the very bytes that are stored; 0 if none are */
    int64_t reserved[7];
} stow_shelf_info;

/* The generation that was last opened, restored or committed; 0 if there is none. An asynchronous
 * commit counts once a collective call has seen it finish. */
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

/* Where an array's cells lie in space, for viewers such as ParaView. Both lists go by the array's
 * axes, and their entries for a component axis mean nothing. */
typedef struct stow_geometry {
    double origin[STOW_MAX_DIMS];  /* of the sample with index 0 */
    double spacing[STOW_MAX_DIMS]; /* between samples; 0 stands for 1 */
    bool has_components;           /* one axis counts the components of a vector, not cells */
    int component_axis;
    int64_t reserved[7];
} stow_geometry;

STOW_CHECKED stow_status stow_shelf_set_geometry(stow_shelf *shelf, const char *name,
                                                 const stow_geometry *geometry);

/* Where none was set, it gives origin 0, spacing 1 and no components. */
STOW_CHECKED stow_status stow_shelf_geometry(const stow_shelf *shelf, const char *name,
                                             stow_geometry *geometry);

/* By key, or by position in bytewise order of the keys. */
STOW_CHECKED stow_status stow_shelf_attr(const stow_shelf *shelf, const char *name, const char *key,
                                         stow_attr *attr);
STOW_CHECKED stow_status stow_shelf_attr_at(const stow_shelf *shelf, const char *name,
                                            int64_t position, stow_attr *attr);

#endif
