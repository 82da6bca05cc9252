#include "sources/source.h"

#include "output/say.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

const source_format *format_of(const char *path) {
    char start[4] = "";
    int descriptor = open(path, O_RDONLY | O_NONBLOCK);
    if (descriptor < 0) return &library_format;
    bool is_read = pread(descriptor, start, sizeof start, 0) == sizeof start;
    close(descriptor);
    if (is_read && memcmp(start, "CDF", 3) == 0 &&
        (start[3] == 1 || start[3] == 2 || start[3] == 5))
        return &classic_netcdf_format;
    if (is_read && (memcmp(start, "PK\3\4", 4) == 0 || memcmp(start, "PK\5\6", 4) == 0))
        return &npz_format;
    return &library_format;
}

stow_status stage_reader(stow_shelf *shelf, const char *name, const stow_form *form,
                         stow_cell_reader *read, void *context) {
    stow_status status = stow_shelf_has(shelf, name) ? stow_shelf_remove(shelf, name) : STOW_OK;
    return status == STOW_OK ? stow_shelf_set_reader(shelf, name, form, read, context) : status;
}

bool cannot_read(const char *path, const char *dataset, const char *cause) {
    return fail("cannot read %s%s%s: %s", path, dataset ? ":" : "", dataset ? dataset : "", cause);
}
