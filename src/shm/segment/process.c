#include "shm/segment/process.h"

#include "core/os/pages.h"
#include "core/os/rlimits.h"
#include "shm/segment/reclaim.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>

/* Sharing one lets a copy notice that two handles' views overlap, and ThreadSanitizer see races. */
typedef struct stow_shm_mapping {
    char *start;
    int64_t bytes, users;
    dev_t device;
    ino_t inode;
    bool writable;
} mapping;

int stow_fork_depth;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local int nesting;
static LIST_HEAD(, stow_segment) enrolled;

static void in_child(void) {
    stow_fork_depth++;
    stow_process_leave();
}

static void watch_forks(void) { pthread_atfork(stow_process_enter, stow_process_leave, in_child); }

void stow_process_enter(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    if (nesting++ == 0) pthread_mutex_lock(&mutex);
}

void stow_process_leave(void) {
    if (--nesting == 0) pthread_mutex_unlock(&mutex);
}

static stow_status cannot_map(int64_t bytes) {
    return errno == ENOMEM ? stow_cannot_map(bytes, false) : stow_io_error("map", "it");
}

stow_status stow_segment_anchor(stow_segment *segment, int descriptor) {
    void *page = mmap(NULL, sizeof(stow_header), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (page == MAP_FAILED) return cannot_map(sizeof(stow_header));
    madvise(page, sizeof(stow_header), MADV_DONTFORK);
    segment->header = page;
    segment->fork_depth = stow_fork_depth;
    LIST_INSERT_HEAD(&enrolled, segment, neighbours);
    return STOW_OK;
}

static mapping *find_mapping(const mapping *like) {
    for (const stow_segment *s = LIST_FIRST(&enrolled); s; s = LIST_NEXT(s, neighbours)) {
        mapping *m = s->mapping;
        if (m && m->inode == like->inode && m->device == like->device && m->bytes == like->bytes &&
            m->writable == like->writable)
            return m;
    }
    return NULL;
}

static stow_status find_or_map(stow_segment *segment, mapping wanted) {
    mapping *found = segment->is_creator ? NULL : find_mapping(&wanted);
    if (!found) {
        wanted.start = stow_pages_map_file(segment->probe, wanted.bytes, wanted.writable);
        if (!wanted.start) return cannot_map(wanted.bytes);
        if (!(found = malloc(sizeof *found))) {
            stow_pages_unmap(wanted.start, wanted.bytes);
            return STOW_NO_MEMORY();
        }
        *found = wanted;
    }
    found->users++;
    segment->mapping = found;
    segment->data = found->start + stow_data_offset(&segment->label);
    return STOW_OK;
}

stow_status stow_segment_map(stow_segment *segment, bool writable) {
    struct stat about;
    if (fstat(segment->probe, &about) != 0) return stow_io_error("examine", "it");
    stow_process_enter();
    stow_status status =
        find_or_map(segment, (mapping){.bytes = stow_segment_file_bytes(&segment->label),
                                       .device = about.st_dev,
                                       .inode = about.st_ino,
                                       .writable = writable});
    stow_process_leave();
    return status;
}

stow_status stow_segment_protect(stow_segment *segment) {
    mapping *m = segment->mapping;
    if (mprotect(m->start, (size_t)m->bytes, PROT_READ) != 0) return cannot_map(0);
    stow_process_enter();
    m->writable = false;
    stow_process_leave();
    return STOW_OK;
}

/* Of several users that leave at once, each unlocks before it tries, so the last one succeeds. */
static void stop_using(stow_segment *segment) {
    if (!stow_segment_is_ours(segment) || segment->has_left) return;
    if (segment->is_creator) stow_segment_disown(segment);
    munmap(segment->header, sizeof(stow_header));
    segment->has_left = true;
    stow_reclaim_quietly(&segment->place);
}

static void drop_mapping(mapping *m) {
    if (!m) return;
    stow_process_enter();
    bool is_unused = --m->users == 0;
    stow_process_leave();
    if (!is_unused) return;
    stow_pages_unmap(m->start, m->bytes);
    free(m);
}

void stow_segment_withdraw(stow_segment *segment) {
    if (!segment->header) return;
    stow_process_enter();
    stop_using(segment);
    LIST_REMOVE(segment, neighbours);
    stow_process_leave();
    drop_mapping(segment->mapping);
}

/* A lease is one more user of the mapping, and needs no memory of its own. */
stow_status stow_lease_create(const void *address, stow_lease **out) {
    STOW_CLEAR_OUT(out);
    stow_process_enter();
    for (const stow_segment *s = LIST_FIRST(&enrolled); s && !*out; s = LIST_NEXT(s, neighbours)) {
        mapping *m = s->mapping;
        if (!m || (uintptr_t)address - (uintptr_t)m->start >= (uintptr_t)m->bytes) continue;
        m->users++;
        *out = (stow_lease *)m;
    }
    stow_process_leave();
    if (*out) return STOW_OK;
    return STOW_FAIL(STOW_ERR_ARGUMENT, "cannot lease %p: it lies in no open segment", address);
}

void stow_lease_destroy(stow_lease *lease) { drop_mapping((mapping *)lease); }

/* The data stays mapped, for threads that are still running. */
__attribute__((destructor)) static void at_exit(void) {
    if (nesting > 0) return; /* a signal handler has called exit() */
    pthread_mutex_lock(&mutex);
    nesting++;
    for (stow_segment *s = LIST_FIRST(&enrolled); s; s = LIST_NEXT(s, neighbours)) stop_using(s);
    stow_process_leave();
}
