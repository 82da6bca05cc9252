#include "local/parity.h"

#include "core/base/hash.h"
#include "team/agree.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#define MAGIC 0x3179747261705453 /* "STparty1" */

void stow_host_set_free(stow_host_set *set) {
    for (int i = 0; i < STOW_SET_HOSTS; i++) free(set->ranks[i].items);
    *set = (stow_host_set){0};
}

/* `hosts` comes with each rank's host's first rank, which turns into the host's number. */
static stow_status pick_set(const stow_team *team, int *hosts, stow_host_set *set) {
    for (int rank = 0; rank < team->size; rank++)
        hosts[rank] = hosts[rank] == rank ? set->hosts++ : hosts[hosts[rank]];
    const stow_host_span span = stow_set_of(hosts[team->rank], set->hosts);
    set->count = span.end - span.first;
    set->mine = hosts[team->rank] - span.first;
    for (int rank = 0; rank < team->size; rank++)
        if (hosts[rank] >= span.first && hosts[rank] < span.end)
            STOW_TRY(STOW_APPEND(&set->ranks[hosts[rank] - span.first], rank));
    return STOW_OK;
}

stow_status stow_host_set_find(const stow_team *team, stow_host_set *set) {
    int *hosts = calloc((size_t)team->size, sizeof *hosts);
    stow_status status = stow_agree(team, hosts ? STOW_OK : STOW_NO_MEMORY());
    if (status == STOW_OK) {
        hosts[team->rank] = team->host_ranks[0];
        status = stow_team_gather(team, hosts, sizeof *hosts);
    }
    if (status == STOW_OK) status = stow_agree(team, pick_set(team, hosts, set));
    free(hosts);
    return status;
}

void stow_xor(char *restrict to, const char *restrict from, int64_t bytes) {
    for (int64_t i = 0; i < bytes; i++) to[i] = (char)(to[i] ^ from[i]);
}

stow_status stow_trade(const stow_team *team, int tag, stow_parcel out, stow_parcel in) {
    MPI_Request receiving = MPI_REQUEST_NULL, sending = MPI_REQUEST_NULL;
    /* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): stow_team_wait() completes them */
    if (in.bytes > 0)
        STOW_TRY(STOW_MPI(MPI_Irecv, in.data, (int)in.bytes, MPI_BYTE, in.rank, tag, team->comm,
                          &receiving));
    if (out.bytes > 0)
        STOW_TRY(STOW_MPI(MPI_Isend, out.data, (int)out.bytes, MPI_BYTE, out.rank, tag, team->comm,
                          &sending));
    STOW_TRY(stow_team_wait(team, &receiving));
    return stow_team_wait(team, &sending);
    /* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */
}

static int rank_of(const stow_encoding *e, int64_t member) {
    const stow_ints *ranks = &e->set->ranks[member];
    return ranks->items[e->group % ranks->count];
}

static stow_status learn_stripe(const stow_encoding *e, stow_stripe *s) {
    const int n = e->set->count, me = e->set->mine;
    s->members = n;
    for (int i = 0; i < n; i++)
        s->ranks[i] = e->group < e->set->ranks[i].count ? rank_of(e, i) : STOW_NO_PIECE;
    s->bytes[me] = s->ranks[me] == STOW_NO_PIECE ? 0 : e->piece_bytes;
    for (int step = 1; step < n; step++) {
        const int keeper = (me + step) % n, giver = (me + n - step) % n;
        STOW_TRY(stow_trade(e->team, e->tag, (stow_parcel){rank_of(e, keeper), &s->bytes[me], 8},
                            (stow_parcel){rank_of(e, giver), &s->bytes[giver], 8}));
    }
    return STOW_OK;
}

/* Leaves the XOR of what the others give in the first slice. A failure to read goes to `own`. */
static stow_status combine_slice(const stow_encoding *e, const stow_stripe *s, int64_t at,
                                 stow_status *own) {
    const int n = e->set->count, me = e->set->mine;
    char *sum = e->slices, *inbox = sum + STOW_SLICE_BYTES, *outbox = inbox + STOW_SLICE_BYTES;
    for (int step = 1; step < n; step++) {
        const int keeper = (me + step) % n, giver = (me + n - step) % n;
        const stow_stripe_segment given = stow_stripe_give(s, me, keeper);
        const int64_t sent = stow_slice_bytes(given.bytes, at);
        const int64_t got = stow_slice_bytes(stow_stripe_give(s, giver, me).bytes, at);
        const char *data = outbox;
        if (sent > 0 && *own == STOW_OK)
            *own = stow_recycled_get(e->piece, given.offset + at, sent, outbox, &data);
        STOW_TRY(stow_trade(e->team, e->tag, (stow_parcel){rank_of(e, keeper), (char *)data, sent},
                            (stow_parcel){rank_of(e, giver), step == 1 ? sum : inbox, got}));
        if (step == 1)
            memset(sum + got, 0, (size_t)(stow_slice_bytes(stow_parity_bytes(s, me), at) - got));
        else
            stow_xor(sum, inbox, got);
    }
    return STOW_OK;
}

static uint64_t hash_head(const stow_parity_head *head) {
    return stow_hash(head, offsetof(stow_parity_head, hash), 0);
}

stow_status stow_parity_make(const stow_encoding *e, stow_recycled *file, const char *path) {
    stow_parity_head head;
    memset(&head, 0, sizeof head);
    STOW_TRY(learn_stripe(e, &head.stripe));
    const int64_t bytes = stow_parity_bytes(&head.stripe, e->set->mine), start = sizeof head;
    int64_t longest = 0;
    for (int i = 0; i < e->set->count; i++)
        longest = stow_max64(longest, stow_parity_bytes(&head.stripe, i));
    stow_status own = stow_recycled_prepare(file, path, start + bytes, e->team->host_size);
    if (own == STOW_OK) own = stow_recycled_put(file, 0, &head, start, NULL);
    for (int64_t at = 0; at < longest; at += STOW_SLICE_BYTES) {
        STOW_TRY(combine_slice(e, &head.stripe, at, &own));
        if (own == STOW_OK && at < bytes)
            own = stow_recycled_put(file, start + at, e->slices, stow_slice_bytes(bytes, at),
                                    &head.data_hash);
    }
    head.magic = MAGIC;
    head.commit = e->commit;
    head.keeper = e->set->mine;
    head.hash = hash_head(&head);
    return own == STOW_OK ? stow_recycled_put(file, 0, &head, start, NULL) : own;
}

static stow_status hash_data(const stow_file *file, int64_t bytes, uint64_t *chain) {
    char *slice = malloc(STOW_SLICE_BYTES);
    stow_status status = slice ? STOW_OK : STOW_NO_MEMORY();
    for (int64_t at = 0; at < bytes && status == STOW_OK; at += STOW_SLICE_BYTES) {
        const int64_t length = stow_slice_bytes(bytes, at);
        status = stow_file_read(file, slice, length, (int64_t)sizeof(stow_parity_head) + at);
        if (status == STOW_OK) *chain = stow_extend_chain(*chain, slice, length);
    }
    free(slice);
    return status;
}

static stow_status check_file(const stow_file *file, uint64_t commit, bool with_data,
                              stow_parity_head *head) {
    STOW_TRY(stow_file_read(file, head, sizeof *head, 0));
    if (head->commit != commit)
        return STOW_FAIL(STOW_ERR_NOT_FOUND, "%s is of another commit", file->path.text);
    const bool has_head = head->magic == MAGIC && head->hash == hash_head(head);
    uint64_t chain = 0;
    if (has_head && with_data)
        STOW_TRY(hash_data(file, stow_parity_bytes(&head->stripe, head->keeper), &chain));
    if (has_head && (!with_data || chain == head->data_hash)) return STOW_OK;
    return STOW_FAIL(STOW_ERR_DAMAGED, "%s does not match its checksum", file->path.text);
}

stow_status stow_parity_check(const char *path, uint64_t commit, bool with_data,
                              stow_parity_head *head) {
    stow_file file;
    stow_status status = stow_file_open(&file, path, O_RDONLY);
    if (status != STOW_OK) return file.error == ENOENT ? STOW_ERR_NOT_FOUND : status;
    status = check_file(&file, commit, with_data, head);
    stow_file_drop(&file);
    return status;
}
