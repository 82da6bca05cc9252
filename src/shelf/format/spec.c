/* How a spec is recorded in a file. */
#include "array/handle/spec.h"
#include "core/numerics/dtype.h"
#include "shelf/format/format.h"

#include <stdio.h>
#include <string.h>

#define KEY(word) STOW_RESERVED_PREFIX word

/* In the order of the enumerations. */
static const char *const orders[] = {"row-major", "column-major", NULL};
static const char *const grains[] = {"rank", "node", NULL};
static const char *const splays[] = {"grid",   "equal",   "cuts",   "clone",
                                     "custom", "derived", "ragged", NULL};

const char *const stow_table_keys[] = {STOW_ROWS_KEY, STOW_BLOCKS_KEY, STOW_LAYOUT_KEY};

stow_path stow_table_path(int table, const char *name) {
    stow_path path;
    snprintf(path.text, sizeof path.text, STOW_BOOKKEEPING "/%s/%s",
             stow_table_keys[table] + strlen(STOW_RESERVED_PREFIX), name);
    return path;
}

/* Most of a spec is usually zero, and each attribute costs HDF5 as much as a few KiB of data. */
static stow_status put_unless_zero(stow_attributes *list, const char *key, stow_dtype dtype,
                                   int count, const void *items) {
    static const int64_t zeros[2 * STOW_MAX_DIMS];
    if (memcmp(items, zeros, (size_t)count * sizeof *zeros) == 0) return STOW_OK;
    return stow_attributes_put(list, &(stow_attr){key, dtype, count, items}, NULL);
}

static stow_status get_word(const stow_attributes *list, const char *key, const char *const *words,
                            int *which) {
    const char *word = stow_find_text(list, key);
    for (*which = 0; word && words[*which]; ++*which)
        if (strcmp(word, words[*which]) == 0) return STOW_OK;
    return STOW_ERR_DAMAGED;
}

/* The members of a spec that are not lists of int64_t, as lists. */
typedef struct numbers {
    int64_t ghosts[2 * STOW_MAX_DIMS], boundaries[2 * STOW_MAX_DIMS], grid[STOW_MAX_DIMS], corners;
    int64_t centring[STOW_MAX_DIMS], placement, alignment;
    double values[2 * STOW_MAX_DIMS];
} numbers;

stow_status stow_spec_to_attributes(const stow_spec *spec, int64_t first_row,
                                    stow_attributes *list) {
    numbers n = {.corners = spec->corners, .placement = spec->splay.placement};
    if (spec->alignment > STOW_LEAST_ALIGNMENT) n.alignment = spec->alignment;
    for (int i = 0; i < 2 * spec->ndim; i++) {
        n.ghosts[i] = spec->axis[i / 2].width[i % 2];
        n.boundaries[i] = spec->axis[i / 2].boundary[i % 2];
        n.grid[i / 2] = spec->splay.grid[i / 2];
        n.centring[i / 2] = spec->axis[i / 2].centring;
        n.values[i] = spec->axis[i / 2].value[i % 2];
    }
    STOW_TRY(stow_put_numbers(list, KEY("first_checksum"), 1, &first_row));
    if (spec->ndim == 0) return STOW_OK;
    STOW_TRY(stow_put_text(list, KEY("order"), orders[spec->order]));
    STOW_TRY(stow_put_text(list, KEY("splay"), splays[spec->splay.kind]));
    if (spec->grain) STOW_TRY(stow_put_text(list, KEY("grain"), grains[spec->grain]));
    STOW_TRY(stow_put_numbers(list, KEY("shape"), spec->ndim, spec->shape));
    STOW_TRY(stow_put_numbers(list, KEY("strides"), spec->ndim, spec->strides));
    STOW_TRY(put_unless_zero(list, KEY("grid"), STOW_I64, spec->ndim, n.grid));
    STOW_TRY(put_unless_zero(list, KEY("placement"), STOW_I64, 1, &n.placement));
    STOW_TRY(put_unless_zero(list, KEY("ghosts"), STOW_I64, 2 * spec->ndim, n.ghosts));
    STOW_TRY(put_unless_zero(list, KEY("boundaries"), STOW_I64, 2 * spec->ndim, n.boundaries));
    STOW_TRY(put_unless_zero(list, KEY("centring"), STOW_I64, spec->ndim, n.centring));
    STOW_TRY(put_unless_zero(list, KEY("values"), STOW_F64, 2 * spec->ndim, n.values));
    STOW_TRY(put_unless_zero(list, KEY("corners"), STOW_I64, 1, &n.corners));
    return put_unless_zero(list, KEY("alignment"), STOW_I64, 1, &n.alignment);
}

/* Out of range stays out of range, for the check of the whole spec to refuse. */
static int narrow(int64_t number) { return number < 0 || number > INT_MAX ? -1 : (int)number; }

static stow_status get_layout(const stow_attributes *list, stow_spec *spec) {
    numbers n = {0};
    int order = 0, grain = 0, splay = 0;
    STOW_TRY(get_word(list, KEY("order"), orders, &order));
    if (STOW_FIND(list, KEY("grain"))) STOW_TRY(get_word(list, KEY("grain"), grains, &grain));
    STOW_TRY(get_word(list, KEY("splay"), splays, &splay));
    STOW_TRY(stow_get_numbers(list, KEY("shape"), spec->ndim, spec->shape));
    STOW_TRY(stow_get_numbers(list, KEY("strides"), spec->ndim, spec->strides));
    STOW_TRY(stow_get_if_there(list, KEY("grid"), STOW_I64, spec->ndim, n.grid));
    STOW_TRY(stow_get_if_there(list, KEY("ghosts"), STOW_I64, 2 * spec->ndim, n.ghosts));
    STOW_TRY(stow_get_if_there(list, KEY("boundaries"), STOW_I64, 2 * spec->ndim, n.boundaries));
    STOW_TRY(stow_get_if_there(list, KEY("placement"), STOW_I64, 1, &n.placement));
    STOW_TRY(stow_get_if_there(list, KEY("centring"), STOW_I64, spec->ndim, n.centring));
    STOW_TRY(stow_get_if_there(list, KEY("values"), STOW_F64, 2 * spec->ndim, n.values));
    STOW_TRY(stow_get_if_there(list, KEY("corners"), STOW_I64, 1, &n.corners));
    STOW_TRY(stow_get_if_there(list, KEY("alignment"), STOW_I64, 1, &spec->alignment));
    spec->order = (stow_order)order;
    spec->grain = (stow_grain)grain;
    spec->splay.kind = (stow_splay_kind)splay;
    spec->splay.placement = (stow_placement)narrow(n.placement);
    spec->corners = n.corners != 0;
    for (int i = 0; i < 2 * spec->ndim; i++) {
        spec->axis[i / 2].width[i % 2] = narrow(n.ghosts[i]);
        spec->axis[i / 2].boundary[i % 2] = (stow_boundary)narrow(n.boundaries[i]);
        spec->splay.grid[i / 2] = narrow(n.grid[i / 2]);
        spec->axis[i / 2].centring = (stow_centring)narrow(n.centring[i / 2]);
        spec->axis[i / 2].value[i % 2] = n.values[i];
    }
    return STOW_OK;
}

/* `spec` arrives with the dataset's own dtype and shape. */
stow_status stow_spec_from_attributes(const stow_attributes *list, stow_spec *spec,
                                      int64_t *first_row) {
    stow_spec dataset = *spec, recorded = *spec;
    STOW_TRY(stow_get_numbers(list, KEY("first_checksum"), 1, first_row));
    if (spec->ndim > 0) STOW_TRY(get_layout(list, &recorded));
    if (stow_spec_resolve(&recorded, spec) != STOW_OK) return STOW_ERR_DAMAGED;
    return stow_check_same_in_file(&dataset, spec) == STOW_OK ? STOW_OK : STOW_ERR_DAMAGED;
}
