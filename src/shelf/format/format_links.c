/* Reading a generation together with the files that it links. The links themselves are for other
 * tools: the library goes by the table of links, and looks only inside the shelf. */
#include "shelf/format/format.h"
#include "shelf/rows.h"
#include "shelf/storage/directory.h"

static stow_berth *berth_of(stow_entry *entry, bool is_spare) {
    return is_spare ? &entry->spare : &entry->berth;
}

static bool is_unresolved(const stow_berth *berth) {
    return berth->volume.is_linked && berth->volume.bytes == 0;
}

static stow_status read_linked_file(const stow_path *directory, const stow_volume *volume,
                                    stow_catalog *catalog) {
    stow_file file;
    STOW_TRY(stow_open_linked(directory, volume, &file));
    catalog->generation.file = *volume;
    stow_status status = stow_format_read(&file, catalog);
    stow_file_drop(&file);
    bool is_identified = status == STOW_OK || status == STOW_ERR_UNSUPPORTED;
    if (!is_identified || catalog->generation.file.identity == volume->identity) return status;
    return STOW_FAIL(STOW_ERR_DAMAGED, "%s has been replaced by another file", file.path.text);
}

static stow_status fingerprint(const stow_entry *entry, uint64_t *result) {
    return stow_fingerprint(&entry->stored, &entry->attributes,
                            stow_attributes_find(&entry->attributes, STOW_ROWS_KEY), result);
}

static stow_status take_entry(stow_entry *entry, stow_entry *found, const stow_path *path) {
    if (!found) return STOW_FAIL(STOW_ERR_DAMAGED, "%s lacks it", path->text);
    entry->stored = found->stored;
    entry->berth = found->berth;
    entry->attributes = found->attributes;
    found->attributes = (stow_attributes){0};
    return fingerprint(entry, &entry->fingerprint);
}

/* A spare that cannot be used is only forgotten: the next commit writes another. */
static void take_spare(stow_entry *entry, const stow_entry *found) {
    uint64_t theirs = 0;
    bool is_twin = found && fingerprint(found, &theirs) == STOW_OK && theirs == entry->fingerprint;
    entry->spare = is_twin ? found->berth : (stow_berth){0};
}

/* Serves every entry from `first` on that lies in the same file. */
static stow_status resolve_file(const stow_path *directory, const stow_catalog *catalog,
                                int64_t first, bool is_spare) {
    stow_entry *entry = catalog->entries.items[first];
    stow_volume volume = berth_of(entry, is_spare)->volume;
    stow_path path = stow_volume_path(directory, &volume);
    stow_catalog linked = {0};
    stow_status status = read_linked_file(directory, &volume, &linked);
    for (int64_t i = first; i < catalog->entries.count && (is_spare || status == STOW_OK); i++) {
        entry = catalog->entries.items[i];
        if (!stow_same_volume(&berth_of(entry, is_spare)->volume, &volume)) continue;
        stow_entry *found = status == STOW_OK ? stow_catalog_find(&linked, entry->name) : NULL;
        if (is_spare)
            take_spare(entry, found);
        else
            status = take_entry(entry, found, &path);
    }
    stow_catalog_free(&linked);
    if (is_spare) return STOW_OK;
    return stow_explain(status, "generation %" PRId64 " links \"%s\"", stow_catalog_number(catalog),
                        entry->name);
}

stow_status stow_format_resolve_links(const stow_path *directory, stow_catalog *catalog,
                                      bool with_spares) {
    for (int is_spare = 0; is_spare < 2; is_spare++) {
        for (int64_t i = 0; i < catalog->entries.count; i++) {
            stow_berth *berth = berth_of(catalog->entries.items[i], is_spare);
            if (is_spare && !with_spares) *berth = (stow_berth){0};
            if (is_unresolved(berth)) STOW_TRY(resolve_file(directory, catalog, i, is_spare));
        }
    }
    return STOW_OK;
}
