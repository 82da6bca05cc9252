/* The kernel's files on control groups. The input is their contents, separated by NULs. */
#include "core/geometry/box.h"
#include "core/os/cgroup.h"
#include "fuzz.h"

#include <string.h>

static const char *const files[] = {"proc/self/cgroup",
                                    "sys/fs/cgroup/a/memory.max",
                                    "sys/fs/cgroup/a/memory.current",
                                    "sys/fs/cgroup/a/memory.stat",
                                    "sys/fs/cgroup/memory/memory.limit_in_bytes",
                                    "sys/fs/cgroup/memory/memory.stat"};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    for (size_t i = 0, at = 0; i < sizeof files / sizeof *files; i++) {
        size_t bytes = strnlen((const char *)data + at, size - at);
        fuzz_file(files[i], data + at, bytes);
        at += bytes + (at + bytes < size);
    }
    int64_t room = stow_cgroup_room(fuzz_directory());
    REQUIRE(room >= 0 && room <= STOW_MAX_BYTES);
    return 0;
}
