/* usage: checks_views SCENE
 *
 * Makes every legal access, and then the scene's mistake. It is C and C++ at once. */
#include <stowage/stowage.h>
#include <string.h>

static const char *scene;
static stow_spec spec;

static bool plays(const char *name) { return strcmp(scene, name) == 0; }

static stow_array *create(void) {
    stow_array *array = NULL;
    STOW_CHECK(stow_array_create(NULL, &spec, &array));
    return array;
}

static void slice_and_turn(stow_view v) {
    stow_view part, turned;
    const stow_slice slices[] = {stow_range(1, 3, 1), stow_range(4, 0, -2)};
    STOW_CHECK(stow_view_slice(&v, 2, slices, &part));
    STOW_AT(double, part, -2, 3) = STOW_AT(double, part, 3, -1);
    if (plays("slice")) STOW_AT(double, part, 0, -2) = 0;
    STOW_CHECK(stow_view_transpose(&v, NULL, &turned));
    STOW_COLUMN(double, turned, -1)[0] = STOW_AT(double, turned, -2, 4);
    if (plays("row")) STOW_ROW(double, turned, 0)[0] = 0;
    v.data = &STOW_AT(double, v, 2, 0); /* edited by hand, so its ends are unknown */
    STOW_AT(double, v, -3, 0) = 0;
}

static void resize(void) {
    memset(spec.axis, 0, sizeof spec.axis);
    spec.splay.kind = STOW_SPLAY_RAGGED;
    spec.splay.rows = 2;
    stow_array *rows = create();
    const stow_view before = stow_array_local(rows);
    STOW_CHECK(stow_ragged_resize(rows, 3));
    STOW_AT(double, plays("resize") ? before : stow_array_local(rows), 0, 0) = 0;
    stow_array_destroy(rows);
}

int main(int argc, char **argv) {
    scene = argv[argc - 1];
    spec.dtype = STOW_F64;
    spec.ndim = 2;
    spec.shape[0] = 4;
    spec.shape[1] = 5;
    for (int side = 0; side < 2; side++) {
        spec.axis[0].width[side] = 1;
        spec.axis[1].width[side] = 2;
    }
    stow_array *u = create(), *next = create();
    const stow_view v = stow_array_local(u);
    int i = -1;
    STOW_ROW(double, v, i++)[0] = STOW_AT(const double, v, 4, 6) + STOW_AT(char, v, -1, -2);
    if (i != 0) return 2;
    if (plays("size")) STOW_AT(float, v, 0, 0) = 0;
    if (plays("kind")) STOW_AT(int64_t, v, 0, 0) = 0;
    if (plays("count")) STOW_AT(double, v, 0) = 0;
    if (plays("below")) STOW_ROW(double, v, -2)[0] = 0;
    if (plays("above")) STOW_AT(double, v, 0, 7) = 0;
    if (plays("margin")) STOW_AT(double, stow_array_with_ghosts(u), -1, 0) = 0;
    if (plays("column")) STOW_COLUMN(double, v, 0)[0] = 0;
    slice_and_turn(v);
    resize();
    if (plays("swap")) STOW_CHECK(stow_array_swap(u, next));
    if (plays("destroy")) stow_array_destroy(u);
    STOW_AT(double, v, 0, 0) = 1;
    stow_array_destroy(u);
    stow_array_destroy(next);
    return 0;
}
