/* Named segments of shared memory, for the processes of one user on one node. Named arrays, packs,
 * channels and live views are all segments, and share their names, lifetimes and options.
 *
 * Everything in these headers is local and works without MPI. Calls on different handles are
 * thread-safe. A forked child keeps its parent's views, but is not a user of their segments: it
 * attaches for itself.
 *
 * A name is UTF-8 text of up to STOW_MAX_SHM_NAME bytes, with no control character, no `/` and no
 * leading dot. A leading `/` is ignored. A call that creates generates a name when given NULL. */
#ifndef STOWAGE_SHM_H
#define STOWAGE_SHM_H

#include <stowage/form.h>

#define STOW_MAX_SHM_NAME 128
#define STOW_MAX_SHM_SPACE 64 /* bytes in a namespace */

/* As a timeout. Timeouts are in seconds, and one of 0 or less does not wait. A signal does not end
 * a wait. */
#define STOW_FOREVER 1e30

typedef enum stow_lifetime {
    STOW_WHILE_USED = 0,   /* it goes when its last user closes it or exits */
    STOW_UNTIL_TAKEN = 1,  /* it is handed over: it waits for one attach, and then goes as above */
    STOW_UNTIL_REMOVED = 2 /* it is kept */
} stow_lifetime;

typedef struct stow_shm_options {
    const char *directory; /* default: $STOW_SHM_DIR, or else /dev/shm */
    /* Keeps one job's names from another's. Text without `/` or `:`. Default: $STOW_SHM_NAMESPACE,
     * or else "". */
    const char *space;
    stow_lifetime lifetime; /* when creating; it counts from when the segment is ready */
    double timeout;         /* when attaching: how long to wait for the segment to be live */
    bool read_only;         /* this handle's views cannot be written */
    bool salvage;           /* attach although the creator has died, if it had made it ready */
    int64_t reserved[12];
} stow_shm_options;

/* Every call that creates a segment reserves its memory, reclaims what killed processes left
 * (unless another namespace can still salvage it), and may give:
 *   STOW_ERR_CONFLICT    the name is in use, kept, or waiting to be taken
 *   STOW_ERR_MEMORY      there is no room
 *
 * Every call that attaches may give these; the first three once the timeout has passed, or as
 * soon as a segment that it saw starting has died or gone:
 *   STOW_ERR_NOT_FOUND   the segment is absent
 *   STOW_ERR_NOT_READY   its creator is still at work on it
 *   STOW_ERR_PEER_DIED   its creator died without closing it, and it is not kept or handed over
 *   STOW_ERR_MISMATCH    it is of another kind
 *
 * Both may give STOW_ERR_DENIED for a file that is another user's or open to others,
 * STOW_ERR_DAMAGED, and STOW_ERR_UNSUPPORTED for one made by a newer Stowage. `options` may always
 * be NULL, and the caller closes the result. */

/* ---- Plain bytes ---- */

typedef struct stow_segment stow_segment;

/* The bytes are zero and start on a 4 KiB boundary. Fill them in, and then make it ready. */
STOW_CHECKED stow_status stow_segment_create(const char *name, int64_t bytes,
                                             const stow_shm_options *options, stow_segment **out);

/* Lets others attach. They see all that was written before. */
STOW_CHECKED stow_status stow_segment_ready(stow_segment *segment);

STOW_CHECKED stow_status stow_segment_attach(const char *name, const stow_shm_options *options,
                                             stow_segment **out);

STOW_API void stow_segment_close(stow_segment *segment);

/* Thread-safe. The pointers last until it is closed. */
STOW_API const char *stow_segment_name(const stow_segment *segment);
STOW_API void *stow_segment_data(const stow_segment *segment);
STOW_API int64_t stow_segment_bytes(const stow_segment *segment);

/* ---- Views that outlive their handle ---- */

typedef struct stow_lease stow_lease;

/* Thread-safe. Keeps the memory of the open segment that `address` lies in mapped, so that its
 * views can still be touched after it is closed: for languages that collect garbage. A lease is no
 * user, so the name goes, and a peer hears of the closing, as usual. The caller destroys it. */
STOW_CHECKED stow_status stow_lease_create(const void *address, stow_lease **out);
STOW_API void stow_lease_destroy(stow_lease *lease);

/* ---- Looking after segments of any kind, without attaching ---- */

typedef enum stow_shm_kind {
    STOW_SHM_UNKNOWN = 0,
    STOW_SHM_BYTES = 1,
    STOW_SHM_ARRAY = 2,
    STOW_SHM_PACK = 3,
    STOW_SHM_CHANNEL = 4,
    STOW_SHM_LIVE_VIEW = 5,
    STOW_SHM_SNAPSHOT = 6 /* a viewer's copy */
} stow_shm_kind;

typedef enum stow_shm_state {
    STOW_SHM_ABSENT = 0,
    STOW_SHM_STARTING = 1,
    STOW_SHM_LIVE = 2,
    STOW_SHM_OWNER_DEAD = 3,
    STOW_SHM_ABANDONED = 4, /* its last user was killed; an attach finds it absent */
    STOW_SHM_UNREADABLE = 5 /* damaged, too new, or not private to this user */
} stow_shm_state;

typedef struct stow_shm_info {
    char name[256], space[STOW_MAX_SHM_SPACE + 8];
    stow_shm_state state;
    stow_shm_kind kind;
    stow_lifetime lifetime;
    bool is_in_use;
    int64_t bytes;   /* of its file */
    int64_t creator; /* a process id, in the creator's PID namespace */
    int64_t made;    /* in seconds since 1970 */
    stow_form form;  /* of an array, a channel's largest message or a live view; else no dtype */
    int64_t reserved[16];
} stow_shm_info;

/* An absent or unreadable segment is a state, not a failure. */
STOW_CHECKED stow_status stow_shm_describe(const char *name, const stow_shm_options *options,
                                           stow_shm_info *info);

typedef void stow_shm_visitor(void *context, const stow_shm_info *info);

/* Visits this user's segments, by namespace and name: of every namespace, unless the options or
 * the environment name one. A pack that waits in a channel has a name that starts with a dot. */
STOW_CHECKED stow_status stow_shm_list(const stow_shm_options *options, stow_shm_visitor *visit,
                                       void *context);

/* Removes those of them that nobody uses and that are dead, abandoned or damaged. With `everything`
 * it removes all that nobody uses. `visit`, if not NULL, hears of each that went. */
STOW_CHECKED stow_status stow_shm_clean(bool everything, const stow_shm_options *options,
                                        stow_shm_visitor *visit, void *context);

/* Keeps a live segment, hands it over, or ends either. */
STOW_CHECKED stow_status stow_shm_set_lifetime(const char *name, stow_lifetime lifetime,
                                               const stow_shm_options *options);

/* Has a live segment wait for one more attach than it does already, so that its name can be sent to
 * any number of processes and its handle closed at once. One that is kept stays so. */
STOW_CHECKED stow_status stow_shm_hand_over(const char *name, const stow_shm_options *options);

/* Removes a segment in any state: at once, or if it is in use, when its last user leaves. Until
 * then it keeps its name, and can be attached to. */
STOW_CHECKED stow_status stow_shm_remove(const char *name, const stow_shm_options *options);

#endif
