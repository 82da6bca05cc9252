/* What the back ends share. */
#include "device/backend/backend.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

/* Only dlerror()'s words tell a file that is absent from one that is damaged, or that needs another
 * which is absent. They name the file at fault, and then the cause. */
static stow_status explain_loading(const char *file) {
    char why[STOW_MESSAGE_BYTES / 2];
    snprintf(why, sizeof why, "%s", dlerror());
    const char *name = strstr(why, file);
    if (name && name[strlen(file)] == ':' && strstr(name, stow_errno_text(ENOENT).text))
        return STOW_FAIL(STOW_ERR_NOT_FOUND, "%s", why);
    return STOW_FAIL(STOW_ERR_DEVICE, "cannot load %s: %s", file, why);
}

stow_status stow_driver_load(const char *file, const stow_symbol *symbols, size_t count,
                             void **library) {
    if (*library) return STOW_OK;
    void *loaded = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    if (!loaded) return explain_loading(file);
    for (const stow_symbol *s = symbols; s < symbols + count; s++) {
        void *address = dlsym(loaded, s->name);
        if (!address)
            return STOW_FAIL(STOW_ERR_DEVICE, "%s is too old: it lacks %s", file, s->name);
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
