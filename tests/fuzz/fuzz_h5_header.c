/* A file that starts with an HDF5 object header. It is whole or damaged, and nothing else. */
#include "fuzz.h"
#include "hdf5/h5_header.h"

#include <fcntl.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    stow_file file;
    stow_h5_header header = {0};
    REQUIRE(stow_file_open(&file, fuzz_file("input", data, size), O_RDONLY) == STOW_OK);
    stow_status status = stow_h5_read_header(&file, (int64_t)size, 0, &header);
    REQUIRE(status == STOW_OK || (status == STOW_ERR_DAMAGED && header.count == 0));
    for (int64_t i = 0; i < header.count; i++)
        REQUIRE(header.items[i].offset + header.items[i].bytes <= (int64_t)size);
    stow_h5_header_free(&header);
    stow_file_drop(&file);
    return 0;
}
