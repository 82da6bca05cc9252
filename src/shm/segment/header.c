/* Everything here reads with pread(): a mapping of a truncated file would raise SIGBUS. */
#include "shm/segment/header.h"

#include "core/base/hash.h"
#include "shm/segment/locks.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define DAMAGED(...) stow_explain(STOW_FAIL(STOW_ERR_DAMAGED, __VA_ARGS__), "it is damaged")

uint64_t stow_label_checksum(const stow_label *label) {
    return stow_hash(label, offsetof(stow_label, checksum), 0);
}

static stow_status check_private(const struct stat *about) {
    if (about->st_uid != geteuid())
        return STOW_FAIL(STOW_ERR_DENIED, "it belongs to user %u; choose another name or directory",
                         about->st_uid);
    if (!S_ISREG(about->st_mode))
        return STOW_FAIL(STOW_ERR_DENIED, "it is not a regular file; delete it");
    if ((about->st_mode & 0077) == 0) return STOW_OK;
    return STOW_FAIL(STOW_ERR_DENIED, "it has mode %04o, and must have 0600; delete it",
                     about->st_mode & 07777);
}

stow_status stow_segment_open_file(const stow_place *place, int *descriptor) {
    stow_path path = stow_place_path(place);
    struct stat about = {0};
    *descriptor = open(path.text, O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
    if (*descriptor < 0) {
        if (errno == ENOENT) return STOW_FAIL(STOW_ERR_NOT_FOUND, "there is no such segment");
        stow_status status = stow_io_error("open", "it");
        if (lstat(path.text, &about) == 0) STOW_TRY(check_private(&about));
        return status;
    }
    stow_status status =
        fstat(*descriptor, &about) == 0 ? check_private(&about) : stow_io_error("examine", "it");
    if (status != STOW_OK) close(*descriptor);
    return status;
}

static stow_status check_header(const stow_header *header, int64_t bytes) {
    const stow_label *label = &header->label;
    if (bytes < 0) return stow_io_error("read", "it");
    if (bytes < (int64_t)sizeof *header) return DAMAGED("it ends within its header");
    if (memcmp(label->magic, STOW_SHM_MAGIC, sizeof label->magic) != 0 ||
        label->version != ~label->version_inverted)
        return DAMAGED("it does not start as a segment does");
    if (label->version != STOW_SHM_VERSION)
        return STOW_FAIL(STOW_ERR_UNSUPPORTED,
                         "it has version %u, and Stowage %s knows version %d; use the Stowage that "
                         "made it",
                         label->version, stow_version(), STOW_SHM_VERSION);
    if (label->checksum != stow_label_checksum(label))
        return DAMAGED("its header fails its checksum");
    if (label->table_bytes < 0 || label->table_bytes > STOW_MOST_TABLE_BYTES ||
        label->data_bytes < 0 || label->data_bytes > STOW_MAX_BYTES || header->is_ready > 1 ||
        header->is_disowned > 1 || (header->tenure & 3) > STOW_UNTIL_REMOVED)
        return DAMAGED("its header is impossible");
    return STOW_OK;
}

static stow_lifetime lifetime_of(const stow_header *header, const stow_place *place) {
    if (stow_parcel_channel(place)) return STOW_UNTIL_TAKEN;
    stow_lifetime lifetime = (stow_lifetime)(header->tenure & 3);
    return header->is_ready && stow_tenure_is(header->tenure, place, lifetime) ? lifetime
                                                                               : STOW_WHILE_USED;
}

static stow_shm_state state_of(const stow_segment_state *seen, bool has_creator,
                               bool was_orphaned) {
    if (seen->lifetime != STOW_WHILE_USED) return STOW_SHM_LIVE;
    if (was_orphaned) return STOW_SHM_OWNER_DEAD;
    if (!seen->is_ready) return has_creator ? STOW_SHM_STARTING : STOW_SHM_ABANDONED;
    return seen->in_use ? STOW_SHM_LIVE : STOW_SHM_ABANDONED;
}

static stow_status check_size(int descriptor, stow_segment_state *seen) {
    struct stat about;
    if (fstat(descriptor, &about) != 0) return stow_io_error("examine", "it");
    seen->file_bytes = about.st_size;
    int64_t needed = stow_segment_file_bytes(&seen->label);
    if (!seen->is_ready || seen->file_bytes >= needed) return STOW_OK;
    return DAMAGED("it is truncated to %" PRId64 " of its %" PRId64 " bytes", seen->file_bytes,
                   needed);
}

/* A process locks before it writes the header and writes it before it unlocks, so the locks are
 * examined between two readings. */
stow_status stow_segment_read_state(int descriptor, const stow_place *place,
                                    stow_segment_state *seen) {
    stow_header before, after;
    int64_t bytes = pread(descriptor, &before, sizeof before, 0);
    stow_status status = bytes == 0 ? STOW_OK : check_header(&before, bytes);
    bool has_creator = stow_byte_holder(descriptor, STOW_CREATOR_BYTE) != STOW_FREE;
    *seen = (stow_segment_state){.state = STOW_SHM_UNREADABLE,
                                 .in_use = stow_byte_holder(descriptor, stow_use_byte(place)) ==
                                           STOW_SHARED};
    (void)check_size(descriptor, seen);
    STOW_TRY(status);
    if (bytes == 0) {
        seen->state = state_of(seen, seen->in_use, false);
        return STOW_OK;
    }
    STOW_TRY(check_header(&after, pread(descriptor, &after, sizeof after, 0)));
    seen->label = after.label;
    seen->is_ready = after.is_ready;
    STOW_TRY(check_size(descriptor, seen));
    seen->lifetime = lifetime_of(&after, place);
    if (seen->lifetime == STOW_WHILE_USED) seen->lifetime = lifetime_of(&before, place);
    bool is_first_name = after.label.name_hash == stow_place_hash(place);
    seen->state = state_of(seen, has_creator, is_first_name && !has_creator && !after.is_disowned);
    return STOW_OK;
}

stow_status stow_segment_read_table(int descriptor, const stow_label *label, char **table) {
    size_t bytes = (size_t)label->table_bytes;
    if (!(*table = malloc(bytes + 1))) return STOW_NO_MEMORY();
    ssize_t got = pread(descriptor, *table, bytes, sizeof(stow_header));
    if (got < 0) return stow_io_error("read", "it");
    if ((size_t)got == bytes && stow_hash(*table, bytes, 0) == label->table_checksum)
        return STOW_OK;
    return DAMAGED("its table fails its checksum");
}
