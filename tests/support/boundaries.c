#include "support/boundaries.h"

#include "support/numbers.h"

#include <string.h>

/* One period or one reflection at a time. */
static void follow_axis(const stow_axis *axis, int64_t extent, int64_t *index, origin *o) {
    bool on_nodes = axis->centring == STOW_NODE_CENTRED,
         is_outside = *index < 0 || *index >= extent;
    bool periodic = axis->boundary[0] == STOW_BOUNDARY_PERIODIC;
    bool mirrors =
        axis->boundary[0] == STOW_BOUNDARY_MIRROR && axis->boundary[1] == STOW_BOUNDARY_MIRROR;
    if (extent == 1 && (periodic || mirrors)) *index = 0;
    while (*index < 0 || *index >= extent) {
        bool high = *index >= extent;
        if (periodic) {
            *index += (high ? -1 : 1) * (extent - on_nodes);
        } else if (axis->boundary[high] == STOW_BOUNDARY_MIRROR) {
            int64_t twice_the_end = high ? 2 * extent - 1 - on_nodes : on_nodes - 1;
            *index = twice_the_end - *index;
        } else {
            *(axis->boundary[high] == STOW_BOUNDARY_OPEN ? &o->is_open : &o->is_fixed) = true;
            o->value = axis->value[high];
            return;
        }
    }
    if (periodic && on_nodes && is_outside && *index == extent - 1) *index = 0;
}

origin follow_boundaries(const stow_spec *spec, const int64_t *index) {
    origin o = {0};
    memcpy(o.index, index, sizeof o.index);
    for (int a = 0; a < spec->ndim; a++)
        follow_axis(&spec->axis[a], spec->shape[a], &o.index[a], &o);
    return o;
}

static bool repeats(const char *element, const origin *o, const stow_view *model) {
    char fixed[LARGEST_NUMBER_BYTES];
    if (o->is_fixed) store_number(model->dtype, (int64_t)o->value, 0, fixed);
    return !memcmp(element, o->is_fixed ? fixed : element_at(model, o->index),
                   (size_t)model->itemsize);
}

void assert_margin_matches(const stow_spec *spec, const stow_view *with_ghosts, stow_box owned,
                           stow_box held, const stow_view *model) {
    FOR_EACH_CELL(c, spec->ndim, box_of_view(with_ghosts)) {
        const char *element = element_at(with_ghosts, c.index);
        origin o = follow_boundaries(spec, c.index);
        /* At node grain a rank's corner may be another rank's face, about which nothing is known.
         */
        if (o.is_open || (!spec->corners && axes_outside(&c, held) > 1))
            assert_that(is_painted(element, spec->itemsize), "%s was written", cell_text(&c));
        else if (spec->corners || axes_outside(&c, owned) <= 1)
            assert_that(repeats(element, &o, model), "%s differs from the model", cell_text(&c));
    }
}

void assert_ghosts_match(const stow_array *array, const stow_view *model) {
    stow_view local = stow_array_local(array), tile = stow_array_tile(array);
    stow_view with_ghosts = stow_array_with_ghosts(array);
    assert_margin_matches(stow_array_spec(array), &with_ghosts, box_of_view(&local),
                          box_of_view(&tile), model);
}
