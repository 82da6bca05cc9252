/* The levels, and the V-cycle over them. */
#include "mg.h"

static const stencil MINUS_A = {8.0 / 3, 0, -1.0 / 6, -1.0 / 12};
static const stencil S = {-3.0 / 8, 1.0 / 32, -1.0 / 64, 0};
static const stencil P = {1.0 / 2, 1.0 / 4, 1.0 / 8, 1.0 / 16};

/* Coarse cell c goes with fine cell 2c, and P around 2c + 1 reaches two cells past that. */
stow_spec grid_spec(int64_t n) {
    stow_spec spec = {.dtype = STOW_F64, .ndim = 3, .shape = {n, n, n}, .corners = true};
    for (int a = 0; a < 3; a++) {
        spec.axis[a] = (stow_axis)STOW_PERIODIC(1);
        spec.axis[a].width[1] = 2;
    }
    return spec;
}

static stow_status derive(const stow_array *parent, stow_spec spec, stow_derivation rule,
                          stow_array **out) {
    spec.splay = (stow_splay){.kind = STOW_SPLAY_DERIVED,
                              .parent = stow_array_layout(parent),
                              .derive = {rule, rule, rule}};
    return stow_array_create(stow_array_team(parent), &spec, out);
}

stow_status hierarchy_create(stow_array *u, hierarchy *h) {
    *h = (hierarchy){.count = 1};
    TRY(stow_array_like(u, &h->levels[0].r));
    TRY(stow_array_like(u, &h->levels[0].z));
    for (int64_t n = stow_array_spec(u)->shape[0]; n > 2; n /= 2) {
        level *fine = &h->levels[h->count - 1], *coarse = &h->levels[h->count++];
        stow_spec bare = {.dtype = STOW_F64, .ndim = 3, .shape = {n, n, n}};
        TRY(derive(fine->r, grid_spec(n / 2), (stow_derivation){.coarsen = 2}, &coarse->r));
        TRY(stow_array_like(coarse->r, &coarse->z));
        TRY(derive(coarse->z, bare, (stow_derivation){.refine = 2}, &fine->lifted));
        TRY(stow_copy_plan(fine->z, fine->lifted, NULL, &fine->lower));
    }
    return STOW_OK;
}

void hierarchy_destroy(hierarchy *h) {
    for (int i = 0; i < h->count; i++) {
        stow_plan_destroy(h->levels[i].lower);
        stow_array_destroy(h->levels[i].lifted);
        stow_array_destroy(h->levels[i].z);
        stow_array_destroy(h->levels[i].r);
    }
}

/* out += weights applied to in */
static stow_status apply(stow_array *out, stencil weights, stow_array *in) {
    TRY(stow_ghosts_update(in));
    add_stencil(stow_array_local(out), weights, stow_array_local(in));
    return STOW_OK;
}

static stow_status v_cycle(const level *here) {
    if (here->lifted) {
        const level *coarse = here + 1;
        TRY(stow_ghosts_update(here->r));
        restrict_cells(stow_array_local(coarse->r), P, stow_array_local(here->r));
        TRY(v_cycle(coarse));
        TRY(stow_ghosts_update(coarse->z));
        interpolate(stow_array_local(here->lifted), stow_array_local(coarse->z));
        TRY(stow_plan_run(here->lower));
        TRY(apply(here->r, MINUS_A, here->z));
    } else {
        TRY(stow_fill(here->z, STOW_F64, &(double){0}));
    }
    return apply(here->z, S, here->r);
}

stow_status compute_residual(const hierarchy *h, stow_array *u, stow_array *v) {
    TRY(stow_copy(h->levels[0].r, v, NULL));
    return apply(h->levels[0].r, MINUS_A, u);
}

stow_status correct(const hierarchy *h, stow_array *u) {
    TRY(v_cycle(h->levels));
    add_cells(stow_array_local(u), stow_array_local(h->levels[0].z));
    return STOW_OK;
}
