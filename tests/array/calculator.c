/* usage: calculator CASES RESULTS [devices]
 *
 * Computes for test_arithmetic_values.py, without MPI. A case is a `header` and the elements of x
 * and of y. Its result is the status, as an int64, and the elements of y. */
#include "support/check.h"

#include <stdio.h>
#include <stdlib.h>
#include <stowage/arithmetic.h>
#include <stowage/copy.h>

enum { CONVERT, SCALE, AXPBY };

typedef struct header {
    int64_t call, x_dtype, y_dtype, count;
    double alpha[2], beta[2];
} header;

static stow_memory memory;

/* The caller frees the data of `cells`. */
static stow_array *read_array(FILE *in, int64_t dtype, int64_t count, stow_view *cells) {
    stow_spec spec = {.dtype = (stow_dtype)dtype, .ndim = 1, .shape = {count}, .memory = memory};
    stow_array *array = NULL;
    assert_ok(stow_array_create(NULL, &spec, &array));
    assert_ok(stow_view_wrap(allocate(count * stow_dtype_size(spec.dtype)), spec.dtype, 0, 1,
                             &count, STOW_ROW_MAJOR, cells));
    assert_int_equal(fread(cells->data, (size_t)cells->itemsize, (size_t)count, in), count);
    assert_ok(stow_scatter(array, cells, 0));
    return array;
}

static stow_status compute(const header *h, stow_array *y, stow_array *x) {
    bool is_real = h->alpha[1] == 0 && h->beta[1] == 0;
    switch (h->call) {
    case CONVERT: return stow_convert(y, x);
    case SCALE: return is_real ? stow_scale(y, h->alpha[0]) : stow_scale_complex(y, h->alpha);
    default:
        return is_real ? stow_axpby(y, h->alpha[0], x, h->beta[0])
                       : stow_axpby_complex(y, h->alpha, x, h->beta);
    }
}

int main(int argc, char **argv) {
    if (argc < 3) return EXIT_FAILURE;
    memory = argc > 3 ? STOW_MEMORY_DEVICE : STOW_MEMORY_PRIVATE;
    FILE *in = fopen(argv[1], "rb"), *out = fopen(argv[2], "wb");
    assert_that(in && out, "cannot open the files");
    for (header h; fread(&h, sizeof h, 1, in) == 1;) {
        stow_view given, result;
        stow_array *x = read_array(in, h.x_dtype, h.count, &given);
        stow_array *y = read_array(in, h.y_dtype, h.count, &result);
        int64_t status = compute(&h, y, x);
        assert_ok(stow_gather(y, &result, 0));
        fwrite(&status, sizeof status, 1, out);
        fwrite(result.data, (size_t)result.itemsize, (size_t)h.count, out);
        stow_array_destroy(x);
        stow_array_destroy(y);
        free(given.data);
        free(result.data);
    }
    fclose(in);
    return fclose(out) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
