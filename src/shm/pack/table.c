/* Writing a pack's table, and checking one. */
#include "core/base/text.h"
#include "shm/pack/pack.h"

#include <stdlib.h>
#include <string.h>

#define MOST_ROWS (STOW_MOST_TABLE_BYTES / 512)

static int64_t bytes_for(stow_pack_counts counts) {
    return (int64_t)sizeof counts + counts.keys * (int64_t)sizeof(stow_key_row) +
           counts.arrays * (int64_t)sizeof(stow_array_row);
}

static bool are_possible(stow_pack_counts counts) {
    return counts.keys >= 0 && counts.keys <= MOST_ROWS && counts.arrays >= 0 &&
           counts.arrays <= MOST_ROWS;
}

static stow_status impossible_count(void) {
    return STOW_FAIL(STOW_ERR_ARGUMENT, "a pack has from 0 to %" PRId64 " keys, and as many arrays",
                     MOST_ROWS);
}

/* Takes over the table, whose size agrees with the counts. */
static stow_status adopt(char *table, stow_pack_counts counts, stow_pack **out) {
    stow_pack *pack = *out = table ? calloc(1, sizeof *pack) : NULL;
    if (!pack) {
        free(table);
        return STOW_NO_MEMORY();
    }
    *pack = (stow_pack){.table = memcpy(table, &counts, sizeof counts),
                        .table_bytes = bytes_for(counts),
                        .counts = counts,
                        .keys = (stow_key_row *)(table + sizeof counts),
                        .sorted = calloc((size_t)counts.keys + 1, sizeof(stow_key_row *)),
                        .views = calloc((size_t)counts.arrays + 1, sizeof *pack->views),
                        .references = 1};
    pack->arrays = (stow_array_row *)(pack->keys + counts.keys);
    return pack->sorted && pack->views ? STOW_OK : STOW_NO_MEMORY();
}

static int by_text(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static stow_status sort_keys(stow_pack *pack) {
    for (int64_t k = 0; k < pack->counts.keys; k++) pack->sorted[k] = &pack->keys[k];
    qsort(pack->sorted, (size_t)pack->counts.keys, sizeof(stow_key_row *), by_text);
    for (int64_t k = 1; k < pack->counts.keys; k++)
        if (by_text(&pack->sorted[k - 1], &pack->sorted[k]) == 0)
            return STOW_FAIL(STOW_ERR_ARGUMENT, "the key \"%s\" is there twice",
                             pack->sorted[k]->text);
    return STOW_OK;
}

const stow_key_row *stow_pack_find(const stow_pack *pack, const char *key) {
    const stow_key_row *const *found = key ? bsearch(&key, pack->sorted, (size_t)pack->counts.keys,
                                                     sizeof(stow_key_row *), by_text)
                                           : NULL;
    return found ? *found : NULL;
}

/* Where the next array goes. */
static stow_status place_array(stow_pack *pack, const stow_form *form, int64_t *offset) {
    *offset = stow_round_up(pack->data_bytes, STOW_PACK_ALIGNMENT);
    pack->data_bytes = *offset + stow_form_bytes(form);
    if (pack->data_bytes <= STOW_MAX_BYTES) return STOW_OK;
    return STOW_FAIL(STOW_ERR_ARGUMENT, "the arrays together are beyond 2^58 bytes");
}

static stow_status count_entries(int64_t count, const stow_pack_entry *entries,
                                 stow_pack_counts *counts) {
    *counts = (stow_pack_counts){.keys = count};
    if (!are_possible(*counts)) return impossible_count();
    if (count > 0 && !entries) return STOW_FAIL(STOW_ERR_ARGUMENT, "the entries are NULL");
    for (int64_t k = 0; k < count; k++) {
        const stow_pack_entry *e = &entries[k];
        STOW_TRY(stow_check_label(e->key, "key", STOW_MAX_PACK_KEY));
        STOW_TRY(STOW_CHECK_RESERVED(e, "an entry"));
        if (e->count < 0 || e->count > MOST_ROWS - counts->arrays) return impossible_count();
        if (e->count > 0 && !e->views == !e->forms)
            return STOW_FAIL(STOW_ERR_ARGUMENT, "\"%s\" needs either views or forms", e->key);
        counts->arrays += e->count;
    }
    return STOW_OK;
}

static stow_status enter_arrays(stow_pack *pack, const stow_pack_entry *e, stow_array_row *rows) {
    for (int64_t i = 0; i < e->count; i++) {
        STOW_TRY(stow_explain(e->views ? stow_form_resolve_view(&e->views[i], &rows[i].form)
                                       : stow_form_resolve(&e->forms[i], &rows[i].form),
                              "\"%s\"[%" PRId64 "]", e->key, i));
        STOW_TRY(place_array(pack, &rows[i].form, &rows[i].offset));
    }
    return STOW_OK;
}

stow_status stow_pack_plan(int64_t count, const stow_pack_entry *entries, stow_pack **out) {
    stow_pack_counts counts;
    STOW_TRY(count_entries(count, entries, &counts));
    STOW_TRY(adopt(calloc((size_t)bytes_for(counts), 1), counts, out));
    stow_pack *pack = *out;
    for (int64_t k = 0, first = 0; k < count; first += entries[k++].count) {
        pack->keys[k] = (stow_key_row){.first = first, .count = entries[k].count};
        memcpy(pack->keys[k].text, entries[k].key, strlen(entries[k].key));
        STOW_TRY(enter_arrays(pack, &entries[k], pack->arrays + first));
    }
    return sort_keys(pack);
}

stow_status stow_pack_plan_like(const stow_pack *model, const stow_form *forms, stow_pack **out) {
    STOW_TRY(adopt(calloc((size_t)model->table_bytes, 1), model->counts, out));
    stow_pack *pack = *out;
    for (int64_t k = 0; k < model->counts.keys; k++) {
        const stow_key_row *key = &model->keys[k];
        stow_pack_entry entry = {
            .key = key->text, .count = key->count, .forms = forms + key->first};
        pack->keys[k] = *key;
        STOW_TRY(enter_arrays(pack, &entry, pack->arrays + key->first));
    }
    return sort_keys(pack);
}

static stow_status check_rows(stow_pack *pack) {
    int64_t next = 0, offset = 0;
    for (const stow_key_row *key = pack->keys; key < pack->keys + pack->counts.keys; key++) {
        if (key->text[STOW_MAX_PACK_KEY] || key->first != next || key->count < 0 ||
            key->count > pack->counts.arrays - next)
            return STOW_FAIL(STOW_ERR_DAMAGED, "a key is malformed");
        STOW_TRY(stow_check_label(key->text, "key", STOW_MAX_PACK_KEY));
        next += key->count;
    }
    if (next != pack->counts.arrays) return STOW_FAIL(STOW_ERR_DAMAGED, "an array has no key");
    for (stow_array_row *row = pack->arrays; row < pack->arrays + next; row++) {
        STOW_TRY(stow_form_resolve(&row->form, &row->form));
        STOW_TRY(place_array(pack, &row->form, &offset));
        if (offset != row->offset) return STOW_FAIL(STOW_ERR_DAMAGED, "an array is out of place");
    }
    return sort_keys(pack);
}

stow_status stow_pack_parse(char *table, int64_t table_bytes, stow_pack **out) {
    stow_pack_counts counts = {-1, -1};
    if (table_bytes >= (int64_t)sizeof counts) memcpy(&counts, table, sizeof counts);
    if (!are_possible(counts) || bytes_for(counts) != table_bytes) {
        free(table);
        return STOW_FAIL(STOW_ERR_DAMAGED, "it has the wrong size");
    }
    STOW_TRY(adopt(table, counts, out));
    return check_rows(*out);
}
