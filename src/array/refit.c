#include "array/refit.h"

#include "core/base/hash.h"

#include <string.h>

/* The table begins with these. Then come a box for each part; or the grid, each axis's cuts, and
 * each block's part as an int32. */
enum { KIND, PARTS, NODES, HEAD };

static int64_t hash_nodes(const stow_nodes *nodes) {
    return (int64_t)stow_hash(nodes->node_of, (size_t)nodes->rank_count * sizeof *nodes->node_of,
                              0);
}

static int64_t table_size(int64_t kind, int ndim, int64_t parts, const int *grid) {
    if (kind != STOW_SPLAY_CUTS) return HEAD + (kind == STOW_SPLAY_CUSTOM ? 2L * ndim * parts : 0);
    int64_t size = HEAD + (parts + 1) / 2;
    for (int a = 0; a < ndim; a++) size += grid[a];
    return size;
}

int64_t stow_layout_table_size(const stow_array *array) {
    const stow_splay *splay = &array->spec.splay;
    const stow_layout *layout = array->partition.layout;
    if (layout->parts == 1 ||
        !(splay->parts || splay->kind == STOW_SPLAY_CUTS || splay->kind == STOW_SPLAY_CUSTOM ||
          splay->kind == STOW_SPLAY_DERIVED))
        return 0;
    return table_size(stow_max64(layout->kind, STOW_SPLAY_CUTS), layout->ndim, layout->parts,
                      layout->grid);
}

void stow_fill_layout_table(const stow_array *array, int64_t *table) {
    const stow_layout *layout = array->partition.layout;
    const int ndim = layout->ndim, parts = layout->parts;
    const int64_t kind = stow_max64(layout->kind, STOW_SPLAY_CUTS);
    int64_t *at = table;
    *at++ = kind, *at++ = parts, *at++ = hash_nodes(&array->team->nodes);
    for (int part = 0; kind == STOW_SPLAY_CUSTOM && part < parts; part++) {
        const stow_box box = stow_layout_part(layout, part);
        for (int a = 0; a < ndim; a++) *at++ = box.lo[a], *at++ = box.hi[a];
    }
    if (kind != STOW_SPLAY_CUTS) return;
    for (int a = 0; a < ndim; a++) *at++ = layout->grid[a];
    for (int a = 0; a < ndim; a++)
        for (int block = 1; block < layout->grid[a]; block++)
            *at++ = stow_layout_cut(layout, a, block);
    for (int block = 0; block < parts; block++)
        ((int *)at)[block] = stow_part_of_block(layout, block);
}

static void recorded_box(void *boxes, int ndim, const int64_t *shape, int parts, int part,
                         stow_box *box) {
    (void)shape, (void)parts;
    const int64_t *at = (const int64_t *)boxes + 2L * ndim * part;
    for (int a = 0; a < ndim; a++) box->lo[a] = *at++, box->hi[a] = *at++;
}

/* A derived splay went with a parent whose blocks move with the nodes. */
static bool recall_layout(const stow_team *team, stow_old_spec old, stow_spec *spec) {
    const stow_spec *stored = old.spec;
    const int64_t *table = old.table, size = old.size;
    const int parts = spec->grain == STOW_GRAIN_NODE ? team->nodes.count : team->size;
    if (size < HEAD || table[PARTS] != parts || spec->order != stored->order ||
        spec->grain != stored->grain || table[KIND] < STOW_SPLAY_CUTS ||
        table[KIND] > STOW_SPLAY_CUSTOM ||
        (stored->splay.kind == STOW_SPLAY_DERIVED && table[NODES] != hash_nodes(&team->nodes)))
        return false;
    stow_splay splay = {.kind = (stow_splay_kind)table[KIND]};
    const int64_t *at = table + HEAD + spec->ndim;
    for (int a = 0; splay.kind == STOW_SPLAY_CUTS && a < spec->ndim; a++) {
        if (HEAD + a >= size || table[HEAD + a] < 1 || table[HEAD + a] > stow_min64(parts, size))
            return false;
        splay.grid[a] = (int)table[HEAD + a];
    }
    if (size != table_size(splay.kind, spec->ndim, parts, splay.grid)) return false;
    for (int a = 0; splay.kind == STOW_SPLAY_CUTS && a < spec->ndim; at += splay.grid[a++] - 1)
        splay.cuts[a] = splay.grid[a] > 1 ? at : NULL;
    if (splay.kind == STOW_SPLAY_CUTS) splay.parts = (const int *)at;
    if (splay.kind == STOW_SPLAY_CUSTOM)
        splay.function = recorded_box, splay.context = (void *)(table + HEAD);
    spec->splay = splay;
    return true;
}

stow_status stow_partition_of(const stow_team *team, const stow_spec *spec,
                              stow_partition *partition) {
    return stow_partition_init(partition, &team->nodes, &spec->splay, spec->ndim, spec->shape,
                               spec->order, spec->grain == STOW_GRAIN_NODE);
}

/* The first part of a grid is its largest. */
static bool fits(const stow_team *team, const stow_spec *spec) {
    stow_partition partition;
    bool has_room = stow_partition_of(team, spec, &partition) == STOW_OK;
    bool is_even = has_room && partition.layout->kind <= STOW_SPLAY_EQUAL && !spec->splay.parts;
    for (int part = 0; has_room && part < (is_even ? 1 : partition.layout->parts); part++) {
        stow_box box = stow_layout_part(partition.layout, part);
        has_room = stow_tile_check(spec, &box) == STOW_OK;
    }
    stow_partition_free(&partition);
    return has_room;
}

/* A grid for another number of ranks still says which axes were kept whole. */
static void refit_splay(const stow_team *team, stow_spec *spec) {
    stow_splay_kind kind = spec->splay.kind;
    if (kind == STOW_SPLAY_RAGGED) return;
    if (kind == STOW_SPLAY_CUTS || kind == STOW_SPLAY_CUSTOM || kind == STOW_SPLAY_DERIVED)
        spec->splay = (stow_splay){0};
    if (fits(team, spec)) return;
    for (int a = 0; a < spec->ndim; a++) spec->splay.grid[a] = spec->splay.grid[a] == 1;
    if (!fits(team, spec)) spec->splay = (stow_splay){0};
}

static bool is_set(const stow_splay *splay) {
    bool has_tables = splay->function || splay->parts || splay->parent || splay->rows;
    for (int a = 0; a < STOW_MAX_DIMS; a++) has_tables |= splay->grid[a] || splay->cuts[a];
    return splay->kind || splay->placement || has_tables;
}

/* The same dataset, as a column-major program sees it. */
static stow_spec reverse_axes(const stow_spec *row_major) {
    stow_spec spec = *row_major;
    spec.order = STOW_COLUMN_MAJOR;
    for (int a = 0, b = spec.ndim - 1; b >= 0; a++, b--) {
        spec.shape[a] = row_major->shape[b];
        spec.strides[a] = row_major->strides[b];
        spec.axis[a] = row_major->axis[b];
        spec.splay.grid[a] = row_major->splay.grid[b];
    }
    stow_placement placement = row_major->splay.placement;
    if (placement == STOW_PLACE_ROW_MAJOR) spec.splay.placement = STOW_PLACE_COLUMN_MAJOR;
    if (placement == STOW_PLACE_COLUMN_MAJOR) spec.splay.placement = STOW_PLACE_ROW_MAJOR;
    return spec;
}

stow_spec stow_refit(const stow_team *team, stow_old_spec old, const stow_spec *changes) {
    const stow_spec *stored = old.spec;
    static const stow_spec none;
    if (!changes) changes = &none;
    bool reverses = changes->order == STOW_COLUMN_MAJOR && stored->order == STOW_ROW_MAJOR;
    const stow_spec model = reverses ? reverse_axes(stored) : *stored;
    stow_spec spec = model;
    memset(spec.strides, 0, sizeof spec.strides);
    spec.corners |= changes->corners;
    spec.uninitialised = changes->uninitialised;
    spec.global_access = changes->global_access;
    spec.memory = changes->memory;
    if (changes->alignment) spec.alignment = changes->alignment;
    for (int a = 0; a < spec.ndim; a++)
        if (changes->axis[a].width[0] || changes->axis[a].width[1]) spec.axis[a] = changes->axis[a];
    if (changes->grain || changes->memory || is_set(&changes->splay)) spec.grain = changes->grain;
    if (is_set(&changes->splay))
        spec.splay = changes->splay;
    else if (!recall_layout(team, old, &spec))
        refit_splay(team, &spec);
    stow_spec strided = spec;
    memcpy(strided.strides, model.strides, sizeof strided.strides);
    return stow_spec_has_strides(stored) && fits(team, &strided) ? strided : spec;
}

bool stow_refit_is_derived(const stow_spec *stored, const stow_spec *changes) {
    return stored->splay.kind == STOW_SPLAY_DERIVED && !(changes && is_set(&changes->splay));
}

stow_status stow_check_refit(const stow_team *team, const stow_spec *stored,
                             const stow_spec *changes, const stow_spec *spec) {
    if (!stow_refit_is_derived(stored, changes) || team->size == 1 ||
        spec->splay.kind != STOW_SPLAY_GRID)
        return STOW_OK;
    return STOW_FAIL(STOW_ERR_MISMATCH,
                     "its splay was derived from another array's on other ranks or hosts, and the "
                     "default grid would not line up with that; give it a splay");
}

int64_t stow_hash_block(const stow_partition *partition, int rank) {
    const stow_box box = stow_partition_box(partition, rank);
    const int ndim = partition->layout->ndim;
    if (stow_box_count(ndim, &box) == 0) return 0;
    return (int64_t)stow_hash(box.lo, (size_t)ndim * sizeof *box.lo,
                              stow_hash(box.hi, (size_t)ndim * sizeof *box.hi, 0));
}

/* Equal blocks, such as empty ones, pair up in order. */
static int counterpart(const int64_t *own, const int64_t *other, int rank) {
    int skipped = 0, found = 0;
    for (int r = 0; r < rank; r++) skipped += own[r] == own[rank];
    while (other[found] != own[rank] || skipped-- > 0) found++;
    return found;
}

stow_status stow_match_blocks(const stow_team *team, const stow_partition *partition,
                              const int64_t *then, stow_block_move *m) {
    const size_t bytes = (size_t)team->size * sizeof *then;
    int64_t *now = malloc(3 * bytes);
    if (!now) return STOW_NO_MEMORY();
    int64_t *sorted[] = {now + team->size, now + 2L * team->size};
    for (int rank = 0; rank < team->size; rank++) now[rank] = stow_hash_block(partition, rank);
    for (int i = 0; i < 2; i++)
        qsort(memcpy(sorted[i], i ? now : then, bytes), (size_t)team->size, sizeof *now,
              stow_compare_numbers);
    if (memcmp(sorted[0], sorted[1], bytes) == 0)
        *m = (stow_block_move){counterpart(now, then, team->rank),
                               counterpart(then, now, team->rank), memcmp(now, then, bytes) != 0,
                               false};
    else
        m->is_impossible = partition->by_node;
    free(now);
    return STOW_OK;
}
