/* Creating a segment. The name is claimed first, so that the losers of a race spend no memory. */
#include "core/base/hash.h"
#include "core/os/pages.h"
#include "core/os/rlimits.h"
#include "shm/segment/deadline.h"
#include "shm/segment/locks.h"
#include "shm/segment/process.h"
#include "shm/segment/reclaim.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <time.h>
#include <unistd.h>

static stow_status no_room(const stow_segment *segment) {
    return STOW_FAIL(
        STOW_ERR_MEMORY,
        "there is no room for its %" PRId64
        " bytes in %s; see `stowage shm ls` and `stowage shm clean`, or set STOW_SHM_DIR",
        stow_segment_file_bytes(&segment->label), segment->place.directory);
}

static stow_status write_failed(const stow_segment *segment) {
    bool is_full = errno == ENOSPC || errno == EDQUOT || errno == EFBIG;
    return is_full ? no_room(segment) : stow_io_error("write", "it");
}

static stow_status write_whole(const stow_segment *segment, int descriptor, const void *data,
                               int64_t bytes, int64_t offset) {
    for (int64_t done = 0; done < bytes;) {
        errno = ENOSPC; /* if nothing is written and no reason given */
        ssize_t wrote =
            pwrite(descriptor, (const char *)data + done, (size_t)(bytes - done), offset + done);
        if (wrote <= 0 && errno != EINTR) return write_failed(segment);
        done += stow_max64(wrote, 0);
    }
    return STOW_OK;
}

/* Until it is locked, the empty file looks like a leftover, and another creator may reclaim it. */
static stow_status settle_in(stow_segment *segment, int descriptor, const stow_header *header,
                             int role) {
    bool taken = false;
    STOW_TRY(stow_byte_take(descriptor, stow_use_byte(&segment->place), STOW_SHARED, &taken));
    if (!taken || !stow_is_named(descriptor, &segment->place)) return STOW_OK;
    STOW_TRY(stow_byte_take(descriptor, STOW_CREATOR_BYTE, STOW_ALONE, &taken));
    STOW_TRY(stow_byte_take(descriptor, role, STOW_ALONE, &taken));
    if (fchmod(descriptor, 0600) != 0) return stow_io_error("set the mode of", "it");
    STOW_TRY(write_whole(segment, descriptor, header, sizeof *header, 0));
    return stow_segment_anchor(segment, descriptor);
}

/* It has won if the segment then has its header. */
static stow_status try_claiming(stow_segment *segment, const stow_header *header, int role) {
    stow_path path = stow_place_path(&segment->place);
    stow_process_enter();
    int descriptor = open(path.text, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    stow_status status = descriptor >= 0   ? settle_in(segment, descriptor, header, role)
                         : errno == EEXIST ? STOW_OK
                                           : write_failed(segment);
    if (descriptor >= 0 && status != STOW_OK && stow_is_named(descriptor, &segment->place))
        unlink(path.text);
    if (descriptor >= 0) close(descriptor);
    stow_process_leave();
    return status;
}

static stow_status name_is_taken(const stow_segment_state *seen) {
    if (seen->in_use) return STOW_FAIL(STOW_ERR_CONFLICT, "the name is in use");
    return STOW_FAIL(STOW_ERR_CONFLICT, "a segment of that name %s; attach to it, or remove it",
                     seen->lifetime == STOW_UNTIL_TAKEN ? "is waiting to be taken" : "is kept");
}

static stow_status claim(stow_segment *segment, const stow_header *header, int role) {
    stow_deadline deadline = stow_deadline_after(STOW_REMOVAL_PATIENCE);
    for (;;) {
        STOW_TRY(try_claiming(segment, header, role));
        if (segment->header) return STOW_OK;
        stow_segment_state seen;
        stow_outcome outcome;
        stow_status status = stow_reclaim(&segment->place, STOW_LEFTOVERS, &seen, &outcome);
        if (status == STOW_ERR_DAMAGED)
            return stow_explain(status, "`stowage shm clean` would free the name");
        if (status != STOW_OK && status != STOW_ERR_NOT_FOUND) return status;
        if (outcome == STOW_SPARED) return name_is_taken(&seen);
        if (outcome == STOW_UNSETTLED && !stow_nap(&deadline)) return stow_removal_is_stuck();
    }
}

/* A tmpfs may be larger than the memory behind it, and the kernel then kills rather than refuses.
 */
static stow_status check_room(const stow_segment *segment) {
    int64_t bytes = stow_segment_file_bytes(&segment->label);
    struct statfs about;
    if (statfs(segment->place.directory, &about) != 0) return STOW_OK;
    int64_t blocks = stow_divide_up(bytes, about.f_bsize) - (segment->header ? 1 : 0);
    if (about.f_blocks > 0 && blocks > (int64_t)about.f_bavail) return no_room(segment);
    return about.f_type == TMPFS_MAGIC ? stow_memory_claim(bytes) : STOW_OK;
}

static stow_status write_pieces(stow_segment *segment, const stow_contents *contents) {
    int64_t start = stow_data_offset(&segment->label);
    for (const stow_piece *p = contents->pieces; p < contents->pieces + contents->piece_count; p++)
        STOW_TRY(write_whole(segment, segment->probe, p->from, p->bytes, start + p->offset));
    do errno = posix_fallocate(segment->probe, start, contents->data_bytes); /* the gaps */
    while (errno == EINTR);
    if (errno != 0) return write_failed(segment);
    stow_pages_prefault(segment->data, contents->data_bytes);
    return STOW_OK;
}

static stow_status reserve(stow_segment *segment, const stow_contents *contents) {
    STOW_TRY(stow_segment_open_file(&segment->place, &segment->probe));
    STOW_TRY(check_room(segment));
    STOW_TRY(write_whole(segment, segment->probe, contents->table, contents->table_bytes,
                         sizeof(stow_header)));
    if (ftruncate(segment->probe, stow_segment_file_bytes(&segment->label)) != 0)
        return write_failed(segment);
    STOW_TRY(stow_segment_map(segment, true));
    if (contents->piece_count > 0)
        STOW_TRY(write_pieces(segment, contents));
    else if (!stow_pages_populate(segment->data, contents->data_bytes, true))
        return no_room(segment);
    if (contents->role == STOW_NO_ROLE) stow_segment_drop_probe(segment);
    return STOW_OK;
}

static stow_label label_for(const stow_place *place, const stow_contents *contents) {
    stow_label label = {.magic = STOW_SHM_MAGIC,
                        .version = STOW_SHM_VERSION,
                        .version_inverted = ~(uint32_t)STOW_SHM_VERSION,
                        .kind = contents->kind,
                        .table_bytes = contents->table_bytes,
                        .data_bytes = contents->data_bytes,
                        .table_checksum =
                            stow_hash(contents->table, (size_t)contents->table_bytes, 0),
                        .identity = stow_random_identity(),
                        .name_hash = stow_place_hash(place),
                        .creator = getpid(),
                        .made = time(NULL)};
    label.checksum = stow_label_checksum(&label);
    return label;
}

/* A file that grows past the limit raises a fatal signal. */
static stow_status check_file_limit(const stow_segment *segment) {
    int64_t bytes = stow_segment_file_bytes(&segment->label), largest = stow_largest_file();
    return bytes <= largest || largest == STOW_MAX_BYTES ? STOW_OK
                                                         : stow_no_file_room(bytes, largest);
}

stow_status stow_segment_make(const stow_place *place, const stow_contents *contents,
                              const stow_shm_options *options, stow_segment **out) {
    options = stow_shm_options_or_defaults(options);
    *out = NULL;
    if (contents->data_bytes < 0 || contents->data_bytes > STOW_MAX_BYTES)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "its size must be from 0 to 2^58 bytes");
    stow_segment *segment = stow_segment_allocate(place);
    if (!segment) return STOW_NO_MEMORY();
    segment->label = label_for(place, contents);
    segment->is_creator = true;
    segment->is_read_only = options->read_only;
    stow_sweep_if_due(place);
    if (check_room(segment) != STOW_OK) stow_sweep(place);
    stow_header header = {.label = segment->label, .tenure = stow_tenure(place, options->lifetime)};
    stow_status status = check_file_limit(segment);
    if (status == STOW_OK) status = claim(segment, &header, contents->role);
    if (status == STOW_OK) status = reserve(segment, contents);
    if (status == STOW_OK)
        *out = segment;
    else
        stow_segment_close(segment);
    return status;
}

stow_status stow_segment_create(const char *name, int64_t bytes, const stow_shm_options *options,
                                stow_segment **out) {
    STOW_CLEAR_OUT(out);
    stow_place place;
    stow_contents contents = {.kind = STOW_SHM_BYTES, .table = "", .data_bytes = bytes};
    stow_status status = stow_place_for_new(name, options, &place);
    if (status == STOW_OK) status = stow_segment_make(&place, &contents, options, out);
    return stow_segment_explain(status, "create", STOW_SHM_BYTES, &place);
}
