#include "local/recycled.h"

#include "core/copy/strided.h"
#include "core/os/pages.h"
#include "core/os/rlimits.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#define GROWTH_STEP (32 * STOW_MIB)
#define LEAST_STREAMED (64 * STOW_KIB)

void stow_recycled_close(stow_recycled *r) {
    if (r->mapping) stow_pages_unmap(r->mapping, r->capacity);
    stow_file_drop(&r->file);
    *r = (stow_recycled){0};
}

/* A cleaner of /tmp may have taken or emptied it since the last commit. */
static bool is_still_there(const stow_recycled *r, const char *path) {
    struct stat named, held;
    return r->file.is_open && stat(path, &named) == 0 && fstat(r->file.descriptor, &held) == 0 &&
           named.st_ino == held.st_ino && named.st_dev == held.st_dev &&
           held.st_size == r->capacity;
}

static bool is_in_memory(const stow_file *file) {
    struct statfs info;
    return fstatfs(file->descriptor, &info) == 0 && info.f_type == TMPFS_MAGIC;
}

/* Pages of a file in memory count against the job, which is killed for one too many. */
static stow_status take_memory(const stow_file *file, int64_t from, int64_t to, int sharers) {
    for (int64_t at = from; at < to; at += GROWTH_STEP) {
        const int64_t step = stow_min64(GROWTH_STEP, to - at), room = stow_memory_room();
        if (step * sharers > room || to - at > room)
            return stow_explain(stow_no_memory_room(stow_max64(to - at, step * sharers), room),
                                "cannot extend %s", file->path.text);
        do errno = posix_fallocate(file->descriptor, at, step);
        while (errno == EINTR);
        if (errno) return stow_io_error("extend", file->path.text);
    }
    return STOW_OK;
}

/* A disk's file is not mapped, since its errors would come as signals. Nor is any under a limit on
 * addresses, to which the program has the first claim. */
static stow_status resize(stow_recycled *r, int64_t capacity, int sharers) {
    if (r->mapping) stow_pages_unmap(r->mapping, r->capacity);
    r->mapping = NULL;
    if (capacity > stow_largest_file()) return stow_no_file_room(capacity, stow_largest_file());
    const bool in_memory = is_in_memory(&r->file);
    if (in_memory) STOW_TRY(take_memory(&r->file, r->capacity, capacity, sharers));
    STOW_TRY(stow_file_resize(&r->file, r->capacity = capacity));
    if (in_memory && stow_address_room(false) >= STOW_MAX_BYTES)
        r->mapping = stow_pages_map_file(r->file.descriptor, capacity, true);
    if (r->mapping) madvise(r->mapping, (size_t)capacity, MADV_DONTFORK);
    if (r->mapping) stow_pages_prefault(r->mapping, capacity);
    return STOW_OK;
}

/* A file that has grown once gets a margin, as a ragged array will do so again. */
stow_status stow_recycled_prepare(stow_recycled *r, const char *path, int64_t bytes, int sharers) {
    if (!is_still_there(r, path)) {
        stow_recycled_close(r);
        STOW_TRY(stow_file_open(&r->file, path, O_RDWR | O_CREAT | O_TRUNC | O_NOFOLLOW));
    }
    const int64_t needed = stow_round_up(bytes, stow_page_bytes());
    if (needed <= r->capacity && 2 * needed > r->capacity) return STOW_OK;
    const int64_t margin = r->capacity ? stow_round_up(needed / 32, stow_page_bytes()) : 0;
    return resize(r, needed + margin, sharers);
}

static uint64_t link_to(uint64_t chain, uint64_t hash) { return STOW_HASH(hash, chain); }

uint64_t stow_extend_chain(uint64_t chain, const void *data, int64_t bytes) {
    return link_to(chain, stow_hash(data, (size_t)bytes, 0));
}

stow_status stow_recycled_put(const stow_recycled *r, int64_t offset, const void *data,
                              int64_t bytes, uint64_t *hash) {
    if (!r->mapping) {
        if (hash) *hash = stow_extend_chain(*hash, data, bytes);
        return stow_file_write(&r->file, data, bytes, offset);
    }
    stow_strided copy;
    stow_hasher hasher;
    stow_strided_compile(&copy, 1, &bytes, 1, &(int64_t){1}, &(int64_t){1},
                         bytes >= LEAST_STREAMED);
    if (hash) stow_hasher_start(copy.plane.hasher = &hasher, data, bytes);
    stow_strided_run(&copy, r->mapping + offset, data);
    if (hash) *hash = link_to(*hash, stow_hasher_finish(&hasher));
    return STOW_OK;
}

stow_status stow_recycled_get(const stow_recycled *r, int64_t offset, int64_t bytes, char *buffer,
                              const char **data) {
    *data = r->mapping ? r->mapping + offset : buffer;
    return r->mapping ? STOW_OK : stow_file_read(&r->file, buffer, bytes, offset);
}
