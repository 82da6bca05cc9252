#include "array/handle/spec.h"

#include "core/base/hash.h"
#include "core/geometry/halo.h"
#include "core/numerics/dtype.h"
#include "core/os/pages.h"

#include <string.h>

static bool axis_has_ghosts(const stow_axis *axis) { return axis->width[0] || axis->width[1]; }

bool stow_spec_has_ghosts(const stow_spec *spec) {
    for (int a = 0; a < spec->ndim; a++)
        if (axis_has_ghosts(&spec->axis[a])) return true;
    return false;
}

bool stow_spec_has_strides(const stow_spec *spec) {
    for (int a = 0; a < spec->ndim; a++)
        if (spec->strides[a] != 0) return true;
    return false;
}

static stow_status check_memory(const stow_spec *spec) {
    if (spec->grain != STOW_GRAIN_RANK && spec->grain != STOW_GRAIN_NODE)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "grain %d is neither rank nor node", (int)spec->grain);
    if ((unsigned)spec->memory > STOW_MEMORY_DEVICE)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "%d is not a kind of memory", (int)spec->memory);
    if (spec->memory != STOW_MEMORY_SHARED && spec->grain == STOW_GRAIN_NODE)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "node grain needs shared memory");
    if (spec->memory != STOW_MEMORY_SHARED && spec->global_access)
        return STOW_FAIL(STOW_ERR_UNSUPPORTED, "global access needs shared memory, not %s",
                         spec->memory == STOW_MEMORY_DEVICE ? "devices" : "private memory");
    if (spec->alignment < 0 || spec->alignment > STOW_HUGE_PAGE ||
        (spec->alignment & (spec->alignment - 1)) != 0)
        return STOW_FAIL(STOW_ERR_ARGUMENT,
                         "alignment %" PRId64 " is not a power of two up to 2 MiB",
                         spec->alignment);
    for (int a = 0; a < spec->ndim; a++)
        if (spec->strides[a] % stow_dtype_alignment(spec->dtype) != 0)
            return STOW_FAIL(
                STOW_ERR_ARGUMENT, "strides %s would misalign %s elements; strides count bytes",
                stow_tuple_text(spec->ndim, spec->strides).text, stow_dtype_name(spec->dtype));
    return STOW_OK;
}

static stow_status check_axis(const stow_spec *spec, int a) {
    const stow_axis *axis = &spec->axis[a];
    STOW_TRY(stow_check_axis(axis, a));
    for (int side = 0; side < 2; side++) {
        double element[2];
        if (axis->boundary[side] == STOW_BOUNDARY_FIXED &&
            !stow_from_double(spec->dtype, axis->value[side], element))
            return STOW_FAIL(STOW_ERR_ARGUMENT,
                             "axis %d has the fixed value %.17g, which %s cannot hold", a,
                             axis->value[side], stow_dtype_name(spec->dtype));
    }
    return STOW_OK;
}

static stow_status check_ragged(const stow_spec *spec) {
    if (spec->ndim == 0 || spec->grain != STOW_GRAIN_RANK || stow_spec_has_ghosts(spec) ||
        stow_spec_has_strides(spec))
        return STOW_FAIL(STOW_ERR_ARGUMENT, "a ragged array needs at least one dimension, and "
                                            "cannot have ghosts, strides or node grain");
    if (spec->memory == STOW_MEMORY_DEVICE)
        return STOW_FAIL(STOW_ERR_UNSUPPORTED, "a ragged array cannot be on devices");
    int64_t shape[STOW_MAX_DIMS];
    memcpy(shape, spec->shape, sizeof shape);
    shape[stow_row_axis(spec)] = spec->splay.rows;
    return stow_explain(stow_check_shape(spec->ndim, shape, spec->itemsize), "this rank's rows");
}

uint64_t stow_hash_ghosts(const stow_spec *spec) {
    uint64_t hash = spec->corners;
    for (int a = 0; a < spec->ndim; a++) {
        const stow_axis *axis = &spec->axis[a];
        hash = STOW_HASH(axis->width, STOW_HASH(axis->boundary, hash));
        hash = STOW_HASH(axis->centring, STOW_HASH(axis->value, hash));
    }
    return hash;
}

stow_status stow_spec_resolve(const stow_spec *spec, stow_spec *resolved) {
    if (!spec) return STOW_FAIL(STOW_ERR_ARGUMENT, "the spec is NULL");
    *resolved = *spec;
    STOW_TRY(STOW_CHECK_RESERVED(spec, "the spec"));
    STOW_TRY(stow_resolve_itemsize(spec->dtype, spec->itemsize, &resolved->itemsize));
    STOW_TRY(stow_check_shape(spec->ndim, spec->shape, resolved->itemsize));
    if (spec->ndim < STOW_MAX_DIMS && spec->shape[spec->ndim] != 0)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "the spec's shape goes on, but its ndim is %d",
                         spec->ndim);
    STOW_TRY(stow_check_order(spec->order));
    STOW_TRY(check_memory(spec));
    for (int a = 0; a < spec->ndim; a++) STOW_TRY(check_axis(spec, a));
    if (stow_spec_is_ragged(spec)) STOW_TRY(check_ragged(resolved));
    for (int a = spec->ndim; a < STOW_MAX_DIMS; a++) {
        resolved->shape[a] = resolved->strides[a] = 0;
        resolved->axis[a] = (stow_axis){0};
    }
    resolved->alignment = stow_max64(spec->alignment, STOW_LEAST_ALIGNMENT);
    return STOW_OK;
}

stow_form stow_spec_form(const stow_spec *spec) {
    stow_form form = {
        .dtype = spec->dtype, .ndim = spec->ndim, .itemsize = spec->itemsize, .order = spec->order};
    for (int a = 0; a < spec->ndim; a++) form.shape[a] = spec->shape[a];
    return form;
}

stow_spec stow_form_spec(const stow_form *form) {
    stow_spec spec = {
        .dtype = form->dtype, .ndim = form->ndim, .itemsize = form->itemsize, .order = form->order};
    for (int a = 0; a < form->ndim; a++) spec.shape[a] = form->shape[a];
    return spec;
}

stow_spec stow_lasting_spec(const stow_spec *spec) {
    stow_spec stored = *spec;
    stored.uninitialised = stored.global_access = false;
    stored.memory = STOW_MEMORY_SHARED;
    stored.splay = (stow_splay){.kind = spec->splay.kind, .placement = spec->splay.placement};
    for (int a = 0; a < spec->ndim; a++) stored.splay.grid[a] = spec->splay.grid[a];
    return stored;
}

uint64_t stow_hash_lasting_spec(const stow_spec *s) {
    const int64_t type[] = {s->dtype, s->itemsize, s->ndim};
    const int64_t layout[] = {s->order,      s->grain,
                              s->splay.kind, s->splay.placement,
                              s->corners,    stow_max64(s->alignment, STOW_LEAST_ALIGNMENT)};
    uint64_t hash = STOW_HASH(type, 0);
    for (int a = 0; a < s->ndim; a++) {
        const stow_axis *x = &s->axis[a];
        const int64_t axis[] = {s->shape[a], s->strides[a],  s->splay.grid[a], x->width[0],
                                x->width[1], x->boundary[0], x->boundary[1],   x->centring};
        hash = STOW_HASH(layout, STOW_HASH(x->value, STOW_HASH(axis, hash)));
    }
    return hash;
}
