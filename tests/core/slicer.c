/* Slices and transposes views for test_slicing.py. The elements are numbered in memory order.
 *
 *   wrap ORDER NDIM EXTENT...
 *   slice COUNT (IS_INDEX START STOP STEP)...
 *   transpose COUNT AXIS...                      no axes: reverse them
 *
 * Each command is answered by a line "shape ; elements in row-major order", or by "refused". */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <stowage/view.h>
#include <string.h>

enum { MOST_ELEMENTS = 1 << 16 };

static int32_t elements[MOST_ELEMENTS];

static int64_t read_number(void) {
    char word[32];
    if (scanf("%31s", word) != 1) exit(EXIT_FAILURE);
    return strtoll(word, NULL, 10);
}

static stow_status wrap(stow_view *view) {
    stow_order order = (stow_order)read_number();
    int ndim = (int)read_number();
    int64_t shape[STOW_MAX_DIMS];
    for (int a = 0; a < ndim; a++) shape[a] = read_number();
    return stow_view_wrap(elements, STOW_I32, 0, ndim, shape, order, view);
}

static stow_status slice(stow_view *view) {
    stow_slice slices[STOW_MAX_DIMS + 1];
    int count = (int)read_number();
    for (int a = 0; a < count; a++) {
        int64_t is_index = read_number(), start = read_number(), stop = read_number();
        int64_t step = read_number();
        slices[a] = is_index ? stow_index(start) : stow_range(start, stop, step);
    }
    return stow_view_slice(view, count, slices, view);
}

static stow_status transpose(stow_view *view) {
    int axes[STOW_MAX_DIMS], count = (int)read_number();
    for (int a = 0; a < count; a++) axes[a] = (int)read_number();
    return stow_view_transpose(view, count > 0 ? axes : NULL, view);
}

static void print_elements(const stow_view *view, int axis, int64_t offset) {
    if (axis == view->ndim)
        printf(" %" PRId32, *(int32_t *)((char *)view->data + offset));
    else
        for (int64_t i = 0; i < view->shape[axis]; i++)
            print_elements(view, axis + 1, offset + i * view->strides[axis]);
}

static void print_view(const stow_view *view) {
    for (int a = 0; a < view->ndim; a++) printf("%" PRId64 " ", view->shape[a]);
    printf(";");
    print_elements(view, 0, 0);
    printf("\n");
}

int main(void) {
    for (int32_t i = 0; i < MOST_ELEMENTS; i++) elements[i] = i;
    stow_view view = {.data = elements};
    for (char command[16]; scanf("%15s", command) == 1;) {
        stow_status status = strcmp(command, "wrap") == 0    ? wrap(&view)
                             : strcmp(command, "slice") == 0 ? slice(&view)
                                                             : transpose(&view);
        if (status == STOW_OK)
            print_view(&view);
        else
            puts("refused");
    }
    return 0;
}
