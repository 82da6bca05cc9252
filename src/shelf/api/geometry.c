/* Origin, spacing and component axis. They are kept by the dataset's axes, which stay the same when
 * a later run declares the array in the other order. */
#include "shelf/api/api.h"

#include <math.h>

/* It is its own inverse. */
static int file_axis(const stow_spec *spec, int a) {
    return stow_nested_axis(spec->order, spec->ndim, a);
}

static stow_status check_geometry(const stow_spec *spec, const stow_geometry *g) {
    if (!g) return STOW_FAIL(STOW_ERR_ARGUMENT, "the geometry is NULL");
    if (spec->ndim == 0) return STOW_FAIL(STOW_ERR_ARGUMENT, "it has no axes");
    for (int a = 0; a < spec->ndim; a++)
        if (!isfinite(g->origin[a]) || !isfinite(g->spacing[a]))
            return STOW_FAIL(STOW_ERR_ARGUMENT,
                             "axis %d has origin %g and spacing %g; both must "
                             "be finite",
                             a, g->origin[a], g->spacing[a]);
    if (!g->has_components && g->component_axis != 0)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "component_axis is set, but has_components is not");
    if (g->component_axis < 0 || g->component_axis >= spec->ndim)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "the component axis is %d, but it has %d dimensions",
                         g->component_axis, spec->ndim);
    return STOW_CHECK_RESERVED(g, "the geometry");
}

static uint64_t hash_geometry(const stow_spec *spec, const stow_geometry *g) {
    size_t bytes = (size_t)spec->ndim * sizeof(double);
    uint64_t seed = g->has_components ? 1U + (unsigned)g->component_axis : 0;
    return stow_hash(g->origin, bytes, stow_hash(g->spacing, bytes, seed));
}

stow_status stow_shelf_set_geometry(stow_shelf *shelf, const char *name,
                                    const stow_geometry *geometry) {
    STOW_SHELF_ENTER(shelf);
    stow_entry *entry = NULL;
    stow_status status = stow_shelf_lookup(shelf, name, &entry);
    if (status == STOW_OK) status = check_geometry(stow_entry_spec(entry), geometry);
    uint64_t hash = status == STOW_OK ? hash_geometry(stow_entry_spec(entry), geometry) : 0;
    status = stow_shelf_agree(shelf, status, name, hash);
    if (status != STOW_OK) return stow_shelf_explain(status, shelf, "set the geometry of", name);
    const stow_spec *spec = stow_entry_spec(entry);
    double origin[STOW_MAX_DIMS], spacing[STOW_MAX_DIMS];
    for (int a = 0; a < spec->ndim; a++) {
        origin[file_axis(spec, a)] = geometry->origin[a];
        spacing[file_axis(spec, a)] = geometry->spacing[a] != 0 ? geometry->spacing[a] : 1;
    }
    int64_t axis = geometry->has_components ? file_axis(spec, geometry->component_axis) : -1;
    const stow_attr attrs[] = {{STOW_COMPONENTS_KEY, STOW_I64, 1, &axis},
                               {STOW_SPACING_KEY, STOW_F64, spec->ndim, spacing},
                               {STOW_ORIGIN_KEY, STOW_F64, spec->ndim, origin}};
    for (size_t i = 0; i < sizeof attrs / sizeof *attrs; i++)
        STOW_TRY(stow_shelf_put_attr(shelf, name, &attrs[i], STOW_OK));
    return STOW_OK;
}

stow_status stow_shelf_geometry(const stow_shelf *shelf, const char *name,
                                stow_geometry *geometry) {
    STOW_NEED(shelf);
    STOW_NEED(geometry);
    stow_entry *entry = NULL;
    stow_status status = stow_shelf_lookup(shelf, name, &entry);
    if (status != STOW_OK) return stow_shelf_explain(status, shelf, "get the geometry of", name);
    const stow_spec *spec = stow_entry_spec(entry);
    double origin[STOW_MAX_DIMS] = {0}, spacing[STOW_MAX_DIMS] = {0};
    int64_t axis = -1;
    (void)stow_get_list(stow_entry_attributes(entry), STOW_ORIGIN_KEY, STOW_F64, spec->ndim,
                        origin);
    (void)stow_get_list(stow_entry_attributes(entry), STOW_SPACING_KEY, STOW_F64, spec->ndim,
                        spacing);
    (void)stow_get_numbers(stow_entry_attributes(entry), STOW_COMPONENTS_KEY, 1, &axis);
    *geometry = (stow_geometry){.has_components = axis >= 0 && axis < spec->ndim};
    if (geometry->has_components) geometry->component_axis = file_axis(spec, (int)axis);
    for (int a = 0; a < spec->ndim; a++) {
        int f = file_axis(spec, a);
        geometry->origin[a] = origin[f];
        geometry->spacing[a] = spacing[f] != 0 ? spacing[f] : 1;
    }
    return STOW_OK;
}
