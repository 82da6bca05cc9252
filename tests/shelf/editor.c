/* usage: editor SHELF EDIT...
 * One run that keeps every generation, for test_edits.py. An edit is one argument:
 *     commit, start (a commit in the background), steady NAME, remove NAME,
 *     array NAME ROWS COLUMNS, ragged NAME, rows NAME ON_RANK_0 ON_OTHERS,
 *     text NAME KEY TEXT, int64 NAME KEY NUMBER, uint64 NAME KEY NUMBER, unset NAME KEY,
 *     kind NAME TEXT, origin NAME NUMBER
 * Names are single letters. Each cell holds its place in its array. */
#include "shelf/fixture.h"
#include "support/cells.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static stow_shelf *shelf;
static stow_array *arrays[UINT8_MAX + 1];

typedef struct edit {
    char verb[16], name[2], first[16], second[16];
} edit;

static bool is(const edit *e, const char *verb) { return strcmp(e->verb, verb) == 0; }
static int64_t number(const char *text) { return strtol(text, NULL, 10); }

static void number_cells(const stow_array *array) {
    stow_view local = stow_array_local(array);
    FOR_EACH_CELL(c, 2, box_of_view(&local)) {
        int64_t place = c.index[0] * stow_array_spec(array)->shape[1] + c.index[1];
        memcpy(element_at(&local, c.index), &place, sizeof place);
    }
}

static void edit_attributes(const edit *e) {
    int64_t value = number(e->second);
    stow_geometry geometry = {.origin = {(double)number(e->first)}};
    if (is(e, "text")) assert_ok(stow_shelf_set_text(shelf, e->name, e->first, e->second));
    if (is(e, "int64") || is(e, "uint64"))
        assert_ok(stow_shelf_set_attr(shelf, e->name, e->first,
                                      is(e, "int64") ? STOW_I64 : STOW_U64, 1, &value));
    if (is(e, "unset")) assert_ok(stow_shelf_remove_attr(shelf, e->name, e->first));
    if (is(e, "kind")) assert_ok(stow_shelf_set_kind(shelf, e->name, e->first));
    if (is(e, "origin")) assert_ok(stow_shelf_set_geometry(shelf, e->name, &geometry));
}

static void edit_array(const edit *e) {
    stow_array **array = &arrays[(uint8_t)*e->name];
    if (is(e, "array"))
        *array = declare(shelf, e->name, plane(number(e->first), number(e->second)));
    if (is(e, "ragged")) *array = declare(shelf, e->name, ragged(0, 2));
    if (is(e, "rows"))
        assert_ok(stow_ragged_resize(*array, number(world.rank ? e->second : e->first)));
    if (is(e, "steady")) assert_ok(stow_shelf_set_steady(shelf, e->name));
    if (is(e, "remove")) {
        assert_ok(stow_shelf_remove(shelf, e->name));
        stow_array_destroy(*array);
        *array = NULL;
    }
    if (*array) number_cells(*array);
}

int main(int argc, char **argv) {
    MPI_Init(NULL, NULL);
    world = form_crew(0, (stow_team_options){0});
    assert_ok(
        stow_shelf_open(world.team, argv[1], &(stow_shelf_options){.keep = STOW_KEEP_ALL}, &shelf));
    for (int i = 2; i < argc; i++) {
        edit e = {0};
        assert_true(sscanf(argv[i], "%15s %1s %15s %15s", e.verb, e.name, e.first, e.second) > 0);
        edit_attributes(&e), edit_array(&e);
        if (is(&e, "commit")) commit(shelf);
        if (is(&e, "start")) start_commit(shelf);
    }
    assert_ok(stow_shelf_close(shelf));
    for (int i = 0; i <= UINT8_MAX; i++) stow_array_destroy(arrays[i]);
    disband_crew(&world);
    return MPI_Finalize();
}
