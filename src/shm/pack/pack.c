/* Building packs, attaching to them, and looking inside. */
#include "shm/pack/pack.h"

#include "core/base/text.h"

#include <stdlib.h>

void stow_pack_bind(stow_pack *pack, char *data) {
    for (int64_t i = 0; i < pack->counts.arrays; i++)
        pack->views[i] = stow_form_view(&pack->arrays[i].form, data + pack->arrays[i].offset);
}

stow_status stow_pack_house(stow_pack *pack, const stow_place *place, const stow_piece *pieces,
                            int64_t piece_count, const stow_shm_options *options) {
    stow_contents contents = {.kind = STOW_SHM_PACK,
                              .table = pack->table,
                              .table_bytes = pack->table_bytes,
                              .data_bytes = pack->data_bytes,
                              .pieces = pieces,
                              .piece_count = piece_count};
    STOW_TRY(stow_segment_make(place, &contents, options, &pack->segment));
    stow_pack_bind(pack, pack->segment->data);
    return STOW_OK;
}

stow_status stow_pack_keep_if(stow_status status, stow_pack **pack) {
    if (status == STOW_OK) return status;
    stow_pack_close(*pack);
    *pack = NULL;
    return status;
}

static stow_status build(stow_place *place, const char *name, int64_t count,
                         const stow_pack_entry *entries, const stow_shm_options *options,
                         stow_pack **out) {
    STOW_TRY(stow_place_for_new(name, options, place));
    STOW_TRY(stow_pack_plan(count, entries, out));
    stow_pack *pack = *out;
    STOW_TRY(stow_pack_house(pack, place, NULL, 0, options));
    for (int64_t k = 0; k < count; k++)
        for (int64_t i = 0; entries[k].views && i < entries[k].count; i++)
            stow_copy_elements(&pack->views[pack->keys[k].first + i], &entries[k].views[i]);
    return STOW_OK;
}

stow_status stow_pack_lay_out(const char *name, int64_t count, const stow_pack_entry *entries,
                              const stow_shm_options *options, stow_pack **out) {
    STOW_CLEAR_OUT(out);
    stow_place place;
    stow_status status = build(&place, name, count, entries, options, out);
    return stow_segment_explain(stow_pack_keep_if(status, out), "create", STOW_SHM_PACK, &place);
}

stow_status stow_pack_ready(stow_pack *pack) {
    STOW_NEED(pack);
    return pack->is_loaded ? STOW_OK : stow_segment_ready(pack->segment);
}

stow_status stow_pack_create(const char *name, int64_t count, const stow_pack_entry *entries,
                             const stow_shm_options *options, stow_pack **out) {
    STOW_TRY(stow_pack_lay_out(name, count, entries, options, out));
    return stow_pack_keep_if(stow_pack_ready(*out), out);
}

stow_status stow_pack_join(const stow_place *place, const stow_place *found_at,
                           const stow_shm_options *options, stow_pack **out) {
    stow_segment *segment = NULL;
    stow_entrance entrance = {.kind = STOW_SHM_PACK, .found_at = found_at};
    STOW_TRY(stow_segment_join(place, &entrance, options, &segment));
    stow_status status = stow_pack_parse(segment->table, segment->label.table_bytes, out);
    segment->table = NULL;
    if (status == STOW_OK && (*out)->data_bytes != segment->label.data_bytes)
        status = STOW_FAIL(STOW_ERR_DAMAGED, "the arrays do not fit their segment");
    if (status != STOW_OK) {
        stow_segment_close(segment);
        return stow_pack_keep_if(stow_table_verdict(status), out);
    }
    (*out)->segment = segment;
    stow_pack_bind(*out, segment->data);
    return STOW_OK;
}

stow_status stow_pack_attach(const char *name, const stow_shm_options *options, stow_pack **out) {
    STOW_CLEAR_OUT(out);
    stow_place place;
    stow_status status = stow_place_of_name(name, options, &place);
    if (status == STOW_OK) status = stow_pack_join(&place, NULL, options, out);
    if (*out) stow_segment_take((*out)->segment);
    return stow_segment_explain(status, "attach to", STOW_SHM_PACK, &place);
}

stow_pack *stow_pack_hold(const stow_pack *pack) {
    stow_pack *held = (stow_pack *)pack;
    held->references++;
    return held;
}

void stow_pack_close(stow_pack *pack) {
    if (!pack || --pack->references > 0) return;
    stow_segment_close(pack->segment);
    stow_pack_close(pack->lender);
    free(pack->private_memory);
    free(pack->views);
    free(pack->sorted);
    free(pack->table);
    free(pack);
}

const char *stow_pack_name(const stow_pack *pack) {
    return pack && !pack->is_loaded ? pack->segment->place.name : NULL;
}

int64_t stow_pack_count(const stow_pack *pack) { return pack ? pack->counts.keys : 0; }

const char *stow_pack_key(const stow_pack *pack, int64_t position) {
    return position >= 0 && position < stow_pack_count(pack) ? pack->keys[position].text : NULL;
}

int64_t stow_pack_length(const stow_pack *pack, const char *key) {
    const stow_key_row *row = pack ? stow_pack_find(pack, key) : NULL;
    return row ? row->count : -1;
}

stow_status stow_pack_view(const stow_pack *pack, const char *key, int64_t position,
                           stow_view *view) {
    STOW_NEED(pack);
    STOW_NEED(key);
    STOW_NEED(view);
    const stow_key_row *row = stow_pack_find(pack, key);
    if (!row)
        return STOW_FAIL(STOW_ERR_NOT_FOUND, "the pack has no key \"%s\"",
                         stow_printable(key).text);
    if (position < -row->count || position >= row->count)
        return STOW_FAIL(STOW_ERR_ARGUMENT,
                         "position %" PRId64 " is outside \"%s\", which has %" PRId64 " arrays",
                         position, key, row->count);
    *view = pack->views[row->first + (position < 0 ? position + row->count : position)];
    return STOW_OK;
}
