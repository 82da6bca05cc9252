#include "hdf5/h5_header.h"

#include "core/geometry/box.h"

#include <stdlib.h>
#include <string.h>

/* From "Version 2 Data Object Header Prefix" in the specification of the HDF5 file format. */
enum { WIDTH_BITS = 0x03, HAS_CREATION_ORDER = 0x04, HAS_PHASE_CHANGE = 0x10, HAS_TIMES = 0x20 };
enum { SIGNATURE_BYTES = 4, FLAGS_AT = 5, LONGEST_PREFIX = 34, CHECKSUM_BYTES = 4 };
enum { CONTINUATION_MESSAGE = 0x10, CONTINUATION_BYTES = 16 };

static uint32_t rotate(uint32_t word, int bits) { return word << bits | word >> (32 - bits); }

/* Bob Jenkins's lookup3, which HDF5 uses and does not make public. */
static uint32_t lookup3(const char *data, int64_t bytes) {
    static const int mixing[] = {4, 6, 8, 16, 19, 4}, finishing[] = {14, 11, 25, 16, 4, 14, 24};
    uint32_t seed = 0xdeadbeef + (uint32_t)bytes, state[3] = {seed, seed, seed}, words[3];
    for (int64_t at = 0; at < bytes; at += (int64_t)sizeof words) {
        for (int i = 0; i < 6 && at > 0; i++) {
            uint32_t *a = &state[i % 3], *b = &state[(i + 1) % 3], *c = &state[(i + 2) % 3];
            *a = (*a - *c) ^ rotate(*c, mixing[i]);
            *c += *b;
        }
        memset(words, 0, sizeof words);
        memcpy(words, data + at, (size_t)stow_min64(bytes - at, sizeof words));
        for (int i = 0; i < 3; i++) state[i] += words[i];
    }
    for (int i = 0; i < 7; i++) {
        uint32_t *c = &state[(i + 2) % 3], b = state[(i + 1) % 3];
        *c = (*c ^ b) - rotate(b, finishing[i]);
    }
    return state[2];
}

static stow_status damaged(int64_t offset) {
    return STOW_FAIL(STOW_ERR_DAMAGED, "the object header at byte %" PRId64 " fails its checksum",
                     offset);
}

static stow_status list_continuations(const char *messages, int64_t bytes, int flags,
                                      stow_h5_header *list) {
    int64_t heading = flags & HAS_CREATION_ORDER ? 6 : 4;
    for (int64_t at = 0; at + heading + CONTINUATION_BYTES <= bytes;) {
        uint16_t size = 0;
        stow_h5_chunk next = {0};
        memcpy(&size, messages + at + 1, sizeof size);
        memcpy(&next, messages + at + heading, CONTINUATION_BYTES);
        if (messages[at] == CONTINUATION_MESSAGE) STOW_TRY(STOW_APPEND(list, next));
        at += heading + size;
    }
    return STOW_OK;
}

/* Adds the chunks that this one leads to. Its messages begin after `skipped` bytes. */
static stow_status read_chunk(const stow_file *file, int64_t which, int skipped, int flags,
                              stow_h5_header *list) {
    stow_h5_chunk c = list->items[which];
    int64_t summed = c.bytes - CHECKSUM_BYTES;
    char *data = list->items[which].data = malloc((size_t)c.bytes);
    if (!data) return STOW_NO_MEMORY();
    stow_status status = stow_file_read(file, data, c.bytes, c.offset);
    if (status == STOW_OK)
        status = memcmp(data + summed, &(uint32_t){lookup3(data, summed)}, CHECKSUM_BYTES) == 0
                     ? list_continuations(data + skipped, summed - skipped, flags, list)
                     : damaged(c.offset);
    return status;
}

/* The chunks must fit the file together, which also ends a chain that goes round in a circle. */
static stow_status read_chunks(const stow_file *file, int64_t file_bytes, stow_h5_chunk first,
                               int prefix_bytes, int flags, stow_h5_header *list) {
    stow_status status = STOW_APPEND(list, first);
    for (int64_t i = 0, room = file_bytes; i < list->count && status == STOW_OK; i++) {
        stow_h5_chunk c = list->items[i];
        int skipped = i == 0 ? prefix_bytes : SIGNATURE_BYTES;
        if (c.bytes < skipped + CHECKSUM_BYTES || c.bytes > room || c.offset < 0 ||
            c.offset > file_bytes - c.bytes) {
            status = damaged(first.offset);
        } else {
            status = read_chunk(file, i, skipped, flags, list);
            room -= c.bytes;
        }
    }
    if (status != STOW_OK) stow_h5_header_free(list);
    return status;
}

stow_status stow_h5_read_header(const stow_file *file, int64_t file_bytes, int64_t offset,
                                stow_h5_header *header) {
    uint8_t prefix[LONGEST_PREFIX] = {0};
    stow_h5_header_free(header);
    STOW_TRY(stow_file_read(file, prefix, stow_min64(file_bytes - offset, sizeof prefix), offset));
    if (memcmp(prefix, "OHDR", SIGNATURE_BYTES) != 0) return STOW_OK;
    int flags = prefix[FLAGS_AT], width = 1 << (flags & WIDTH_BITS);
    int size_at = FLAGS_AT + 1 + (flags & HAS_TIMES ? 16 : 0) + (flags & HAS_PHASE_CHANGE ? 4 : 0);
    uint64_t size = 0;
    memcpy(&size, prefix + size_at, (size_t)width);
    if (size > (uint64_t)file_bytes) return damaged(offset);
    stow_h5_chunk first = {offset, size_at + width + (int64_t)size + CHECKSUM_BYTES, NULL};
    return read_chunks(file, file_bytes, first, size_at + width, flags, header);
}

bool stow_h5_header_copy(const stow_h5_header *header, void *data, int64_t bytes, int64_t offset) {
    for (int64_t i = 0; i < header->count; i++) {
        const stow_h5_chunk *c = &header->items[i];
        int64_t skipped = offset - c->offset;
        if (skipped < 0 || skipped >= c->bytes) continue;
        memcpy(data, c->data + skipped, (size_t)stow_min64(bytes, c->bytes - skipped));
        return true;
    }
    return false;
}

void stow_h5_header_free(stow_h5_header *header) {
    for (int64_t i = 0; i < header->count; i++) free(header->items[i].data);
    free(header->items);
    *header = (stow_h5_header){0};
}
