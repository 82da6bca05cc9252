#include "sources/libnetcdf.h"

#include "output/say.h"

#include <dlfcn.h>
#include <string.h>

const libnetcdf *load_libnetcdf(void) {
    static libnetcdf functions;
    /* Where the build found it, or else wherever the system keeps one of that name. */
    void *library = dlopen(NETCDF_PATH, RTLD_LAZY);
    if (!library) library = dlopen(strrchr(NETCDF_PATH, '/') + 1, RTLD_LAZY);
    bool is_whole = library != NULL;
#define FIND(name) is_whole = is_whole && (*(void **)&functions.name = dlsym(library, "nc_" #name));
    NETCDF_FUNCTIONS(FIND)
#undef FIND
    if (!is_whole) fail("classic netCDF needs libnetcdf: %s", dlerror());
    return is_whole ? &functions : NULL;
}
