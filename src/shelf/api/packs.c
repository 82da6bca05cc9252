/* Packs on a shelf: NAME/keys, NAME/lengths, and NAME/arrays/KEY/POSITION. */
#include "array/handle/spec.h"
#include "shelf/api/api.h"
#include "shm/pack/pack.h"

#include <stdio.h>
#include <stdlib.h>
#include <stowage/shelf_pack.h>
#include <stowage/stored.h>
#include <string.h>

#define KIND "stowage.pack"

/* A pack's name leaves room for "/arrays/", a key that is kept as it is, and a position. */
enum { LONGEST_PLAIN_KEY = 100, LONGEST_NAME = STOW_MAX_NAME - LONGEST_PLAIN_KEY - 27 };

static stow_name member_name(const char *name, const char *member) {
    stow_name out;
    snprintf(out.text, sizeof out.text, "%.*s/%s", LONGEST_NAME, name, member);
    return out;
}

/* A key that could not be one part of a name is replaced by % and its number. */
static stow_name array_name(const char *name, const char *key, int64_t number, int64_t position) {
    char part[LONGEST_PLAIN_KEY + 1];
    if (strchr(key, '/') || *key == '.' || *key == '%' || strlen(key) > LONGEST_PLAIN_KEY)
        snprintf(part, sizeof part, "%%%" PRId64, number);
    else
        snprintf(part, sizeof part, "%s", key);
    stow_name out;
    snprintf(out.text, sizeof out.text, "%.*s/arrays/%s/%d", LONGEST_NAME, name, part,
             (int)position);
    return out;
}

static stow_status check_pack_name(const char *name) {
    STOW_TRY(stow_check_name(name));
    return stow_check_label(name, "name of a pack", LONGEST_NAME);
}

static bool is_pack(const stow_shelf *shelf, const char *name) {
    stow_entry *keys = NULL;
    if (stow_shelf_lookup(shelf, member_name(name, "keys").text, &keys) != STOW_OK) return false;
    const char *kind = stow_find_text(stow_entry_attributes(keys), STOW_KIND_KEY);
    return kind && strcmp(kind, KIND) == 0;
}

static stow_status check_is_pack(const stow_shelf *shelf, const char *name) {
    STOW_TRY(check_pack_name(name));
    const stow_entry *keys = STOW_FIND(&shelf->entries, member_name(name, "keys").text);
    if (keys) STOW_TRY(stow_shelf_read_description(shelf, keys));
    return is_pack(shelf, name) ? STOW_OK : STOW_FAIL(STOW_ERR_NOT_FOUND, "there is no such pack");
}

static bool is_member(const char *pack, const char *name) {
    const char *rest = name + strlen(pack);
    return !strcmp(rest, "/keys") || !strcmp(rest, "/lengths") || !strncmp(rest, "/arrays/", 8);
}

/* ---- Putting. Rank 0 lists the arrays, each with a source that holds the pack. ---- */

static stow_status list_view(stow_puts *puts, const stow_name *name, const stow_pack *pack,
                             const stow_view *view, stow_order order, const char *kind) {
    stow_form form = stow_form_of(view);
    stow_attributes list = {0};
    form.order = order;
    const stow_spec spec = stow_form_spec(&form);
    if (kind) STOW_TRY(stow_put_text(&list, STOW_KIND_KEY, kind));
    return stow_puts_add(puts, name->text, &spec, &list, stow_source_of_view(view, pack));
}

/* Both are columns of the pack's own table, so the keys come padded with NULs. */
static stow_status list_keys(stow_puts *found, const char *name, const stow_pack *pack) {
    stow_name keys_name = member_name(name, "keys"), lengths_name = member_name(name, "lengths");
    stow_view keys = {pack->keys,
                      STOW_U8,
                      2,
                      1,
                      .shape = {pack->counts.keys, 1},
                      .strides = {sizeof *pack->keys, 1}};
    stow_view lengths = {(char *)pack->keys + offsetof(stow_key_row, count),
                         STOW_I64,
                         1,
                         8,
                         .shape = {pack->counts.keys},
                         .strides = {sizeof *pack->keys}};
    for (int64_t k = 0; k < pack->counts.keys; k++)
        keys.shape[1] = stow_max64(keys.shape[1], (int64_t)strlen(pack->keys[k].text) + 1);
    STOW_TRY(list_view(found, &lengths_name, pack, &lengths, STOW_ROW_MAJOR, NULL));
    return list_view(found, &keys_name, pack, &keys, STOW_ROW_MAJOR, KIND);
}

static stow_status list_pack(stow_puts *found, const char *name, const stow_pack *pack) {
    if (!pack) return STOW_FAIL(STOW_ERR_ARGUMENT, "rank 0's pack is NULL");
    for (int64_t k = 0; k < pack->counts.keys; k++) {
        const stow_key_row *key = &pack->keys[k];
        for (int64_t i = 0, at = key->first; i < key->count; i++, at++) {
            stow_name full = array_name(name, key->text, k, i);
            STOW_TRY(
                list_view(found, &full, pack, &pack->views[at], pack->arrays[at].form.order, NULL));
        }
    }
    return list_keys(found, name, pack);
}

static stow_status check_place(const stow_shelf *shelf, const char *name) {
    STOW_TRY(check_pack_name(name));
    if (is_pack(shelf, name)) return STOW_OK;
    for (int64_t i = STOW_POSITION(&shelf->entries, name); i < shelf->entries.count; i++) {
        const char *other = shelf->entries.items[i]->name;
        if (strncmp(other, name, strlen(name)) != 0) break;
        if (is_member(name, other))
            return STOW_FAIL(STOW_ERR_STATE, "\"%s\" is in the way, and is no part of a pack",
                             other);
    }
    return STOW_OK;
}

stow_status stow_shelf_set_pack(stow_shelf *shelf, const char *name, const stow_pack *pack) {
    STOW_SHELF_ENTER(shelf);
    const char *bare = stow_bare_name(name);
    stow_puts found = {0};
    stow_status status = check_place(shelf, bare);
    if (status == STOW_OK && shelf->io.team->rank == 0) status = list_pack(&found, bare, pack);
    status =
        stow_shelf_put(shelf, &found, bare, is_member, stow_shelf_agree(shelf, status, name, 0));
    return stow_shelf_explain(status, shelf, "put the pack", name);
}

stow_status stow_shelf_remove_pack(stow_shelf *shelf, const char *name) {
    STOW_SHELF_ENTER(shelf);
    const char *bare = stow_bare_name(name);
    stow_status status = stow_shelf_agree(shelf, check_is_pack(shelf, bare), name, 1);
    status = stow_shelf_put(shelf, &(stow_puts){0}, bare, is_member, status);
    return stow_shelf_explain(status, shelf, "remove the pack", name);
}

/* ---- Getting ---- */

typedef struct contents {
    const stow_shelf *shelf;
    const char *name;
    stow_view keys, lengths;
    STOW_LIST(stow_form) forms;
    stow_pack_entry *entries;
} contents;

static stow_status stored_form(const stow_shelf *shelf, const stow_name *name, stow_form *form) {
    stow_dataset *dataset = NULL;
    STOW_TRY(
        stow_explain(stow_shelf_lookup_stored(shelf, name->text, &dataset), "\"%s\"", name->text));
    *form = stow_spec_form(&dataset->description->spec);
    return STOW_OK;
}

static stow_status malformed(void) {
    return STOW_FAIL(STOW_ERR_MISMATCH, "its keys and lengths are not those of a pack");
}

static stow_status read_member(const contents *c, const char *member, stow_dtype dtype, int ndim,
                               stow_view *view) {
    stow_name name = member_name(c->name, member);
    stow_form form;
    STOW_TRY(stored_form(c->shelf, &name, &form));
    if (form.dtype != dtype || form.ndim != ndim) return malformed();
    form.order = STOW_ROW_MAJOR;
    *view = stow_form_view(&form, malloc((size_t)stow_form_bytes(&form) + 1));
    return view->data ? stow_shelf_read(c->shelf, name.text, NULL, view) : STOW_NO_MEMORY();
}

static stow_status read_contents(contents *c) {
    STOW_TRY(read_member(c, "keys", STOW_U8, 2, &c->keys));
    STOW_TRY(read_member(c, "lengths", STOW_I64, 1, &c->lengths));
    int64_t count = c->keys.shape[0], width = c->keys.shape[1];
    if (count != c->lengths.shape[0] || width == 0) return malformed();
    if (!(c->entries = calloc((size_t)count + 1, sizeof *c->entries))) return STOW_NO_MEMORY();
    for (int64_t k = 0; k < count; k++) {
        stow_pack_entry *e = &c->entries[k];
        *e = (stow_pack_entry){.key = STOW_ROW(char, c->keys, k),
                               .count = STOW_AT(int64_t, c->lengths, k)};
        if (e->key[width - 1] || !stow_is_printable(e->key) || e->count < 0) return malformed();
        for (int64_t i = 0; i < e->count; i++) {
            stow_name name = array_name(c->name, e->key, k, i);
            stow_form form;
            STOW_TRY(stored_form(c->shelf, &name, &form));
            STOW_TRY(STOW_APPEND(&c->forms, form));
        }
    }
    for (int64_t k = 0, first = 0; k < count; first += c->entries[k++].count)
        if (c->entries[k].count > 0) c->entries[k].forms = c->forms.items + first;
    return STOW_OK;
}

static stow_status get(contents *c, const char *segment_name, const stow_shm_options *options,
                       stow_pack **out) {
    STOW_TRY(check_is_pack(c->shelf, c->name));
    STOW_TRY(read_contents(c));
    STOW_TRY(stow_pack_lay_out(segment_name, c->keys.shape[0], c->entries, options, out));
    stow_pack *pack = *out;
    for (int64_t k = 0; k < pack->counts.keys; k++) {
        const stow_key_row *key = &pack->keys[k];
        for (int64_t i = 0; i < key->count; i++)
            STOW_TRY(stow_shelf_read(c->shelf, array_name(c->name, key->text, k, i).text, NULL,
                                     &pack->views[key->first + i]));
    }
    return stow_pack_ready(pack);
}

stow_status stow_shelf_get_pack(const stow_shelf *shelf, const char *name, const char *segment_name,
                                const stow_shm_options *options, stow_pack **out) {
    STOW_CLEAR_OUT(out);
    STOW_NEED(shelf);
    contents c = {.shelf = shelf, .name = stow_bare_name(name)};
    stow_status status = stow_pack_keep_if(get(&c, segment_name, options, out), out);
    free(c.keys.data);
    free(c.lengths.data);
    free(c.forms.items);
    free(c.entries);
    return stow_shelf_explain(status, shelf, "get the pack", name);
}
