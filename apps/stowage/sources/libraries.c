#include "sources/libraries.h"

#include "output/say.h"

#include <dlfcn.h>
#include <string.h>

/* From where the build found it, or else from wherever the system keeps one of that name. */
static void *load(const char *path) {
    void *library = dlopen(path, RTLD_LAZY);
    return library ? library : dlopen(strrchr(path, '/') + 1, RTLD_LAZY);
}

#define AND_FOUND(prefix, name) &&(*(void **)&functions.name = dlsym(library, #prefix "_" #name))

const libnetcdf *load_libnetcdf(void) {
    static libnetcdf functions;
    void *library = load(NETCDF_PATH);
    if (library NETCDF_FUNCTIONS(AND_FOUND)) return &functions;
    fail("classic netCDF needs libnetcdf: %s", dlerror());
    return NULL;
}

const libzip *load_libzip(void) {
    static libzip functions;
    void *library = load(LIBZIP_PATH);
    if (library ZIP_FUNCTIONS(AND_FOUND)) return &functions;
    fail("a .npz file needs libzip: %s", dlerror());
    return NULL;
}
