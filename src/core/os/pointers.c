#include "core/os/pointers.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <string.h>

/* As in cuda.h. */
enum { MEMORY_TYPE = 2, IS_MANAGED = 8, DEVICE_ORDINAL = 9, DEVICE_MEMORY = 2 };
typedef int attribute_query(void *value, int attribute, unsigned long long address);

_Atomic uintptr_t stow_host_regions[STOW_HOST_REGIONS];

static attribute_query *_Atomic known_query;
static atomic_ullong loads_searched; /* the loader's count when the driver was last missing */

/* A child inherits the lock that dl_iterate_phdr() takes, so no fork may happen during a search. */
static pthread_mutex_t searching = PTHREAD_MUTEX_INITIALIZER;
static void begin_search(void) { pthread_mutex_lock(&searching); }
static void end_search(void) { pthread_mutex_unlock(&searching); }

__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(begin_search, end_search, end_search);
}

typedef struct search {
    unsigned long long loads;
    bool has_driver;
} search;

/* Stops at the first library, unless some have been loaded since the last search. */
static int visit_library(struct dl_phdr_info *library, size_t size, void *context) {
    (void)size;
    search *s = context;
    s->loads = library->dlpi_adds;
    if (s->loads == loads_searched) return 1;
    s->has_driver = library->dlpi_name && strstr(library->dlpi_name, "libcuda.so");
    return s->has_driver;
}

/* The handle is kept, so that the function outlives the program's own dlclose(). */
static attribute_query *open_query(void) {
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    void *address = driver ? dlsym(driver, "cuPointerGetAttribute") : NULL;
    if (!address) dlerror();
    if (!address && driver) dlclose(driver);
    attribute_query *query = NULL;
    memcpy(&query, &address, sizeof query);
    return query;
}

/* dlopen() searches the disk for a library that is not loaded, and so comes last. It runs outside
 * the lock, which a library's constructor may want while it holds the loader's own. */
static attribute_query *find_query(void) {
    attribute_query *query = known_query;
    if (query) return query;
    search s = {0};
    begin_search();
    dl_iterate_phdr(visit_library, &s);
    end_search();
    if (s.has_driver && (query = open_query()))
        known_query = query;
    else if (s.loads != loads_searched)
        loads_searched = s.loads;
    return query;
}

static stow_pointer_info ask_driver(const void *pointer) {
    attribute_query *query = pointer ? find_query() : NULL;
    stow_pointer_info info = {STOW_POINTS_TO_HOST, -1};
    unsigned type = 0, is_managed = 0;
    const uintptr_t address = (uintptr_t)pointer;
    if (!query || query(&type, MEMORY_TYPE, address) != 0) return info;
    query(&is_managed, IS_MANAGED, address);
    if (type != DEVICE_MEMORY && !is_managed) return info;
    query(&info.ordinal, DEVICE_ORDINAL, address);
    info.kind = is_managed ? STOW_POINTS_TO_MANAGED : STOW_POINTS_TO_DEVICE;
    return info;
}

/* Writes only what changes, since all threads read the table. */
static void note_region(const void *pointer, bool is_hosts) {
    const uintptr_t region = stow_region_of(pointer);
    if (stow_is_in_host_region(pointer) != is_hosts)
        stow_host_regions[region % STOW_HOST_REGIONS] = is_hosts ? region : UINTPTR_MAX;
}

stow_pointer_info stow_examine_pointer(const void *pointer) {
    const int error = errno;
    stow_pointer_info info = ask_driver(pointer);
    note_region(pointer, info.kind != STOW_POINTS_TO_DEVICE);
    errno = error;
    return info;
}

stow_status stow_check_pointer_afresh(const void *pointer, const char *what) {
    stow_pointer_info info = stow_examine_pointer(pointer);
    if (info.kind != STOW_POINTS_TO_DEVICE) return STOW_OK;
    return STOW_FAIL(STOW_ERR_ARGUMENT,
                     "%s lies in the memory of CUDA device %d, which this call cannot reach; pass "
                     "host, pinned or managed memory, and copy between that and the device",
                     what, info.ordinal);
}
