/* Storing a commit, and the tier's life. */
#include "local/tier.h"

#include "team/agree.h"

static bool is_first_of_host(const stow_team *team) { return team->host_ranks[0] == team->rank; }

static stow_status check_same_on_host(const stow_tier *tier) {
    const stow_team *team = tier->team;
    uint64_t *roots = calloc((size_t)team->size, sizeof *roots);
    stow_status status = stow_agree(team, roots ? STOW_OK : STOW_NO_MEMORY());
    if (status == STOW_OK) {
        roots[team->rank] = stow_hash_text(tier->folder.root.text);
        status = stow_team_gather(team, roots, sizeof *roots);
    }
    if (status == STOW_OK && roots[team->rank] != roots[team->host_ranks[0]])
        status = STOW_FAIL(STOW_ERR_MISMATCH,
                           "the ranks of host %s name different local directories, such as %s",
                           stow_host_text().text, tier->folder.root.text);
    free(roots);
    return stow_agree(team, status);
}

stow_status stow_tier_init(stow_tier *tier, stow_team *team, const char *root, const char *shelf) {
    uint64_t key = stow_hash_text(shelf); /* other hosts may have it under another path */
    STOW_TRY(stow_team_broadcast(team, &key, sizeof key, 0));
    STOW_TRY(stow_agree(team, stow_folder_init(&tier->folder, root, key)));
    tier->team = team;
    return check_same_on_host(tier);
}

static void close_slot(stow_slot *slot) {
    stow_recycled_close(&slot->piece);
    STOW_FOR_EACH(parity, slot->parities) stow_recycled_close(parity);
    free(slot->parities.items);
    *slot = (stow_slot){0};
}

stow_status stow_tier_clear(stow_tier *tier, int slot) {
    close_slot(&tier->slots[slot]);
    if (is_first_of_host(tier->team)) stow_folder_clear(&tier->folder, slot);
    tier->slots[slot].is_cleared = true;
    return stow_agree(tier->team, STOW_OK);
}

/* A set has a group for each rank of its fullest host. On the others, ranks stand in by turns. */
static stow_status list_groups(const stow_tier *tier, stow_ints *groups) {
    const stow_host_set *set = &tier->set;
    const stow_ints *own = &set->ranks[set->mine];
    int64_t count = 0;
    for (int i = 0; i < set->count && set->count > 1; i++)
        count = stow_max64(count, set->ranks[i].count);
    for (int group = 0; group < count; group++)
        if (own->items[group % own->count] == tier->team->rank)
            STOW_TRY(STOW_APPEND(groups, group));
    return STOW_OK;
}

/* Collective; first agrees on `status`. Every rank takes its groups in ascending order, so none
 * waits for one that waits for it. */
static stow_status protect(stow_tier *tier, stow_local_id id, int64_t bytes, stow_status status) {
    stow_team *team = tier->team;
    stow_slot *slot = &tier->slots[id.slot];
    if (tier->set.hosts == 1) return stow_agree(team, status);
    stow_ints groups = {0};
    stow_encoding e = {
        team,  stow_team_next_tags(team, 1),           &tier->set, 0, id.commit, &slot->piece,
        bytes, aligned_alloc(64, 3 * STOW_SLICE_BYTES)};
    if (status == STOW_OK) status = e.slices ? list_groups(tier, &groups) : STOW_NO_MEMORY();
    while (status == STOW_OK && slot->parities.count < groups.count)
        status = STOW_APPEND(&slot->parities, (stow_recycled){0});
    status = stow_agree(team, status);
    const int64_t count = status == STOW_OK ? groups.count : 0;
    for (int64_t i = 0; i < count; i++) {
        e.group = groups.items[i];
        const stow_path path = stow_parity_path(&tier->folder, (int)id.slot, team->rank, e.group);
        const stow_status made = stow_parity_make(&e, &slot->parities.items[i], path.text);
        if (made != STOW_OK) status = stow_on_this_host(made);
    }
    free(groups.items);
    free(e.slices);
    return stow_agree(team, status);
}

/* A commit that has failed gives its room back. */
stow_status stow_tier_store(stow_tier *tier, stow_local_id id, stow_array *const *arrays,
                            int64_t count) {
    const stow_team *team = tier->team;
    const int slot = (int)id.slot;
    stow_status status = tier->set.hosts ? STOW_OK : stow_host_set_find(team, &tier->set);
    if (status != STOW_OK) {
        stow_host_set_free(&tier->set);
        return status;
    }
    if (!tier->slots[slot].is_cleared) STOW_TRY(stow_tier_clear(tier, slot));
    int64_t bytes = 0;
    stow_reserve_standard_descriptors();
    status = stow_folder_create(&tier->folder);
    if (status == STOW_OK)
        status = stow_piece_store(&tier->slots[slot].piece,
                                  stow_piece_path(&tier->folder, slot, team->rank).text,
                                  (stow_piece_id){id.commit, team->rank}, arrays, count, &bytes);
    status = protect(tier, id, bytes, stow_on_this_host(status));
    if (status == STOW_OK) return STOW_OK;
    const stow_message cause = stow_keep_message();
    (void)stow_tier_clear(tier, slot);
    return stow_agree(team, STOW_FAIL(status, "%s", cause.text));
}

static stow_status verify_file(const stow_folder *folder, stow_local_id id, stow_folder_file file) {
    const int slot = (int)id.slot;
    stow_parity_head head;
    if (file.group >= 0)
        return stow_parity_check(stow_parity_path(folder, slot, file.rank, file.group).text,
                                 id.commit, true, &head);
    stow_parts parts = {0};
    const stow_status status = stow_piece_check(stow_piece_path(folder, slot, file.rank).text,
                                                (stow_piece_id){id.commit, file.rank}, &parts);
    free(parts.items);
    return status;
}

stow_status stow_tier_verify(const stow_tier *tier, stow_local_id id,
                             stow_local_findings *findings) {
    stow_folder_files files = {0};
    stow_message damage = {""};
    stow_status status = stow_folder_list(&tier->folder, (int)id.slot, &files);
    for (int64_t i = 0; i < files.count && status == STOW_OK; i++) {
        status = verify_file(&tier->folder, id, files.items[i]);
        if (status == STOW_OK)
            ++*(files.items[i].group < 0 ? &findings->pieces : &findings->parities);
        if (status == STOW_ERR_DAMAGED && findings->damaged++ == 0) damage = stow_keep_message();
        if (status == STOW_ERR_DAMAGED || status == STOW_ERR_NOT_FOUND) status = STOW_OK;
    }
    free(files.items);
    return status == STOW_OK && findings->damaged ? STOW_FAIL(STOW_ERR_DAMAGED, "%s", damage.text)
                                                  : status;
}

void stow_tier_forget(stow_tier *tier) {
    STOW_FOR_EACH(holding, tier->holdings) free(holding->parts.items);
    tier->holdings.count = 0;
}

void stow_tier_delete(const stow_tier *tier) {
    if (tier->team && is_first_of_host(tier->team))
        stow_folder_clear(&tier->folder, STOW_EVERY_SLOT);
}

void stow_tier_free(stow_tier *tier) {
    for (int slot = 0; slot < STOW_LOCAL_SLOTS; slot++) close_slot(&tier->slots[slot]);
    stow_tier_forget(tier);
    free(tier->holdings.items);
    stow_host_set_free(&tier->set);
}
