/* Random arrays are published, and a viewer on each host compares them with the model, which it
 * makes from the case's seed. With an argument they are on devices. */
#include "live/fixture.h"
#include "support/property.h"
#include "support/random.h"
#include "support/wrapped.h"

#include <stdio.h>
#include <stdlib.h>
#include <stowage/stowage.h>

enum { CASES = 200, CASES_ON_DEVICES = 60, ROUNDS = 2, MOST_RANKS = 8, FIRST_STEP = 700 };

static bool is_on_devices;

static stow_view type_of(uint64_t seed) {
    random_seed(seed);
    return random_type(one_in(30) ? 40000 : 400);
}

static stow_view model_at(uint64_t seed, int64_t step) {
    stow_view type = type_of(seed);
    random_seed(~seed + ((uint64_t)step << 32));
    stow_view model = random_model(type);
    free_after_case(model.data);
    return model;
}

/* ---- The viewer ---- */

typedef struct host_boxes {
    int count;
    stow_box boxes[MOST_RANKS];
} host_boxes;

/* Keeps those that have cells, each once. */
static host_boxes hear_boxes(int ndim) {
    host_boxes h = {0};
    for (int64_t ranks = hear_number(&parent); ranks > 0; ranks--) {
        stow_box box = {0};
        for (int a = 0; a < ndim; a++)
            box.lo[a] = hear_number(&parent), box.hi[a] = hear_number(&parent);
        bool is_new = cells_in(ndim, box) > 0;
        for (int i = 0; i < h.count; i++) is_new &= !same_box(ndim, box, h.boxes[i]);
        if (is_new) h.boxes[h.count++] = box;
    }
    return h;
}

static void check_tiles(const stow_viewer *v, const stow_view *model, const host_boxes *h) {
    assert_int_equal(stow_viewer_tile_count(v), h->count);
    for (int i = 0; i < h->count; i++) {
        stow_view tile;
        assert_ok(stow_viewer_tile(v, i, &tile));
        assert_true(same_box(model->ndim, box_of_view(&tile), h->boxes[i]));
        assert_cells_equal(&tile, model);
    }
}

static void check_reading(const stow_viewer *v, const stow_view *model, const host_boxes *h) {
    stow_box box = box_of_view(model);
    stow_view type = *model;
    bool is_whole = one_in(2);
    for (int a = 0; a < type.ndim && !is_whole; a++) {
        box.lo[a] = random_between(0, type.shape[a] / 2);
        box.hi[a] = random_between((type.shape[a] + 1) / 2, type.shape[a]);
        type.shape[a] = box.hi[a] - box.lo[a];
    }
    buffer got = random_buffer(type), wanted = duplicate_buffer(&got);
    memcpy(wanted.view.start, box.lo, sizeof box.lo);
    FOR_EACH_CELL(c, type.ndim, box) {
        for (int i = 0; i < h->count; i++)
            if (axes_outside(&c, h->boxes[i]) == 0)
                memcpy(element_at(&wanted.view, c.index), element_at(model, c.index),
                       (size_t)type.itemsize);
    }
    assert_ok(stow_viewer_read(v, is_whole ? NULL : &box, &got.view));
    assert_memory_equal(got.memory, wanted.memory, (size_t)got.bytes);
    free(got.memory);
    free(wanted.memory);
}

static void watch(stow_viewer *v, uint64_t seed) {
    stow_view model = type_of(seed);
    const stow_form *form = stow_viewer_form(v);
    assert_true(form->dtype == model.dtype && form->itemsize == model.itemsize);
    assert_int_equal(form->ndim, model.ndim);
    assert_memory_equal(form->shape, model.shape, sizeof model.shape);
    assert_int_equal(form->order, hear_number(&parent));
    host_boxes h = hear_boxes(model.ndim);
    for (int round = 0; round < ROUNDS; round++) {
        int64_t step = 0;
        assert_int_equal(stow_viewer_snapshot(v, 0, &step), STOW_ERR_TIMEOUT);
        tell(&parent, "asked");
        assert_heard(&parent, "offered");
        assert_ok(stow_viewer_snapshot(v, 0, &step));
        assert_int_equal(step, FIRST_STEP + 2 * round);
        model = model_at(seed, step);
        check_tiles(v, &model, &h);
        check_reading(v, &model, &h);
    }
}

static void viewer(char **words) {
    (void)words;
    while (hear(&parent)) {
        stow_viewer *v = attach_viewer(parent.line);
        watch(v, (uint64_t)hear_number(&parent));
        stow_viewer_close(v);
        free_case_memory();
        tell(&parent, "closed");
    }
}

/* ---- The ranks ---- */

static peer my_viewer;

static stow_array *random_array_to_publish(const crew *c) {
    stow_view type = type_of(case_seed());
    if (!is_on_devices) return random_array_in_any_memory(c, &type);
    splay_tables tables;
    stow_spec spec;
    do spec = random_spec(c, &type, &tables);
    while (spec.grain != STOW_GRAIN_RANK);
    spec.memory = STOW_MEMORY_DEVICE;
    return create_array(c->team, spec);
}

static void brief_viewer(const char *name, const stow_array *array, const crew *c, MPI_Comm host,
                         bool leads) {
    stow_box mine = box_of_rank(array, c->rank), boxes[MOST_RANKS];
    int ranks = 0;
    MPI_Comm_size(host, &ranks);
    MPI_Gather(&mine, sizeof mine, MPI_BYTE, boxes, sizeof mine, MPI_BYTE, 0, host);
    if (!leads) return;
    if (!my_viewer.pid) my_viewer = start_peer("viewer");
    const stow_spec *spec = stow_array_spec(array);
    tell(&my_viewer, "%s\n%" PRIu64 "\n%d\n%d", name, case_seed(), spec->order, ranks);
    for (int i = 0; i < ranks; i++)
        for (int a = 0; a < spec->ndim; a++)
            tell(&my_viewer, "%" PRId64 "\n%" PRId64, boxes[i].lo[a], boxes[i].hi[a]);
}

static void offer(stow_publisher *publisher, stow_array *array, int64_t step) {
    stow_view model = model_at(case_seed(), step);
    if (is_on_devices)
        assert_ok(stow_scatter(array, &model, 0));
    else
        load_array(array, &model);
    assert_ok(stow_publisher_offer(publisher, step));
}

/* Each rank has overwritten its cells by the time that the viewer looks. */
static void publish_an_array(const crew *c) {
    char name[32];
    snprintf(name, sizeof name, "of-crew-%d", world.rank - c->rank);
    stow_array *array = random_array_to_publish(c);
    stow_publisher *publisher = NULL;
    assert_ok(stow_publisher_create(array, name, NULL, &publisher));
    int position = 0;
    MPI_Comm host = host_of(c->comm, &position);
    brief_viewer(name, array, c, host, position == 0);
    for (int round = 0; round < ROUNDS; round++) {
        if (position == 0) assert_heard(&my_viewer, "asked");
        MPI_Barrier(host);
        offer(publisher, array, FIRST_STEP + 2 * round);
        offer(publisher, array, FIRST_STEP + 2 * round + 1);
        MPI_Barrier(host);
        if (position == 0) tell(&my_viewer, "offered");
    }
    if (position == 0) assert_heard(&my_viewer, "closed");
    stow_publisher_destroy(publisher);
    stow_array_destroy(array);
    MPI_Comm_free(&host);
    MPI_Barrier(world.comm); /* the next crews may take over the names */
}

TEST(a_viewer_gets_its_hosts_cells) {
    make_host_directories();
    check_crew_property(is_on_devices ? CASES_ON_DEVICES : CASES, publish_an_array);
    if (my_viewer.pid) finish_peer(&my_viewer);
    end_host_directories();
}

int main(int argc, char **argv) {
    play_role_if_peer(argv, &(peer_role)ROLE(viewer), 1);
    is_on_devices = argc > 1;
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_viewer_gets_its_hosts_cells)};
    return RUN_ON_ALL_RANKS(tests);
}
