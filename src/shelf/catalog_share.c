/* A catalog as one message: each entry's struct, then each of its attributes' structs. */
#include "shelf/catalog.h"
#include "team/agree.h"

#include <stdlib.h>
#include <string.h>

static int64_t packed_bytes(const stow_attribute *attribute) {
    return stow_round_up((int64_t)sizeof *attribute + stow_attribute_bytes(attribute), 16);
}

#define ENTRY_BYTES stow_round_up(sizeof(stow_entry), 16)

/* Measures the message; given somewhere to put it, also writes it. */
static int64_t pack(const stow_catalog *catalog, char *message) {
    int64_t at = 0;
    for (int64_t i = 0; i < catalog->entries.count; i++) {
        const stow_entry *entry = catalog->entries.items[i];
        if (message) memcpy(message + at, entry, sizeof *entry);
        at += ENTRY_BYTES;
        for (int64_t j = 0; j < entry->attributes.count; j++) {
            const stow_attribute *attribute = entry->attributes.items[j];
            if (message)
                memcpy(message + at, attribute,
                       sizeof *attribute + (size_t)stow_attribute_bytes(attribute));
            at += packed_bytes(attribute);
        }
    }
    return at;
}

static stow_status unpack(stow_catalog *catalog, const char *message, int64_t bytes) {
    for (int64_t at = 0; at < bytes;) {
        const stow_entry *sent = (const stow_entry *)(message + at);
        at += ENTRY_BYTES;
        stow_entry *entry = NULL;
        STOW_TRY(stow_catalog_enter(catalog, sent->name, &entry));
        *entry = *sent;
        entry->feed = NULL;
        entry->attributes = (stow_attributes){0};
        for (int64_t j = 0; j < sent->attributes.count; j++) {
            const stow_attribute *attribute = (const stow_attribute *)(message + at);
            at += packed_bytes(attribute);
            stow_attr attr = stow_attribute_as_attr(attribute);
            STOW_TRY(stow_attributes_put(&entry->attributes, &attr, false, NULL));
        }
    }
    return STOW_OK;
}

stow_status stow_catalog_share(const stow_team *team, stow_catalog *catalog) {
    if (team->size == 1) return STOW_OK;
    struct {
        stow_generation generation;
        int64_t bytes;
    } header = {catalog->generation, pack(catalog, NULL)};
    STOW_TRY(stow_team_broadcast(team, &header, sizeof header, 0));
    catalog->generation = header.generation;
    char *message = calloc((size_t)header.bytes + 1, 1);
    stow_status status = stow_agree(team, message ? STOW_OK : STOW_NO_MEMORY());
    if (status == STOW_OK) {
        pack(catalog, message);
        status = stow_team_broadcast(team, message, header.bytes, 0);
        if (status == STOW_OK && team->rank != 0) status = unpack(catalog, message, header.bytes);
        status = stow_agree(team, status);
    }
    free(message);
    return status;
}
