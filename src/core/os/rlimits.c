#include "core/os/rlimits.h"

#include "core/os/pages.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { ALL_PAGES = 0, DATA_PAGES = 5 }; /* columns of /proc/self/statm */
enum { SPARE_MAPPINGS = 8, SPARE_DESCRIPTORS = 2 };

/* What an allocator or an aligned mapping may ask for beyond the bytes that are wanted. */
#define OVERHEAD_BYTES (2 * STOW_HUGE_PAGE)

static int64_t limit_of(int resource) {
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur > (rlim_t)STOW_MAX_BYTES)
        return STOW_MAX_BYTES;
    return (int64_t)limit.rlim_cur;
}

/* Without stdio, which needs memory just when there may be none. */
static int64_t bytes_in_use(int column) {
    char text[160] = "", *next = text;
    int file = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    if (file < 0) return 0;
    bool is_read = read(file, text, sizeof text - 1) > 0;
    close(file);
    int64_t pages = 0;
    for (int i = 0; i <= column && is_read; i++) pages = strtoll(next, &next, 10);
    return pages * stow_page_bytes();
}

static int64_t room_under(int resource, int column) {
    int64_t limit = limit_of(resource);
    return limit == STOW_MAX_BYTES ? limit : stow_max64(limit - bytes_in_use(column), 0);
}

int64_t stow_address_room(bool is_private) {
    return stow_min64(room_under(RLIMIT_AS, ALL_PAGES),
                      is_private ? room_under(RLIMIT_DATA, DATA_PAGES) : STOW_MAX_BYTES);
}

int64_t stow_largest_file(void) { return limit_of(RLIMIT_FSIZE); }

/* Pages whose protections alternate count as a mapping each. */
bool stow_can_map(void) {
    const size_t page = (size_t)stow_page_bytes();
    char *probe = mmap(NULL, SPARE_MAPPINGS * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (probe == MAP_FAILED) return false;
    bool can = true;
    for (size_t i = 1; i < SPARE_MAPPINGS && can; i += 2)
        can = mprotect(probe + i * page, page, PROT_READ) == 0;
    munmap(probe, SPARE_MAPPINGS * page);
    return can;
}

bool stow_can_open(void) {
    int probes[SPARE_DESCRIPTORS], count = 0;
    while (count < SPARE_DESCRIPTORS && (probes[count] = open("/", O_PATH | O_CLOEXEC)) >= 0)
        count++;
    for (int i = 0; i < count; i++) close(probes[i]);
    return count == SPARE_DESCRIPTORS;
}

static stow_status over_limit(const char *what, char flag, int64_t needed, int64_t room) {
    return STOW_FAIL(STOW_ERR_MEMORY,
                     "a process on %s has reached its limit on %s (ulimit -%c): %" PRId64
                     " bytes needed, %" PRId64 " bytes allowed; raise the limit",
                     stow_host_text().text, what, flag, needed, room);
}

stow_status stow_no_address_room(int64_t needed, int64_t room) {
    return over_limit("address space", 'v', needed, room);
}

stow_status stow_no_file_room(int64_t needed, int64_t largest) {
    return over_limit("the size of a file", 'f', needed, largest);
}

stow_status stow_too_many_mappings(void) {
    return STOW_FAIL(STOW_ERR_MEMORY,
                     "a process on %s has as many mappings as vm.max_map_count allows; use fewer "
                     "and larger arrays, or have that limit raised",
                     stow_host_text().text);
}

stow_status stow_cannot_map(int64_t bytes, bool is_private) {
    const int64_t needed = bytes + OVERHEAD_BYTES, addresses = stow_address_room(false);
    if (needed > addresses) return stow_no_address_room(needed, addresses);
    const int64_t data = stow_address_room(is_private);
    if (needed > data) return over_limit("private memory", 'd', needed, data);
    if (!stow_can_map()) return stow_too_many_mappings();
    return STOW_FAIL(STOW_ERR_MEMORY,
                     "the kernel of %s refuses to map %" PRId64 " bytes; see vm.overcommit_memory",
                     stow_host_text().text, bytes);
}
