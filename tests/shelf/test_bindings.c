/* A commit stores what the program holds, or fails; a restore gives back all that it could see. */
#include "shelf/harm.h"
#include "shelf/survey.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

static stow_view view_of(int64_t *cells, int64_t count) {
    stow_view view;
    assert_ok(stow_view_wrap(cells, STOW_I64, 0, 1, &count, STOW_ROW_MAJOR, &view));
    return view;
}

static stow_array *attach(stow_shelf *shelf, const char *name, const stow_spec *spec) {
    stow_array *array = NULL;
    assert_ok(stow_shelf_attach(shelf, name, spec, &array, NULL));
    return array;
}

/* ---- Closing ---- */

enum { VIEW, ATTRIBUTE, LOST_ATTRIBUTE, KIND, GEOMETRY, REMOVAL, CHANGES };

static void change(stow_shelf *shelf, int what) {
    static int64_t cells[3];
    const stow_view view = view_of(cells, 3);
    if (what == VIEW) assert_ok(stow_shelf_set_view(shelf, "u", &view));
    if (what == ATTRIBUTE) assert_ok(stow_shelf_set_text(shelf, "u", "units", "m"));
    if (what == LOST_ATTRIBUTE) assert_ok(stow_shelf_remove_attr(shelf, "u", "units"));
    if (what == KIND) assert_ok(stow_shelf_set_kind(shelf, "u", "height"));
    if (what == GEOMETRY)
        assert_ok(stow_shelf_set_geometry(shelf, "u", &(stow_geometry){.origin = {1}}));
    if (what == REMOVAL) assert_ok(stow_shelf_remove(shelf, "u"));
}

SHELF_TEST(closing_names_each_kind_of_change_that_it_drops) {
    stow_shelf *shelf = open_shelf();
    stow_array *u = declare(shelf, "u", plane(4, 3));
    stamp(u, 1);
    assert_ok(stow_shelf_set_text(shelf, "u", "units", "K"));
    start_commit(shelf);
    assert_ok(stow_shelf_close(shelf));
    stow_array_destroy(u);
    for (int what = 0; what < CHANGES; what++) {
        change(shelf = open_shelf(), what);
        assert_refused(stow_shelf_check_committed(shelf), STOW_ERR_STATE, "\"u\"");
        start_listening();
        const stow_status status = stow_shelf_close(shelf);
        assert_one_rank_warned(stop_listening(), "\"u\"");
        assert_refused(status, STOW_ERR_STATE, "\"u\"");
        change(shelf = open_shelf(), what);
        assert_ok(stow_shelf_discard(shelf));
    }
    shelf = open_shelf();
    stamp(u = attach(shelf, "u", NULL), 2);
    assert_ok(stow_shelf_set_text(shelf, "u", "units", "K"));
    assert_ok(stow_shelf_close(shelf));
    stow_array_destroy(u);
    assert_generations("1"), assert_stored("u", 1);
}

SHELF_TEST(a_change_whose_commit_failed_is_still_uncommitted) {
    save("u", plane(4, 3), 1);
    stow_shelf *shelf = open_shelf();
    change(shelf, ATTRIBUTE);
    assert_int_equal(commit_with_limit(shelf, true, 100), STOW_ERR_IO);
    assert_refused(stow_shelf_check_committed(shelf), STOW_ERR_STATE, "\"u\"");
    commit(shelf);
    assert_ok(stow_shelf_close(shelf));
}

/* ---- Clones ---- */

static void halves(void *context, int ndim, const int64_t *shape, int parts, int part,
                   stow_box *box) {
    (void)context, (void)ndim, (void)parts;
    *box = (stow_box){{part % 2 * shape[0] / 2, 0}, {(part % 2 + 1) * shape[0] / 2, shape[1]}};
}

static void assert_clones_refused(stow_shelf *shelf) {
    assert_refused(stow_shelf_commit(shelf), STOW_ERR_MISMATCH, "\"u\"", "clones");
    assert_refused(stow_shelf_commit_with(shelf, &(stow_commit_options){.asynchronous = true}),
                   STOW_ERR_MISMATCH, "\"u\"", "clones");
}

static void check_one_odd_cell(stow_spec spec) {
    stow_shelf *shelf = open_with((stow_shelf_options){.afresh = true});
    spec.axis[1] = (stow_axis)STOW_PERIODIC(1);
    stow_array *u = declare(shelf, "u", spec);
    const stow_view local = stow_array_local(u);
    for (int odd = 0; odd < world.size; odd++) {
        stamp(u, 1);
        if (world.rank == odd) STOW_AT(int64_t, local, local.shape[0] - 1, local.shape[1] - 1) ^= 1;
        assert_clones_refused(shelf);
    }
    stamp(u, 2);
    if (!spec.grain) STOW_AT(int64_t, local, 0, -1) = world.rank; /* ghosts may differ */
    commit(shelf);
    finish(shelf, u);
    assert_stored("u", 2);
}

static void with_options(stow_team_options options, void (*part)(void)) {
    const crew all = world;
    world = form_crew(0, options);
    part();
    disband_crew(&world);
    world = all;
}

static void check_clones_of_nodes(void) {
    stow_spec spec = plane(8, 6);
    spec.splay.kind = STOW_SPLAY_CLONE;
    spec.grain = STOW_GRAIN_NODE;
    check_one_odd_cell(spec);
}

SHELF_TEST(one_odd_cell_in_any_clone_fails_the_commit) {
    if (world.size < 4) return;
    stow_spec spec = plane(8, 6);
    spec.splay.kind = STOW_SPLAY_CLONE;
    check_one_odd_cell(spec);
    spec.splay = (stow_splay){.kind = STOW_SPLAY_CUSTOM, .function = halves};
    check_one_odd_cell(spec);
    with_options((stow_team_options){.ranks_per_node = 2}, check_clones_of_nodes);
    with_options((stow_team_options){.ranks_per_node = 3}, check_clones_of_nodes);
}

SHELF_TEST(differences_in_two_sets_of_clones_do_not_cancel) {
    if (world.size < 4) return;
    stow_shelf *shelf = open_shelf();
    stow_spec spec = plane(8, 6);
    spec.splay = (stow_splay){.kind = STOW_SPLAY_CUSTOM, .function = halves};
    stow_array *u = declare(shelf, "u", spec);
    STOW_AT(int64_t, stow_array_local(u), 0, 0) = world.rank == 1 || world.rank == 2;
    assert_clones_refused(shelf);
    finish(shelf, u);
}

SHELF_TEST(views_must_be_alike_on_the_ranks_that_give_one) {
    stow_shelf *shelf = open_shelf();
    int64_t cells[] = {5, 6, 7 + is_last()}, stored[3] = {0};
    const stow_view view = view_of(cells, 3), to = view_of(stored, 3);
    if (world.size > 1)
        assert_refused(stow_shelf_set_view(shelf, "v", &view), STOW_ERR_MISMATCH, "\"v\"");
    assert_ok(stow_shelf_set_view(shelf, "v", is_last() && world.size > 1 ? NULL : &view));
    commit(shelf);
    assert_ok(stow_shelf_read(shelf, "v", NULL, &to));
    assert_int_equal(stored[2], 7 + (world.size == 1));
    assert_ok(stow_shelf_close(shelf));
}

/* ---- Arrays that go ---- */

SHELF_TEST(a_destroyed_array_fails_commits_until_its_name_is_settled) {
    stow_shelf *shelf = open_with(KEEPING_ALL);
    stow_array *u = declare(shelf, "u", plane(4, 3));
    stamp(u, 1);
    start_commit(shelf);
    stow_array_destroy(u);
    for (int i = 0; i < 2; i++)
        assert_refused(stow_shelf_commit(shelf), STOW_ERR_STATE, "\"u\"", "destroyed");
    assert_generations("1");

    stamp(u = declare(shelf, "u", plane(4, 3)), 2);
    commit(shelf);
    stamp(u, 3);
    stow_array_destroy(u);
    assert_ok(stow_shelf_release(shelf, "u"));
    commit(shelf);

    u = attach(shelf, "u", NULL);
    assert_true(has_stamp(u, 2));
    stow_array_destroy(u);
    assert_ok(stow_shelf_remove(shelf, "u"));
    commit(shelf);
    assert_names(shelf, "");
    assert_ok(stow_shelf_close(shelf));
    assert_holds(1, "u", 1), assert_holds(2, "u", 2), assert_holds(3, "u", 2);
}

SHELF_TEST(an_array_destroyed_before_its_restore_does_not_let_another_overwrite_the_name) {
    save("u", plane(4, 3), 1);
    stow_shelf *shelf = open_shelf();
    stow_array_destroy(declare(shelf, "u", plane(4, 3)));
    assert_refused(stow_shelf_restore(shelf, NULL), STOW_ERR_STATE, "\"u\"");
    stow_array *u = declare(shelf, "u", plane(4, 3));
    assert_refused(stow_shelf_commit(shelf), STOW_ERR_STATE, "never restored");
    assert_true(restore(shelf) && has_stamp(u, 1));
    finish(shelf, u);
}

SHELF_TEST(a_released_array_lives_on_unstored) {
    stow_shelf *shelf = open_shelf();
    stow_array *u = declare(shelf, "u", plane(4, 3)), *never = declare(shelf, "never", plane(2, 2));
    assert_ok(stow_shelf_release(shelf, "never"));
    stamp(u, 1), commit(shelf), stamp(u, 2);
    assert_ok(stow_shelf_release(shelf, "u"));
    commit(shelf);
    assert_names(shelf, "u"), assert_holds(2, "u", 1);
    assert_ok(stow_shelf_add(shelf, "v", u));
    commit(shelf);
    finish(shelf, u, never);
    assert_holds(3, "u", 1), assert_holds(3, "v", 2);
}

/* ---- What comes back ---- */

SHELF_TEST(a_shape_that_reads_the_same_backwards_needs_reversed_axes) {
    const stow_spec specs[] = {
        plane(5, 5),
        {.dtype = STOW_I64, .ndim = 3, .shape = {4, 2, 4}, .order = STOW_COLUMN_MAJOR},
        {.dtype = STOW_I64, .ndim = 3, .shape = {4, 1, 4}}};
    for (int i = 0; i < COUNT_OF(specs); i++) {
        const char name[] = {(char)('a' + i), '\0'};
        stow_spec other = specs[i];
        other.order = !other.order;
        save(name, specs[i], i);
        stow_shelf *shelf = open_reader(0);
        stow_array *u = NULL;
        assert_refused(stow_shelf_attach(shelf, name, &other, &u, NULL), STOW_ERR_MISMATCH,
                       "reversed_axes");
        assert_ok(stow_array_create(world.team, &other, &u));
        assert_refused(stow_shelf_add(shelf, name, u), STOW_ERR_MISMATCH, "reversed_axes");
        finish(shelf, u);
        shelf = open_with((stow_shelf_options){.reversed_axes = true});
        assert_true(has_stamp(u = attach(shelf, name, &other), i));
        finish(shelf, u);
    }
}

SHELF_TEST(a_refusal_names_its_real_cause) {
    save("depth", plane(5, 7), 1);
    stow_shelf *shelf = open_reader(0);
    stow_array *u = NULL;
    stow_spec spec = {.dtype = STOW_F64, .ndim = 2, .shape = {7, 5}, .order = STOW_COLUMN_MAJOR};
    assert_refused(stow_shelf_array(shelf, "depth", &spec, &u), STOW_ERR_MISMATCH, "float64",
                   "int64");
    assert_null(strstr(stow_error_message(), "reversed"));
    assert_refused(stow_shelf_attach(shelf, "dpeth", &spec, &u, NULL), STOW_ERR_NOT_FOUND, "dpeth");
    bool found = true;
    assert_ok(stow_shelf_attach(shelf, "dpeth", &spec, &u, &found));
    assert_false(found);
    finish(shelf, u);
}

enum { ROWS = 8, COLUMNS = 6, WALL = -3 };

static int64_t cell(int64_t i, int64_t j) {
    return j < 0 || j >= COLUMNS ? WALL : 100 * ((i + ROWS) % ROWS) + j;
}

static void assert_ghosts(const stow_array *u) {
    const stow_view all = stow_array_with_ghosts(u);
    for (int64_t i = 0; i < all.shape[0]; i++)
        for (int64_t j = 0; j < all.shape[1]; j++)
            assert_int_equal(STOW_AT(int64_t, all, i, j), cell(all.start[0] + i, all.start[1] + j));
}

SHELF_TEST(ghosts_are_up_to_date_however_an_array_comes_back) {
    stow_spec spec = plane(ROWS, COLUMNS);
    spec.axis[0] = (stow_axis)STOW_PERIODIC(2), spec.axis[1] = (stow_axis)STOW_FIXED(1, WALL);
    spec.corners = true;
    stow_shelf *shelf = open_shelf();
    stow_array *u = declare(shelf, "u", spec);
    const stow_view local = stow_array_local(u);
    for (int64_t i = 0; i < local.shape[0]; i++)
        for (int64_t j = 0; j < local.shape[1]; j++)
            STOW_AT(int64_t, local, i, j) = cell(local.start[0] + i, local.start[1] + j);
    commit(shelf), stamp(u, 1), commit(shelf);
    finish(shelf, u);
    damage_data(2, "u", 0);
    for (int way = 0; way < 3; way++) {
        shelf = open_reader(0);
        spec.grain = way == 2 ? STOW_GRAIN_NODE : STOW_GRAIN_RANK;
        start_listening();
        u = way == 0 ? attach(shelf, "u", NULL) : declare(shelf, "u", spec);
        if (way > 0) restore(shelf);
        stop_listening();
        if (way < 2) assert_ghosts(u);
        const stow_view tile = stow_array_tile(u);
        assert_int_equal(STOW_AT(int64_t, tile, -1, 0), cell(tile.start[0] - 1, tile.start[1]));
        finish(shelf, u);
    }
}

/* ---- Rows that follow their blocks ---- */

static stow_splay field_splay;
static bool attaches;

/* Each rank has one particle more than the number of its block. */
static void run_with_particles(void) {
    stow_shelf *shelf = open_shelf();
    stow_spec spec = plane(8, 8), rows = ragged(0, 1);
    spec.splay = field_splay;
    stow_array *u = attaches ? attach(shelf, "u", &spec) : declare(shelf, "u", spec);
    stow_array *p = attaches ? attach(shelf, "p", &rows) : declare(shelf, "p", rows);
    const stow_view local = stow_array_local(u);
    const int64_t block = local.start[0] / 4 * 2 + local.start[1] / 4;
    int64_t state[4] = {-1};
    assert_ok(stow_shelf_rank_state(shelf, "state", state, 8 * (block + 1), STOW_SAME_RANKS));
    if (!restore(shelf)) {
        assert_ok(stow_ragged_resize(p, block + 1));
        for (int64_t i = 0; i <= block; i++)
            state[i] = STOW_AT(int64_t, stow_array_local(p), i, 0) = 10 * block + i;
    }
    assert_int_equal(stow_array_local(p).shape[0], block + 1);
    for (int64_t i = 0; i <= block; i++)
        assert_true(state[i] == 10 * block + i &&
                    STOW_AT(int64_t, stow_array_local(p), i, 0) == state[i]);
    commit(shelf);
    finish(shelf, u, p);
}

/* A run that does not declare them must not make them forget their blocks. */
static void run_without_particles(void) {
    stow_shelf *shelf = open_shelf();
    stow_spec spec = plane(8, 8);
    spec.splay = field_splay;
    stow_array *u = attach(shelf, "u", &spec);
    commit(shelf);
    finish(shelf, u);
}

SHELF_TEST(a_grid_whose_blocks_have_moved_is_refused_after_its_particles) {
    if (world.size < 4) return;
    field_splay = (stow_splay){.grid = {2, 2}};
    run_with_particles();
    stow_shelf *shelf = open_shelf();
    stow_spec spec = plane(8, 8), rows = ragged(0, 1);
    stow_array *p = attach(shelf, "p", &rows), *u = NULL;
    spec.splay = (stow_splay){.grid = {2, 2}, .parts = (const int[]){1, 2, 3, 0}};
    assert_refused(stow_shelf_attach(shelf, "u", &spec, &u, NULL), STOW_ERR_STATE,
                   "restored first");
    spec.splay = field_splay;
    u = attach(shelf, "u", &spec);
    finish(shelf, u, p);
}

SHELF_TEST(particles_and_state_follow_their_blocks) {
    if (world.size < 4) return;
    static const int owners[][4] = {{1, 2, 3, 0}, {3, 0, 2, 1}, {2, 3, 1, 0}};
    field_splay = (stow_splay){.grid = {2, 2}};
    run_with_particles();
    for (int i = 0; i < COUNT_OF(owners); i++) {
        field_splay.parts = owners[i];
        attaches = i == 1;
        (i == 2 ? run_without_particles : run_with_particles)();
    }
    field_splay.parts = NULL;
    run_with_particles();
    with_options((stow_team_options){.ranks_per_node = 1}, run_with_particles);
}

static stow_status restore_state_by_node(stow_rank_policy policy) {
    stow_shelf *shelf = open_shelf();
    stow_spec spec = plane(12, 8);
    spec.grain = STOW_GRAIN_NODE;
    stow_array *u = declare(shelf, "u", spec);
    int64_t state = world.rank;
    assert_ok(stow_shelf_rank_state(shelf, "state", &state, sizeof state, policy));
    const stow_status status = stow_shelf_restore(shelf, NULL);
    if (status == STOW_OK) commit(shelf);
    finish(shelf, u);
    return status;
}

static void store_state_by_node(void) { assert_ok(restore_state_by_node(STOW_SAME_RANKS)); }

static void find_other_blocks(void) {
    assert_int_equal(restore_state_by_node(STOW_SAME_RANKS), STOW_ERR_MISMATCH);
    assert_ok(restore_state_by_node(STOW_ANY_RANKS));
}

SHELF_TEST(state_is_refused_where_other_nodes_give_the_ranks_other_blocks) {
    if (world.size < 4) return;
    with_options((stow_team_options){.ranks_per_node = 1}, store_state_by_node);
    with_options((stow_team_options){.ranks_per_node = 3}, find_other_blocks);
}

/* ---- Splays from a NULL spec ---- */

static void staircase(void *context, int ndim, const int64_t *shape, int parts, int part,
                      stow_box *box) {
    (void)context, (void)ndim;
    const int64_t place = parts - 1 - part;
    *box = (stow_box){{place * place, 0},
                      {part == 0 ? shape[0] : (place + 1) * (place + 1), shape[1]}};
}

static void attach_on_fewer_ranks(void) {
    assert_stored("cuts", 0), assert_stored("custom", 1);
    stow_shelf *shelf = open_reader(0);
    stow_array *faces = NULL;
    assert_refused(stow_shelf_attach(shelf, "derived", NULL, &faces, NULL), STOW_ERR_MISMATCH,
                   "splay");
    faces = attach(shelf, "derived", &(stow_spec){.splay.kind = STOW_SPLAY_EQUAL});
    assert_true(has_stamp(faces, 2));
    finish(shelf, faces);
}

SHELF_TEST(cuts_and_custom_and_derived_splays_come_back_as_they_were) {
    if (world.size < 4) return;
    static const char *const names[] = {"cuts", "custom", "derived", "derived_from_custom"};
    stow_spec specs[] = {plane(20, 6), plane(20, 6), plane(21, 12), plane(20, 7)};
    specs[0].splay = (stow_splay){
        STOW_SPLAY_CUTS, {2, 2}, {(int64_t[]){3}, (int64_t[]){5}}, .parts = (int[]){2, 0, 3, 1}};
    specs[1].splay = (stow_splay){.kind = STOW_SPLAY_CUSTOM, .function = staircase};
    specs[2].splay = (stow_splay){STOW_SPLAY_DERIVED, .derive = {{.lengthen = 1}, {.refine = 2}}};
    specs[3].splay = (stow_splay){STOW_SPLAY_DERIVED, .derive = {{0}, {.lengthen = 1}}};
    stow_array *made[4], *back[4];
    stow_shelf *shelf = open_shelf();
    for (int i = 0; i < 4; i++) {
        if (i >= 2) specs[i].splay.parent = stow_array_layout(made[i - 2]);
        stamp(made[i] = declare(shelf, names[i], specs[i]), i);
    }
    commit(shelf);
    for (int round = 0; round < 2; round++) { /* what came back must be stored as well again */
        assert_ok(stow_shelf_close(shelf));
        shelf = open_shelf();
        for (int i = 0; i < 4; i++) {
            const stow_view got = stow_array_local(back[i] = attach(shelf, names[i], NULL));
            const stow_view wanted = stow_array_local(made[i]);
            assert_memory_equal(got.start, wanted.start, 2 * sizeof *got.start);
            assert_memory_equal(got.shape, wanted.shape, 2 * sizeof *got.shape);
            assert_true(has_stamp(back[i], i));
        }
        commit(shelf);
        for (int i = 0; i < 4; i++) stow_array_destroy(back[i]);
    }
    finish(shelf, made[0], made[1], made[2], made[3]);
    on_ranks(3, attach_on_fewer_ranks);
}

/* ---- The directory ---- */

/* The ranks after the first have only the path, so on several the commit fails. */
SHELF_TEST(a_team_stays_out_of_a_shelf_that_has_taken_the_name_of_its_own) {
    stow_shelf *old = open_shelf();
    stow_array *u = declare(old, "u", plane(4, 3));
    stamp(u, 1), commit(old), commit(old);
    if (world.rank == 0) assert_int_equal(rename(shelf_path, beside_shelf("moved")), 0);
    barrier();
    save("u", plane(4, 3), 2);
    const stow_status status = stow_shelf_commit(old);
    finish(old, u);
    assert_files("00000001.h5 latest.h5"), assert_stored("u", 2);
    assert_int_equal(count_files(beside_shelf("moved/00000003.h5")), status == STOW_OK);
    assert_int_equal(count_files(beside_shelf("moved/0*.h5")), 2);
}

/* As on a server of NFS, the path leads rank 0 to a place that the other hosts do not have. Each
 * of the testbed's hosts has its own mounts and its own /dev/shm. */
SHELF_TEST(a_path_may_lead_through_a_link_that_differs_between_hosts) {
    if (stow_team_node_count(world.team) == 1 || access("/run/cluster", F_OK) != 0) return;
    char shared[PATH_MAX];
    assert_non_null(realpath(beside_shelf(""), shared));
    if (world.rank == 0)
        assert_true(mkdir("/dev/shm/served", 0777) == 0 &&
                    mount(shared, "/dev/shm/served", NULL, MS_BIND, NULL) == 0);
    if (leads_node(&world))
        assert_int_equal(symlink(world.rank == 0 ? "served" : shared, "/dev/shm/scratch"), 0);
    barrier();
    snprintf(shelf_path, sizeof shelf_path, "/dev/shm/scratch/run.shelf");
    run_series((stow_shelf_options){0}, 3);
    assert_stored("u", 3);
    barrier();
    if (world.rank == 0) assert_int_equal(umount("/dev/shm/served"), 0);
}

/* ---- Spares and steps ---- */

SHELF_TEST(the_spare_stands_in_for_a_copy_that_is_damaged_cut_short_or_gone) {
    for (int harm = 0; harm < 4; harm++) {
        run_series((stow_shelf_options){.keep = 1 + harm % 2}, 3);
        const pathname copy = file_of(3, "mesh");
        if (harm == 0) damage_data(3, "mesh", 9);
        if (harm == 1) flip_bit_in(copy.text, INSIDE_SUPERBLOCK, 0);
        if (harm == 2) truncate_file(copy.text, 100);
        if (harm == 3) delete_file(copy.text);
        start_listening();
        assert_stored("mesh", STEADY_STAMP), assert_stored("u", 3);
        stow_shelf *shelf = open_shelf();
        stow_array *mesh = attach(shelf, "mesh", NULL);
        assert_ok(stow_shelf_set_steady(shelf, "mesh"));
        assert_true(stow_shelf_generation(shelf) == 3 && has_stamp(mesh, STEADY_STAMP));
        commit(shelf), commit(shelf);
        finish(shelf, mesh);
        stop_listening();
        delete_file(file_of(5, "mesh").text); /* by now there are two good copies again */
        start_listening();
        assert_stored("mesh", STEADY_STAMP);
        stop_listening();
        barrier();
        if (world.rank == 0) remove_tree(shelf_path);
        barrier();
    }
}

static void run_steps(stow_shelf_options options, const int64_t *steps, int count) {
    options.keep = STOW_KEEP_ALL;
    stow_shelf *shelf = open_with(options);
    const stow_spec spec = plane(4, 3);
    stow_array *u = attach(shelf, "u", &spec);
    for (int i = 0; i < count; i++) commit_with(shelf, (stow_commit_options){.step = &steps[i]});
    finish(shelf, u);
}

static int64_t generation_of(int64_t step) {
    stow_shelf *shelf = NULL;
    int64_t found = 0;
    const stow_status status = stow_shelf_open(
        world.team, shelf_path, &(stow_shelf_options){.step = &step, .read_only = true}, &shelf);
    assert_int_equal(stow_generation_of_step(shelf_path, step, &found), status);
    assert_true(status == STOW_OK ? stow_shelf_generation(shelf) == found
                                  : status == STOW_ERR_NOT_FOUND);
    assert_ok(stow_shelf_close(shelf));
    barrier();
    return found;
}

SHELF_TEST(a_step_names_the_newest_of_this_run_that_has_it) {
    run_steps((stow_shelf_options){0}, (int64_t[]){-5, 0, 10, 10, 20, 30}, 6);
    assert_true(generation_of(-5) == 1 && generation_of(0) == 2 && generation_of(10) == 4);
    run_steps((stow_shelf_options){.step = &(int64_t){10}}, (int64_t[]){20}, 1);
    assert_true(record_of(7).parent == 4 && generation_of(20) == 7 && !generation_of(30));
    assert_int_equal(generation_of(0), 2);
    run_steps((stow_shelf_options){.afresh = true}, (int64_t[]){10, 15}, 2);
    assert_true(generation_of(10) == 8 && !generation_of(20) && !generation_of(0));
    damage_data(8, "u", 0);
    stow_shelf *shelf = open_with((stow_shelf_options){.step = &(int64_t){10}});
    stow_array *u = NULL;
    assert_refused(stow_shelf_attach(shelf, "u", NULL, &u, NULL), STOW_ERR_DAMAGED, "00000008.h5");
    assert_ok(stow_shelf_close(shelf));
}

SHELF_TEST(a_step_is_not_looked_for_behind_a_generation_that_cannot_be_read) {
    run_steps((stow_shelf_options){0}, (int64_t[]){10, 20}, 2);
    run_steps((stow_shelf_options){.generation = 1}, (int64_t[]){20}, 1);
    run_steps((stow_shelf_options){0}, (int64_t[]){20}, 1);
    damage_metadata(4);
    assert_int_equal(generation_of(20), 3);
    if (world.rank == 0) /* even root cannot read a link to itself */
        assert_true(unlink(generation_path(4)) == 0 &&
                    symlink("00000004.h5", generation_path(4)) == 0);
    barrier();
    int64_t found = 0;
    assert_refused(stow_generation_of_step(shelf_path, 20, &found), STOW_ERR_IO, "00000004.h5");
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(closing_names_each_kind_of_change_that_it_drops),
        cmocka_unit_test(a_change_whose_commit_failed_is_still_uncommitted),
        cmocka_unit_test(one_odd_cell_in_any_clone_fails_the_commit),
        cmocka_unit_test(differences_in_two_sets_of_clones_do_not_cancel),
        cmocka_unit_test(views_must_be_alike_on_the_ranks_that_give_one),
        cmocka_unit_test(a_destroyed_array_fails_commits_until_its_name_is_settled),
        cmocka_unit_test(
            an_array_destroyed_before_its_restore_does_not_let_another_overwrite_the_name),
        cmocka_unit_test(a_released_array_lives_on_unstored),
        cmocka_unit_test(a_shape_that_reads_the_same_backwards_needs_reversed_axes),
        cmocka_unit_test(a_refusal_names_its_real_cause),
        cmocka_unit_test(ghosts_are_up_to_date_however_an_array_comes_back),
        cmocka_unit_test(a_grid_whose_blocks_have_moved_is_refused_after_its_particles),
        cmocka_unit_test(particles_and_state_follow_their_blocks),
        cmocka_unit_test(state_is_refused_where_other_nodes_give_the_ranks_other_blocks),
        cmocka_unit_test(cuts_and_custom_and_derived_splays_come_back_as_they_were),
        cmocka_unit_test(a_team_stays_out_of_a_shelf_that_has_taken_the_name_of_its_own),
        cmocka_unit_test(a_path_may_lead_through_a_link_that_differs_between_hosts),
        cmocka_unit_test(the_spare_stands_in_for_a_copy_that_is_damaged_cut_short_or_gone),
        cmocka_unit_test(a_step_names_the_newest_of_this_run_that_has_it),
        cmocka_unit_test(a_step_is_not_looked_for_behind_a_generation_that_cannot_be_read),
    };
    return RUN_SHELF_TESTS(argc, argv, tests);
}
