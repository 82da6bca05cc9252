/* Finding a commit's pieces on whatever hosts and ranks there are now. */
#include "local/rebuild.h"
#include "team/agree.h"

#include <stdio.h>

typedef struct held_parity {
    stow_folder_file file;
    stow_stripe stripe;
    int64_t keeper;
} held_parity;

typedef struct recovery {
    stow_tier *tier;
    int64_t *holders; /* by the rank that wrote the piece */
    STOW_LIST(held_parity) parities;
    STOW_LIST(stow_rebuild) rebuilds; /* that involve this rank */
    int64_t lost;
    /* The first failure here that says nothing about the file. */
    stow_status doubt;
    stow_message doubted;
} recovery;

static void note_doubt(recovery *r, stow_status status) {
    if (r->doubt != STOW_OK || status == STOW_ERR_DAMAGED || status == STOW_ERR_NOT_FOUND) return;
    r->doubt = status;
    r->doubted = stow_keep_message();
}

/* A rank that is where it was takes its own, whose cells then need not travel. */
static int reader_of(const stow_team *team, int64_t writer) {
    for (int i = 0; i < team->host_size; i++)
        if (team->host_ranks[i] == writer) return team->host_ranks[i];
    return team->host_ranks[writer % team->host_size];
}

static stow_status hold_piece(recovery *r, int64_t rank) {
    stow_tier *tier = r->tier;
    stow_holding holding = {.rank = rank};
    stow_status status =
        stow_piece_check(stow_piece_path(&tier->folder, (int)tier->found.slot, rank).text,
                         (stow_piece_id){tier->found.commit, rank}, &holding.parts);
    if (status == STOW_OK) status = STOW_APPEND(&tier->holdings, holding);
    if (status == STOW_OK)
        r->holders[rank] = tier->team->rank;
    else
        free(holding.parts.items);
    return status;
}

/* Its data needs no check: the piece that is made from it gets one. */
static stow_status hold_parity(recovery *r, stow_folder_file file) {
    const stow_tier *tier = r->tier;
    stow_parity_head head;
    STOW_TRY(stow_parity_check(
        stow_parity_path(&tier->folder, (int)tier->found.slot, file.rank, file.group).text,
        tier->found.commit, false, &head));
    return STOW_APPEND(&r->parities, ((held_parity){file, head.stripe, head.keeper}));
}

/* Collective. Hosts that share a directory see the same pieces, and only one keeps each. */
static stow_status survey(recovery *r) {
    stow_tier *tier = r->tier;
    const stow_team *team = tier->team;
    stow_folder_files files = {0};
    for (int64_t rank = 0; rank < tier->found.ranks; rank++) r->holders[rank] = STOW_NOBODY;
    note_doubt(r, stow_folder_list(&tier->folder, (int)tier->found.slot, &files));
    STOW_FOR_EACH(file, files)
        if (file->rank < tier->found.ranks && reader_of(team, file->rank) == team->rank)
            note_doubt(r, file->group < 0 ? hold_piece(r, file->rank) : hold_parity(r, *file));
    free(files.items);
    STOW_TRY(stow_team_reduce(team, r->holders, (int)tier->found.ranks, MPI_MAX));
    for (int64_t i = tier->holdings.count - 1; i >= 0; i--) {
        if (r->holders[tier->holdings.items[i].rank] == team->rank) continue;
        free(tier->holdings.items[i].parts.items);
        STOW_DELETE(&tier->holdings, i);
    }
    for (int64_t rank = 0; rank < tier->found.ranks; rank++)
        r->lost += r->holders[rank] == STOW_NOBODY;
    return STOW_OK;
}

static int64_t member_of(const stow_stripe *stripe, int64_t rank) {
    int64_t member = stripe->members - 1;
    while (member >= 0 && stripe->ranks[member] != rank) member--;
    return member;
}

/* Collective. */
static stow_status plan_rebuild(recovery *r, int64_t lost, int builder) {
    const stow_team *team = r->tier->team;
    stow_rebuild plan = {.builder = builder};
    int64_t teller = STOW_NOBODY;
    for (int i = 0; i < STOW_SET_HOSTS; i++) plan.parity_holders[i] = STOW_NOBODY;
    STOW_FOR_EACH(parity, r->parities) {
        if (member_of(&parity->stripe, lost) < 0) continue;
        plan.stripe = parity->stripe;
        plan.parities[parity->keeper] = parity->file;
        plan.parity_holders[parity->keeper] = team->rank;
    }
    STOW_TRY(stow_team_reduce(team, plan.parity_holders, STOW_SET_HOSTS, MPI_MAX));
    for (int i = 0; i < STOW_SET_HOSTS; i++) teller = stow_max64(teller, plan.parity_holders[i]);
    if (teller != STOW_NOBODY)
        STOW_TRY(stow_team_broadcast(team, &plan.stripe, sizeof plan.stripe, (int)teller));
    plan.lost = member_of(&plan.stripe, lost);
    for (int i = 0; i < plan.stripe.members; i++)
        if (plan.stripe.ranks[i] != STOW_NO_PIECE)
            plan.piece_holders[i] = r->holders[plan.stripe.ranks[i]];
    if (teller == STOW_NOBODY || !stow_rebuild_is_possible(&plan))
        return STOW_FAIL(STOW_ERR_DAMAGED,
                         "%" PRId64 " of its %" PRId64 " pieces are missing or damaged in %s, and "
                         "parity cannot make up for that of rank %" PRId64,
                         r->lost, r->tier->found.ranks, r->tier->folder.path.text, lost);
    return stow_agree(
        team, stow_rebuild_involves(&plan, team->rank) ? STOW_APPEND(&r->rebuilds, plan) : STOW_OK);
}

/* Collective. The new pieces are spread evenly over the ranks, and so over the hosts. */
static stow_status rebuild_lost(recovery *r) {
    stow_tier *tier = r->tier;
    stow_team *team = tier->team;
    for (int64_t rank = 0, count = 0; rank < tier->found.ranks; rank++)
        if (r->holders[rank] == STOW_NOBODY)
            STOW_TRY(plan_rebuild(r, rank, (int)(count++ * team->size / r->lost)));
    const int tag = stow_team_next_tags(team, 1);
    char *slices = aligned_alloc(64, 2 * STOW_SLICE_BYTES);
    stow_status status = stow_agree(team, slices ? STOW_OK : STOW_NO_MEMORY());
    const int64_t count = status == STOW_OK ? r->rebuilds.count : 0;
    for (int64_t i = 0; i < count; i++) {
        const stow_status built = stow_rebuild_run(tier, &r->rebuilds.items[i], tag, slices);
        if (built != STOW_OK) status = built;
    }
    free(slices);
    STOW_TRY(stow_agree(team, status));
    STOW_FOR_EACH(plan, r->rebuilds)
        if (plan->builder == team->rank && status == STOW_OK)
            status = hold_piece(r, plan->stripe.ranks[plan->lost]);
    return stow_agree(team, stow_explain(status == STOW_ERR_NOT_FOUND ? STOW_ERR_DAMAGED : status,
                                         "a piece was rebuilt from parity"));
}

/* What could not be read may be intact, so then the commit does not count as lost. */
static stow_status recover(stow_tier *tier, stow_local_id id, bool *lacks_room) {
    const stow_team *team = tier->team;
    recovery r = {tier, .holders = calloc((size_t)id.ranks, sizeof *r.holders)};
    stow_tier_forget(tier);
    tier->found = id;
    stow_reserve_standard_descriptors();
    stow_status status = stow_agree(team, r.holders ? STOW_OK : STOW_NO_MEMORY());
    if (status == STOW_OK) status = survey(&r);
    if (status == STOW_OK && r.lost > 0) status = rebuild_lost(&r);
    *lacks_room = r.lost > 0 &&
                  (status == STOW_ERR_MEMORY || (status == STOW_ERR_IO && stow_failed_for_room()));
    if (status == STOW_ERR_DAMAGED) {
        const stow_message cause = stow_keep_message();
        status = stow_agree(team, STOW_FAIL(r.doubt, "%s", r.doubted.text));
        if (status == STOW_OK) status = STOW_FAIL(STOW_ERR_DAMAGED, "%s", cause.text);
    }
    free(r.holders);
    free(r.parities.items);
    free(r.rebuilds.items);
    return status;
}

/* The commit before has lost the same host, so its room is better spent on this one. */
stow_status stow_tier_recover(stow_tier *tier, stow_local_id id) {
    bool lacks_room = false;
    stow_status status = recover(tier, id, &lacks_room);
    if (!lacks_room) return status;
    STOW_TRY(stow_tier_clear(tier, !id.slot));
    status = recover(tier, id, &lacks_room);
    if (!lacks_room) return status;
    return STOW_FAIL(
        status, "%s; use more hosts, or give it up by opening the newest generation by its number",
        stow_error_message());
}
