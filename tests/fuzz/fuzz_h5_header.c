/* A file that starts with an HDF5 object header. It is whole or damaged, and nothing else. */
#include "fuzz.h"
#include "shelf/format/h5_header.h"

#include <fcntl.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    stow_file file;
    int64_t end = -1;
    REQUIRE(stow_file_open(&file, fuzz_file("input", data, size), O_RDONLY) == STOW_OK);
    stow_status status = stow_h5_check_header(&file, (int64_t)size, 0, &end);
    REQUIRE(status == STOW_ERR_DAMAGED || (status == STOW_OK && end >= 0 && end <= (int64_t)size));
    stow_file_drop(&file);
    return 0;
}
