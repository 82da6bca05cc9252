#include "shelf/local/record.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

#define MAGIC "STOWLOC"
#define MOST_BYTES (4 * STOW_GIB)

static stow_text name_of(int64_t slot) {
    stow_text name;
    snprintf(name.text, sizeof name.text, STOW_RECORD_PREFIX "%" PRId64, slot);
    return name;
}

static uint64_t hash_of(const stow_bytes *file) {
    const size_t skipped = offsetof(stow_local_record, format);
    return stow_hash(file->items + skipped, (size_t)file->count - skipped, 0);
}

stow_status stow_record_delete(const stow_directory *directory, int slot) {
    return stow_member_set(directory, name_of(slot).text, false);
}

/* In place: a torn record is that of a commit which never returned, and the other slot has one. */
static stow_status write_file(const stow_directory *directory, int64_t slot,
                              const stow_bytes *bytes) {
    stow_file file;
    int64_t was = 0;
    STOW_TRY(
        stow_member_open(directory, name_of(slot).text, O_WRONLY | O_CREAT | O_NOFOLLOW, &file));
    stow_status status = stow_file_size(&file, &was);
    if (status == STOW_OK) status = stow_file_write(&file, bytes->items, bytes->count, 0);
    if (status == STOW_OK && was > bytes->count) status = stow_file_resize(&file, bytes->count);
    if (status == STOW_OK) status = stow_file_sync(&file);
    STOW_TRY(stow_file_close(&file, status));
    return was == 0 ? stow_directory_sync(directory, ".") : STOW_OK;
}

stow_status stow_record_write(const stow_directory *directory, const stow_local_record *record,
                              const stow_catalog *catalog) {
    stow_bytes bytes = {0};
    stow_status status = stow_bytes_append(&bytes, record, sizeof *record);
    if (status == STOW_OK) status = stow_catalog_encode(catalog, &bytes);
    if (status == STOW_OK) {
        stow_local_record *head = (stow_local_record *)(void *)bytes.items;
        memcpy(head->magic, MAGIC, sizeof MAGIC);
        head->format = STOW_RECORD_FORMAT;
        head->hash = hash_of(&bytes);
        status = write_file(directory, record->id.slot, &bytes);
    }
    free(bytes.items);
    if (status == STOW_OK) return STOW_OK;
    const stow_message cause = stow_keep_message();
    (void)stow_record_delete(directory, (int)record->id.slot);
    return STOW_FAIL(status, "%s", cause.text);
}

static stow_status read_file(const stow_file *file, int slot, stow_bytes *bytes) {
    int64_t size = 0;
    STOW_TRY(stow_file_size(file, &size));
    if (size == 0) return STOW_OK; /* its commit was killed */
    if (size < (int64_t)sizeof(stow_local_record) || size > MOST_BYTES) return STOW_ERR_DAMAGED;
    if (!STOW_RESERVE(bytes, size)) return STOW_NO_MEMORY();
    STOW_TRY(stow_file_read(file, bytes->items, bytes->count = size, 0));
    const stow_local_record *record = stow_record_in(bytes);
    if (memcmp(record->magic, MAGIC, sizeof MAGIC) != 0 || record->hash != hash_of(bytes))
        return STOW_ERR_DAMAGED;
    if (record->format != STOW_RECORD_FORMAT)
        return STOW_FAIL(STOW_ERR_UNSUPPORTED, "a newer Stowage wrote %s", file->path.text);
    return record->id.slot == slot ? STOW_OK : STOW_ERR_DAMAGED;
}

stow_status stow_records_read(const stow_directory *directory, stow_records *records) {
    stow_bytes *files = records->files;
    for (int slot = 0; slot < STOW_LOCAL_SLOTS && !directory->is_one_file; slot++) {
        stow_file file;
        stow_status status = stow_member_open(directory, name_of(slot).text, O_RDONLY, &file);
        if (status != STOW_OK && file.error == ENOENT) continue;
        records->present |= 1U << slot;
        if (status == STOW_OK) status = read_file(&file, slot, &files[slot]);
        stow_file_drop(&file);
        if (status != STOW_ERR_DAMAGED) STOW_TRY(status);
        if (status == STOW_OK) continue;
        files[slot].count = 0;
        records->has_damage = true;
        stow_set_message("%s, the record of a local commit, is damaged", file.path.text);
    }
    const stow_local_record *first = stow_record_in(&files[0]), *second = stow_record_in(&files[1]);
    if (second && (!first || second->sequence > first->sequence))
        *records = (stow_records){{files[1], files[0]}, records->present, records->has_damage};
    return STOW_OK;
}

bool stow_record_is_live(const stow_local_record *record, const stow_history *history) {
    const int64_t number = record->info.generation;
    return number == stow_history_highest(history) &&
           (number == 0 || number == history->latest || stow_history_find(history, number));
}

void stow_records_free(stow_records *records) {
    for (int slot = 0; slot < STOW_LOCAL_SLOTS; slot++) free(records->files[slot].items);
}
