#include "local/rebuild.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* One of the terms whose XOR is a lost segment. */
typedef struct term {
    int64_t holder;
    stow_stripe_segment range;
} term;

/* For the segment that `keeper` was given: its parity, or what another member gave it. */
static term term_of(const stow_rebuild *r, int64_t keeper, int64_t member) {
    const int64_t wanted = stow_stripe_give(&r->stripe, r->lost, keeper).bytes;
    if (member == keeper)
        return (term){r->parity_holders[keeper], {sizeof(stow_parity_head), wanted}};
    const stow_stripe_segment given = stow_stripe_give(&r->stripe, member, keeper);
    return (term){r->piece_holders[member],
                  {given.offset, member == r->lost ? 0 : stow_min64(given.bytes, wanted)}};
}

static bool has_term_of(const stow_rebuild *r, int holder) {
    for (int keeper = 0; keeper < r->stripe.members; keeper++)
        for (int member = 0; member < r->stripe.members; member++) {
            const term t = term_of(r, keeper, member);
            if (t.range.bytes > 0 && t.holder == holder) return true;
        }
    return false;
}

bool stow_rebuild_is_possible(const stow_rebuild *r) { return !has_term_of(r, STOW_NOBODY); }

bool stow_rebuild_involves(const stow_rebuild *r, int rank) {
    return rank == r->builder || has_term_of(r, rank);
}

typedef struct building {
    const stow_tier *tier;
    const stow_rebuild *plan;
    int tag;
    char *sum, *inbox;
    stow_status own; /* the first failure of this rank's files */
} building;

static stow_status read_term(const building *b, int64_t keeper, int64_t member, int64_t offset,
                             int64_t bytes) {
    const stow_folder_file *parity = &b->plan->parities[keeper];
    const stow_folder *folder = &b->tier->folder;
    const int slot = (int)b->tier->found.slot;
    const stow_path path = member == keeper
                               ? stow_parity_path(folder, slot, parity->rank, parity->group)
                               : stow_piece_path(folder, slot, b->plan->stripe.ranks[member]);
    stow_file file;
    STOW_TRY(stow_file_open(&file, path.text, O_RDONLY));
    return stow_file_close(&file, stow_file_read(&file, b->inbox, bytes, offset));
}

static stow_status build_slice(building *b, int64_t keeper, int64_t at) {
    const stow_team *team = b->tier->team;
    const int builder = b->plan->builder;
    if (team->rank == builder) memset(b->sum, 0, STOW_SLICE_BYTES);
    for (int member = 0; member < b->plan->stripe.members; member++) {
        const term t = term_of(b->plan, keeper, member);
        const int64_t bytes = stow_slice_bytes(t.range.bytes, at);
        const bool holds = team->rank == t.holder, builds = team->rank == builder;
        if (bytes == 0) continue;
        if (holds && b->own == STOW_OK)
            b->own = read_term(b, keeper, member, t.range.offset + at, bytes);
        if (holds != builds)
            STOW_TRY(stow_trade(team, b->tag, (stow_parcel){builder, b->inbox, holds ? bytes : 0},
                                (stow_parcel){(int)t.holder, b->inbox, builds ? bytes : 0}));
        if (builds) stow_xor(b->sum, b->inbox, bytes);
    }
    return STOW_OK;
}

static stow_status build(building *b, const stow_recycled *piece) {
    for (int keeper = 0; keeper < b->plan->stripe.members; keeper++) {
        const stow_stripe_segment lost = stow_stripe_give(&b->plan->stripe, b->plan->lost, keeper);
        for (int64_t at = 0; at < lost.bytes; at += STOW_SLICE_BYTES) {
            STOW_TRY(build_slice(b, keeper, at));
            if (piece->file.is_open && b->own == STOW_OK)
                b->own = stow_recycled_put(piece, lost.offset + at, b->sum,
                                           stow_slice_bytes(lost.bytes, at), NULL);
        }
    }
    return b->own;
}

stow_status stow_rebuild_run(const stow_tier *tier, const stow_rebuild *r, int tag, char *slices) {
    building b = {tier, r, tag, slices, slices + STOW_SLICE_BYTES, STOW_OK};
    stow_recycled piece = {0};
    if (tier->team->rank == r->builder && (b.own = stow_folder_create(&tier->folder)) == STOW_OK)
        b.own = stow_recycled_prepare(
            &piece,
            stow_piece_path(&tier->folder, (int)tier->found.slot, r->stripe.ranks[r->lost]).text,
            r->stripe.bytes[r->lost], tier->team->host_size);
    const stow_status status = build(&b, &piece);
    if (status != STOW_OK && piece.file.is_open) unlink(piece.file.path.text);
    stow_recycled_close(&piece);
    return stow_on_this_host(status);
}
