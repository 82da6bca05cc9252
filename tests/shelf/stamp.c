#include "shelf/stamp.h"

#include "support/cells.h"

static int64_t place_in_dataset(const stow_spec *spec, const int64_t *index) {
    int64_t place = 0;
    for (int depth = 0; depth < spec->ndim; depth++) {
        int a = spec->order == STOW_ROW_MAJOR ? depth : spec->ndim - 1 - depth;
        place = place * spec->shape[a] + index[a];
    }
    return place * spec->itemsize;
}

static char stamped_byte(stow_dtype dtype, int64_t place, int seed) {
    uint64_t bits = (uint64_t)(place + 1 + 1000003 * (int64_t)seed) * 0x9e3779b97f4a7c15;
    return (char)(bits * bits >> (dtype == STOW_BOOL ? 63 : 56));
}

/* Returns whether every byte is now right. */
static bool visit_bytes(stow_view local, const stow_spec *spec, int seed, bool writes) {
    FOR_EACH_CELL(c, local.ndim, box_of_view(&local)) {
        char *element = element_at(&local, c.index);
        int64_t place = place_in_dataset(spec, c.index);
        for (int64_t i = 0; i < spec->itemsize; i++) {
            char wanted = stamped_byte(spec->dtype, place + i, seed);
            if (writes) element[i] = wanted;
            if (element[i] != wanted) return false;
        }
    }
    return true;
}

void stamp(const stow_array *array, int seed) {
    visit_bytes(stow_array_local(array), stow_array_spec(array), seed, true);
}

bool has_stamp(const stow_array *array, int seed) {
    return visit_bytes(stow_array_local(array), stow_array_spec(array), seed, false);
}

bool view_has_stamp(const stow_view *view, const stow_spec *spec, int seed) {
    return visit_bytes(*view, spec, seed, false);
}
