/* usage: stacks_traveller SHELF VISIT
 * Restores and checks what visit VISIT - 1 left on the shelf, and commits twice, so that some
 * arrays are linked. test_shelves.py has each visit made by another build. */
#include "shelf/stamp.h"
#include "support/check.h"

#include <stdio.h>
#include <stdlib.h>
#include <stowage/stowage.h>
#include <string.h>

enum { RECORD_BYTES = 11, KINDS = 2, DTYPES = STOW_OPAQUE, VISIT_STAMP = 100 };

static const _Alignas(16) uint8_t attribute[32] = {1, 0, 2, 3, 5, 8, 13, 21, 34, 55, 89, 144};

typedef struct item {
    char name[64];
    stow_dtype dtype;
    bool is_steady;
    stow_array *array;
} item;

static int stamp_of(const item *it, int visit) {
    return (int)it->dtype + (it->is_steady ? 0 : VISIT_STAMP * visit);
}

/* Later visits take the spec from the shelf. */
static void declare(stow_shelf *shelf, item *it, int visit) {
    snprintf(it->name, sizeof it->name, "%s/%s", it->is_steady ? "steady" : "changing",
             stow_dtype_name(it->dtype));
    stow_spec spec = {.dtype = it->dtype, .ndim = 2, .shape = {301, 223}};
    if (it->dtype == STOW_OPAQUE) spec.itemsize = RECORD_BYTES;
    if (it->is_steady) spec.order = STOW_COLUMN_MAJOR;
    spec.axis[0] = (stow_axis)STOW_PERIODIC(1);
    assert_ok(stow_shelf_array(shelf, it->name, visit == 1 ? &spec : NULL, &it->array));
    if (it->is_steady) assert_ok(stow_shelf_set_steady(shelf, it->name));
}

static void annotate(stow_shelf *shelf, const item *it) {
    assert_ok(stow_shelf_set_text(shelf, it->name, "units", "µm"));
    if (it->dtype != STOW_OPAQUE)
        assert_ok(stow_shelf_set_attr(shelf, it->name, "pair", it->dtype, 2, attribute));
}

static void check(const stow_shelf *shelf, const item *it, int visit) {
    stow_shelf_info info;
    stow_attr attr;
    assert_ok(stow_shelf_describe(shelf, it->name, &info));
    assert_that(info.spec.dtype == it->dtype && info.is_linked == it->is_steady, "%s", it->name);
    assert_that(has_stamp(it->array, stamp_of(it, visit)), "%s has other cells", it->name);
    assert_ok(stow_shelf_attr(shelf, it->name, "units", &attr));
    assert_that(strcmp(attr.data, "µm") == 0, "%s has other units", it->name);
    if (it->dtype == STOW_OPAQUE) return;
    assert_ok(stow_shelf_attr(shelf, it->name, "pair", &attr));
    assert_that(attr.dtype == it->dtype && attr.count == 2 &&
                    memcmp(attr.data, attribute, 2 * (size_t)stow_dtype_size(it->dtype)) == 0,
                "%s has another attribute", it->name);
}

/* Later visits do not declare it, and so carry it forward. */
static stow_array *leave_souvenir(stow_shelf *shelf, int visit) {
    char name[64];
    stow_array *array = NULL;
    snprintf(name, sizeof name, "left/%d", visit);
    assert_ok(stow_shelf_array(
        shelf, name, &(stow_spec){.dtype = STOW_F16, .ndim = 1, .shape = {50000}}, &array));
    stamp(array, visit);
    return array;
}

static void pay_visit(stow_shelf *shelf, int visit) {
    item items[KINDS * DTYPES];
    int64_t visits = 0;
    for (int i = 0; i < COUNT_OF(items); i++) {
        items[i] = (item){.dtype = STOW_BOOL + i % DTYPES, .is_steady = i >= DTYPES};
        declare(shelf, &items[i], visit);
    }
    assert_ok(stow_shelf_value(shelf, "visits", STOW_I64, &visits));
    assert_ok(stow_shelf_restore(shelf, NULL));
    assert_that(++visits == visit, "this is visit %" PRId64, visits);
    for (item *it = items; it < items + COUNT_OF(items); it++) {
        if (visit == 1)
            annotate(shelf, it);
        else
            check(shelf, it, visit - 1);
        stamp(it->array, stamp_of(it, visit));
    }
    stow_array *souvenir = leave_souvenir(shelf, visit);
    assert_ok(stow_shelf_commit(shelf));
    assert_ok(stow_shelf_commit(shelf));
    stow_array_destroy(souvenir);
    for (int i = 0; i < COUNT_OF(items); i++) stow_array_destroy(items[i].array);
}

int main(int argc, char **argv) {
    stow_team *team = NULL;
    stow_shelf *shelf = NULL;
    MPI_Init(&argc, &argv);
    assert_ok(stow_team_create(MPI_COMM_WORLD, NULL, &team));
    assert_ok(stow_shelf_open(team, argv[1], NULL, &shelf));
    pay_visit(shelf, (int)strtol(argv[2], NULL, 10));
    assert_ok(stow_shelf_close(shelf));
    stow_team_destroy(team);
    return MPI_Finalize();
}
