#include "shelf/import/feed.h"

#include "team/agree.h"

#include <stdlib.h>

typedef struct change {
    stow_shelf *shelf;
    stow_catalog *found;
    stow_entry_test *is_replaced;
    const void *context;
} change;

static bool is_affected(const change *c, const stow_entry *entry) {
    return stow_catalog_find(c->found, entry->name) ||
           (c->is_replaced && c->is_replaced(c->context, entry));
}

/* All that can fail. It leaves nothing but vacant entries. */
static stow_status prepare(const change *c) {
    stow_catalog *catalog = &c->shelf->catalog;
    for (int64_t i = 0; i < c->found->entries.count; i++) {
        stow_entry *found = c->found->entries.items[i], *entry = NULL;
        /* The other ranks only need to know that there is one. */
        if (!found->feed && !(found->feed = calloc(1, sizeof *found->feed)))
            return STOW_NO_MEMORY();
        STOW_TRY(stow_catalog_check_nesting(catalog, found->name));
        STOW_TRY(stow_catalog_enter(catalog, found->name, &entry));
    }
    int64_t hidden = c->shelf->removed.count;
    for (int64_t i = 0; i < catalog->entries.count; i++) {
        const stow_entry *entry = catalog->entries.items[i];
        if (!is_affected(c, entry)) continue;
        if (entry->array)
            return STOW_FAIL(STOW_ERR_STATE, "\"%s\" is declared already", entry->name);
        hidden++;
    }
    return STOW_RESERVE(&c->shelf->removed, hidden) ? STOW_OK : STOW_NO_MEMORY();
}

/* The attributes count as edits, so that they outlive a change of generation. */
static void move_in(stow_entry *entry, stow_entry *found) {
    entry->feed = found->feed;
    entry->stored = found->stored;
    entry->attributes = found->attributes;
    found->feed = NULL;
    found->attributes = (stow_attributes){0};
    for (int64_t i = 0; i < entry->attributes.count; i++)
        entry->attributes.items[i]->is_edited = true;
}

stow_status stow_shelf_feed(stow_shelf *shelf, stow_catalog *found, stow_entry_test *is_replaced,
                            const void *context) {
    change c = {shelf, found, is_replaced, context};
    STOW_TRY(stow_catalog_share(shelf->team, found));
    stow_status status = stow_agree(shelf->team, prepare(&c));
    for (int64_t i = 0; i < shelf->catalog.entries.count && status == STOW_OK; i++) {
        stow_entry *entry = shelf->catalog.entries.items[i];
        stow_entry *newcomer = stow_catalog_find(found, entry->name);
        if (is_affected(&c, entry)) stow_shelf_hide(shelf, entry);
        if (newcomer) move_in(entry, newcomer);
    }
    stow_catalog_drop_vacant(&shelf->catalog);
    return status;
}
