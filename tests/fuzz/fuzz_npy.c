/* A .npy file. What is accepted must lie within it. */
#include "core/geometry/box.h"
#include "fuzz.h"
#include "import/npy.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

static void check_data(const stow_npy_header *npy, const uint8_t *data, size_t size) {
    const stow_form *form = &npy->form;
    int64_t bytes = form->itemsize * stow_shape_count(form->ndim, form->shape);
    REQUIRE(form->dtype == STOW_OPAQUE || form->itemsize == stow_dtype_size(form->dtype));
    REQUIRE(bytes >= 0 && npy->offset > 0 && npy->offset + bytes <= (int64_t)size);
    char *copy = fuzz_text(data + npy->offset, (size_t)bytes);
    stow_npy_swap(npy, copy, bytes);
    stow_npy_swap(npy, copy, bytes);
    REQUIRE(memcmp(copy, data + npy->offset, (size_t)bytes) == 0);
    free(copy);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    stow_file file;
    stow_npy_header npy;
    REQUIRE(stow_file_open(&file, fuzz_file("input", data, size), O_RDONLY) == STOW_OK);
    if (stow_is_npy(&file) && stow_npy_read_header(&file, &npy) == STOW_OK)
        check_data(&npy, data, size);
    stow_file_drop(&file);
    return 0;
}
