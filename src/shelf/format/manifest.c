#include "shelf/format/manifest.h"

#include "shelf/format/format.h"
#include "shelf/rows.h"

#include <stdlib.h>

stow_status stow_manifest_add(stow_manifest *manifest, stow_entry *entry) {
    stow_item item = {.entry = entry,
                      .spec = stow_spec_for_storage(stow_entry_spec(entry)),
                      .origin = entry->array ? STOW_FROM_MEMORY : STOW_FROM_SHELF,
                      .is_declared = entry->array != NULL,
                      .berth.volume = manifest->generation.file};
    if (entry->feed) item.origin = STOW_FROM_FEED;
    if (!STOW_RESERVE(&manifest->items, manifest->items.count + 1)) return STOW_NO_MEMORY();
    STOW_TRY(stow_count_rows(entry, &item.rows));
    manifest->items.items[manifest->items.count++] = item;
    return STOW_OK;
}

void stow_manifest_free(stow_manifest *manifest) {
    for (int64_t i = 0; i < manifest->items.count; i++) free(manifest->items.items[i].rows);
    free(manifest->items.items);
    free(manifest->linked.items);
}
