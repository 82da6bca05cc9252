#include "core/pointers.h"

#include <dlfcn.h>
#include <string.h>

/* As in cuda.h. */
enum { MEMORY_TYPE = 2, IS_MANAGED = 8, DEVICE_ORDINAL = 9, DEVICE_MEMORY = 2 };
typedef int attribute_query(void *value, int attribute, unsigned long long address);

static attribute_query *find_query(void) {
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    void *address = driver ? dlsym(driver, "cuPointerGetAttribute") : NULL;
    attribute_query *query = NULL;
    memcpy(&query, &address, sizeof query);
    return query;
}

stow_pointer_info stow_examine_pointer(const void *pointer) {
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
