#include "core/os/pages.h"

#include "core/os/cgroup.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* Linux 5.14 and 6.1. The C library's headers may be older than the kernel. */
#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_READ 22
#define MADV_POPULATE_WRITE 23
#endif
#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25
#endif

/* The allowances of all the processes of a host must fit in its room together. */
#define ALLOWANCE_DIVISOR 256
#define LARGEST_ALLOWANCE (64 * STOW_MIB)
#define ALLOWANCE_SECONDS 0.02

/* Page tables count against a control group too, and it kills at its limit. */
#define GROUP_MARGIN_DIVISOR 128

static _Thread_local struct {
    int64_t bytes;
    double expiry;
} allowance;

int64_t stow_page_bytes(void) { return sysconf(_SC_PAGESIZE); }

static int64_t past_page(const char *address) {
    return (int64_t)((uintptr_t)address % (uintptr_t)stow_page_bytes());
}

static int64_t short_of(const char *address, int64_t unit) {
    return (int64_t)(-(uintptr_t)address % (uintptr_t)unit);
}

const char *stow_shared_directory(void) {
    const char *chosen = getenv("OMPI_MCA_osc_sm_backing_directory");
    return chosen && *chosen ? chosen : "/dev/shm";
}

int64_t stow_shared_room(void) {
    struct statvfs info;
    if (statvfs(stow_shared_directory(), &info) != 0 || info.f_blocks == 0) return STOW_MAX_BYTES;
    return (int64_t)(info.f_bavail * info.f_frsize);
}

static int64_t host_room(void) {
    FILE *file = fopen("/proc/meminfo", "re");
    if (!file) return STOW_MAX_BYTES;
    int64_t available = STOW_MAX_BYTES / STOW_KIB, swap = 0;
    for (char line[128]; fgets(line, sizeof line, file);) {
        if (strncmp(line, "MemAvailable:", 13) == 0) available = strtoll(line + 13, NULL, 10);
        if (strncmp(line, "SwapFree:", 9) == 0) swap = strtoll(line + 9, NULL, 10);
    }
    fclose(file);
    return (available + swap) * STOW_KIB;
}

/* Good to a few milliseconds, and several times cheaper than the exact clock. */
static double coarse_seconds(void) {
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static int64_t group_room(void) {
    int64_t room = stow_cgroup_room("");
    return room == STOW_MAX_BYTES ? room : room - room / GROUP_MARGIN_DIVISOR;
}

int64_t stow_memory_room(void) {
    int64_t room = stow_min64(host_room(), group_room());
    allowance.bytes = stow_min64(room / ALLOWANCE_DIVISOR, LARGEST_ALLOWANCE);
    allowance.expiry = coarse_seconds() + ALLOWANCE_SECONDS;
    return room;
}

int64_t stow_memory_allowance(void) {
    return coarse_seconds() < allowance.expiry ? allowance.bytes : 0;
}

void stow_memory_spend(int64_t bytes) { allowance.bytes = stow_max64(allowance.bytes - bytes, 0); }

stow_status stow_memory_claim(int64_t bytes) {
    int64_t room = bytes <= stow_memory_allowance() ? bytes : stow_memory_room();
    if (bytes > room) return stow_no_memory_room(bytes, room);
    stow_memory_spend(bytes);
    return STOW_OK;
}

stow_status stow_no_memory_room(int64_t needed, int64_t room) {
    if (needed <= room)
        return STOW_FAIL(STOW_ERR_MEMORY,
                         "the kernel of %s gives no pages for %" PRId64 " bytes, although memory "
                         "is free; see whether a cpuset or a NUMA policy confines the process",
                         stow_host_text().text, needed);
    return STOW_FAIL(STOW_ERR_MEMORY,
                     "%s is short of memory: %" PRId64 " bytes needed, %" PRId64
                     " bytes free%s use more nodes",
                     stow_host_text().text, needed, room,
                     group_room() < host_room()
                         ? " under the limit of the control group (cgroup); raise that limit, "
                           "which Slurm's --mem sets, or"
                         : ";");
}

/* For older kernels: a page fault inside read() comes back as an error, not as a signal. */
static bool populate_by_reading(char *start, int64_t bytes) {
    int zeros = open("/dev/zero", O_RDONLY | O_CLOEXEC);
    while (zeros >= 0 && bytes > 0) {
        ssize_t got = read(zeros, start, (size_t)bytes);
        if (got < 0 && errno == EINTR) continue;
        if (got <= 0) break;
        start += got;
        bytes -= got;
    }
    if (zeros >= 0) close(zeros);
    return bytes == 0;
}

/* Shared memory gets huge pages only when asked, and only where it has a page already. They make
 * first touch several times faster and spare the TLB, but nothing depends on getting them. */
static void request_huge_pages(char *start, int64_t bytes) {
    for (int64_t at = short_of(start, STOW_HUGE_PAGE); at + STOW_HUGE_PAGE <= bytes;
         at += STOW_HUGE_PAGE)
        if (madvise(start + at, 1, MADV_POPULATE_WRITE) != 0 ||
            madvise(start + at, STOW_HUGE_PAGE, MADV_COLLAPSE) != 0)
            return;
}

bool stow_pages_populate(char *start, int64_t bytes, bool shared) {
    if (bytes == 0) return true;
    if (shared) request_huge_pages(start, bytes);
    int64_t before = past_page(start);
    if (madvise(start - before, (size_t)(before + bytes), MADV_POPULATE_WRITE) == 0) return true;
    return errno != EFAULT && errno != ENOMEM && populate_by_reading(start, bytes);
}

void stow_pages_prefault(char *start, int64_t bytes) {
    madvise(start - past_page(start), (size_t)(past_page(start) + bytes), MADV_POPULATE_READ);
}

void stow_pages_discard(char *start, int64_t bytes, bool shared) {
    int64_t skipped = short_of(start, stow_page_bytes());
    int64_t whole = bytes - skipped - past_page(start + bytes);
    if (whole > 0) madvise(start + skipped, (size_t)whole, shared ? MADV_REMOVE : MADV_DONTNEED);
}

void stow_pages_forget(char *start, int64_t bytes) { stow_pages_discard(start, bytes, false); }

int64_t stow_pages_phase(const char *address) {
    int64_t phase = past_page(address);
    FILE *maps = fopen("/proc/self/maps", "re");
    if (!maps) return phase;
    char *line = NULL, *rest = NULL;
    /* Each line starts "FIRST-END PERMISSIONS OFFSET", in hexadecimal. */
    for (size_t capacity = 0; getline(&line, &capacity, maps) > 0;) {
        uintptr_t first = strtoull(line, &rest, 16), end = strtoull(rest + 1, &rest, 16);
        if ((uintptr_t)address < first || (uintptr_t)address >= end) continue;
        uintptr_t offset = strtoull(rest + sizeof "rw-s", NULL, 16);
        phase = (int64_t)((offset + (uintptr_t)address - first) % STOW_HUGE_PAGE);
    }
    free(line);
    fclose(maps);
    return phase;
}

/* A place that is only to be mapped over is inaccessible, so that `ulimit -d` does not count it. */
static char *reserve(int64_t length, int64_t phase, int protection) {
    char *wide = mmap(NULL, (size_t)(length + STOW_HUGE_PAGE), protection,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (wide == MAP_FAILED) return NULL;
    int64_t lead = (short_of(wide, STOW_HUGE_PAGE) + phase) % STOW_HUGE_PAGE;
    if (lead > 0) munmap(wide, (size_t)lead);
    munmap(wide + lead + length, (size_t)(STOW_HUGE_PAGE - lead));
    return wide + lead;
}

char *stow_pages_map_file(int descriptor, int64_t bytes, bool writable) {
    int64_t length = stow_round_up(bytes, stow_page_bytes());
    char *place = bytes >= STOW_HUGE_PAGE ? reserve(length, 0, PROT_NONE) : NULL;
    char *start = mmap(place, (size_t)length, PROT_READ | (writable ? PROT_WRITE : 0),
                       MAP_SHARED | (place ? MAP_FIXED : 0), descriptor, 0);
    if (start == MAP_FAILED && place) munmap(place, (size_t)length);
    return start == MAP_FAILED ? NULL : start;
}

/* By the system call, because UCX up to 1.14 hooks mremap() and drops its fifth argument. */
static bool map_again(char *original, int64_t length, char *place) {
    long got =
        syscall(SYS_mremap, original, 0L, length, (long)(MREMAP_MAYMOVE | MREMAP_FIXED), place);
    if (got == (long)place) return true;
    if (got != -1) syscall(SYS_munmap, got, length);
    return false;
}

char *stow_pages_map(char *original, int64_t bytes, int64_t phase) {
    int64_t before = past_page(original);
    int64_t length = stow_round_up(before + bytes, stow_page_bytes());
    char *start = reserve(length, phase - before, original ? PROT_NONE : PROT_READ | PROT_WRITE);
    if (!start) return NULL;
    if (!original) {
        madvise(start, (size_t)length, MADV_HUGEPAGE);
    } else if (!map_again(original - before, length, start)) {
        munmap(start, (size_t)length);
        return NULL;
    }
    return start + before;
}

void stow_pages_unmap(char *start, int64_t bytes) {
    munmap(start - past_page(start), (size_t)(past_page(start) + bytes));
}
