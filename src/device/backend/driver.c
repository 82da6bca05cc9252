/* What the back ends share. */
#include "device/backend/backend.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

stow_status stow_driver_load(const char *file, const stow_symbol *symbols, size_t count,
                             void **library) {
    if (*library) return STOW_OK;
    void *loaded = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    if (!loaded) return STOW_FAIL(STOW_ERR_NOT_FOUND, "%s", dlerror());
    for (const stow_symbol *s = symbols; s < symbols + count; s++) {
        void *address = dlsym(loaded, s->name);
        if (!address)
            return STOW_FAIL(STOW_ERR_NOT_FOUND, "%s is too old: it lacks %s", file, s->name);
        memcpy(s->slot, &address, sizeof address);
    }
    *library = loaded;
    return STOW_OK;
}

void stow_uuid_text(const unsigned char bytes[16], char text[40]) {
    static const unsigned char unset[16];
    for (int i = 0; i < 16 && memcmp(bytes, unset, sizeof unset) != 0; i++)
        text += snprintf(text, 4, "%s%02x", i >= 4 && i <= 10 && i % 2 == 0 ? "-" : "", bytes[i]);
}
