/* The arithmetic of parity, as in RAID 5. Hosts form sets, and the ranks at the same position on a
 * set's hosts form a group. Each of a group's n members cuts its piece into n - 1 segments, one for
 * each of the others, and keeps the XOR of those that it is given. */
#ifndef STOW_LOCAL_STRIPE_H
#define STOW_LOCAL_STRIPE_H

#include "core/geometry/box.h"

enum { STOW_SET_HOSTS = 8, STOW_NO_PIECE = -1 };

/* The set of a host is those from `first` to before `end`. Sets are as even as can be, so a host is
 * alone only if there is no other. */
typedef struct stow_host_span {
    int first, end;
} stow_host_span;

static inline stow_host_span stow_set_of(int host, int hosts) {
    const int sets = (int)stow_divide_up(hosts, STOW_SET_HOSTS);
    const int set = stow_even_part(hosts, sets, host);
    return (stow_host_span){(int)stow_even_cut(hosts, sets, set),
                            (int)stow_even_cut(hosts, sets, set + 1)};
}

typedef struct stow_stripe {
    int64_t members;
    /* Of the pieces. A host with fewer ranks than the others takes part without one. */
    int64_t ranks[STOW_SET_HOSTS], bytes[STOW_SET_HOSTS];
} stow_stripe;

typedef struct stow_stripe_segment {
    int64_t offset, bytes;
} stow_stripe_segment;

/* What `giver` gives `keeper`. */
static inline stow_stripe_segment stow_stripe_give(const stow_stripe *s, int64_t giver,
                                                   int64_t keeper) {
    int64_t longest = 0;
    for (int i = 0; i < s->members; i++) longest = stow_max64(longest, s->bytes[i]);
    const int64_t full = stow_round_up(stow_divide_up(longest, s->members - 1), 64);
    const int64_t offset = (keeper - giver - 1 + s->members) % s->members * full;
    if (giver == keeper || offset >= s->bytes[giver]) return (stow_stripe_segment){0, 0};
    return (stow_stripe_segment){offset, stow_min64(full, s->bytes[giver] - offset)};
}

static inline int64_t stow_parity_bytes(const stow_stripe *s, int64_t keeper) {
    int64_t bytes = 0;
    for (int giver = 0; giver < s->members; giver++)
        bytes = stow_max64(bytes, stow_stripe_give(s, giver, keeper).bytes);
    return bytes;
}

#endif
