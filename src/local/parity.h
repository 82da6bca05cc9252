/* The files that make up for the pieces of a lost host. */
#ifndef STOW_LOCAL_PARITY_H
#define STOW_LOCAL_PARITY_H

#include "local/recycled.h"
#include "local/stripe.h"
#include "team/team.h"

/* Segments travel, and parity is hashed, in slices that stay in the cache. */
#define STOW_SLICE_BYTES (512 * STOW_KIB)

typedef struct stow_parity_head {
    _Alignas(64) uint64_t magic;
    uint64_t commit;
    stow_stripe stripe;
    int64_t keeper;
    uint64_t data_hash, hash;
} stow_parity_head;

/* The ranks of the hosts in this rank's set. */
typedef struct stow_host_set {
    int count, mine;
    stow_ints ranks[STOW_SET_HOSTS];
    int hosts; /* of the whole team */
} stow_host_set;

/* Collective. Free it whatever the status. */
stow_status stow_host_set_find(const stow_team *team, stow_host_set *set);
void stow_host_set_free(stow_host_set *set);

/* One member's share in making a group's parity. */
typedef struct stow_encoding {
    const stow_team *team;
    int tag;
    const stow_host_set *set;
    int group;
    uint64_t commit;
    const stow_recycled *piece;
    int64_t piece_bytes;
    char *slices; /* three */
} stow_encoding;

/* Among the group. It sends all that the others wait for, even after a failure of its own. */
stow_status stow_parity_make(const stow_encoding *encoding, stow_recycled *file, const char *path);

/* STOW_ERR_NOT_FOUND: it is missing, or another commit's. */
stow_status stow_parity_check(const char *path, uint64_t commit, bool with_data,
                              stow_parity_head *head);

/* Of a range of `bytes`, the length of the slice that begins `at`. */
static inline int64_t stow_slice_bytes(int64_t bytes, int64_t at) {
    return stow_max64(stow_min64(STOW_SLICE_BYTES, bytes - at), 0);
}

void stow_xor(char *restrict to, const char *restrict from, int64_t bytes);

/* Sends and receives at once. Either may have no bytes, and then has no partner. */
typedef struct stow_parcel {
    int rank;
    void *data;
    int64_t bytes;
} stow_parcel;

stow_status stow_trade(const stow_team *team, int tag, stow_parcel out, stow_parcel in);

#endif
