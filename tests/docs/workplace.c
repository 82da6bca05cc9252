#include "docs/workplace.h"

#include "support/scratch.h"

#include <stdlib.h>
#include <unistd.h>

static const char *path;

void enter_workplace(void) {
    path = make_scratch();
    assert_int_equal(chdir(path), 0);
    char *whole_path = realpath(".", NULL);
    setenv("STOW_SHM_DIR", whole_path, 1);
    free(whole_path);
}

void leave_workplace(void) {
    assert_int_equal(chdir(".."), 0);
    remove_scratch(path);
}

void number_cells(stow_array *array) {
    const stow_view v = stow_array_local(array);
    for (int64_t n = 0; n < stow_view_count(&v); n++) {
        int64_t offset = 0, position = 0, step = 1, rest = n;
        for (int a = v.ndim - 1; a >= 0; rest /= v.shape[a--]) {
            offset += rest % v.shape[a] * v.strides[a];
            position += (v.start[a] + rest % v.shape[a]) * step;
            step *= stow_array_spec(array)->shape[a];
        }
        *(double *)((char *)v.data + offset) = (double)position;
    }
}

double sum_of(const stow_array *array) {
    double sum = 0;
    assert_ok(stow_sum(array, &sum));
    return sum;
}
