/* A segment's file: a header, a table that describes the contents, and on a 4 KiB boundary the
 * data. The header appears in one write, so the file is either empty or has all of it. */
#ifndef STOW_SHM_SEGMENT_HEADER_H
#define STOW_SHM_SEGMENT_HEADER_H

#include "core/geometry/box.h"
#include "shm/segment/place.h"

#include <stdatomic.h>

#define STOW_SHM_MAGIC "STOWSHM"
#define STOW_SHM_VERSION 1
#define STOW_MOST_TABLE_BYTES STOW_GIB

/* The part that never changes. Every version starts with the magic, the version and their check. */
typedef struct stow_label {
    char magic[8];
    uint32_t version, version_inverted;
    int64_t kind;
    int64_t table_bytes, data_bytes;
    uint64_t table_checksum;
    uint64_t identity;
    uint64_t name_hash; /* of the name that it was created under */
    int64_t creator, made;
    uint64_t checksum; /* of all above */
} stow_label;

typedef struct stow_header {
    stow_label label;
    _Atomic uint32_t is_ready;
    _Atomic uint32_t is_disowned; /* the creator has left, or has handed it over */
    _Atomic uint64_t tenure;      /* 0, or stow_tenure() of the one name that outlives its users */
    uint64_t unused[3];
} stow_header;

uint64_t stow_label_checksum(const stow_label *label);

static inline int64_t stow_data_offset(const stow_label *label) {
    return stow_round_up((int64_t)sizeof(stow_header) + label->table_bytes, 4 * STOW_KIB);
}

static inline int64_t stow_segment_file_bytes(const stow_label *label) {
    return stow_data_offset(label) + label->data_bytes;
}

/* The top of a tenure counts the attaches that are awaited beyond the first. */
#define STOW_ONE_MORE_TAKER (UINT64_C(1) << 44)

static inline uint64_t stow_tenure(const stow_place *place, stow_lifetime lifetime) {
    if (lifetime == STOW_WHILE_USED) return 0;
    return (stow_place_hash(place) << 2 | lifetime) % STOW_ONE_MORE_TAKER;
}

static inline bool stow_tenure_is(uint64_t tenure, const stow_place *place,
                                  stow_lifetime lifetime) {
    return tenure % STOW_ONE_MORE_TAKER == stow_tenure(place, lifetime);
}

/* What can be told without attaching. */
typedef struct stow_segment_state {
    stow_label label; /* zero if the file is empty or unreadable */
    stow_shm_state state;
    stow_lifetime lifetime;
    bool is_ready, in_use;
    int64_t file_bytes;
} stow_segment_state;

static inline bool stow_has_header(const stow_segment_state *seen) {
    return seen->label.version != 0;
}

/* For reading and writing. Refuses a file that is not private to this user. */
stow_status stow_segment_open_file(const stow_place *place, int *descriptor);

/* After a failure the state is STOW_SHM_UNREADABLE. It takes no lock, and ignores its own. */
stow_status stow_segment_read_state(int descriptor, const stow_place *place,
                                    stow_segment_state *seen);

/* A private copy, verified, which the caller frees whatever the status. */
stow_status stow_segment_read_table(int descriptor, const stow_label *label, char **table);

#endif
