#include "core/geometry/placement.h"

#include "core/base/hash.h"
#include "core/geometry/layout.h"

#include <stdlib.h>

/* Hands each prime factor of the node's size to the axis on which its brick is shortest, in cells.
 * One always divides, because the node's size divides the number of blocks. */
static void choose_brick(const stow_layout *layout, int ranks, int *brick) {
    for (int a = 0; a < layout->ndim; a++) brick[a] = 1;
    for (int factor = 2; ranks > 1; factor++) {
        for (; ranks % factor == 0; ranks /= factor) {
            int best = -1;
            double shortest = 0;
            for (int a = layout->ndim - 1; a >= 0; a--) {
                double length = (double)layout->shape[a] * brick[a] / layout->grid[a];
                if (layout->grid[a] / brick[a] % factor == 0 && (best < 0 || length < shortest))
                    best = a, shortest = length;
            }
            if (best >= 0) brick[best] *= factor;
        }
    }
}

static stow_status allocate_tables(stow_layout *layout) {
    stow_places *places = &layout->places;
    places->part_of = malloc(2 * (size_t)layout->parts * sizeof(int));
    if (!places->part_of) return STOW_NO_MEMORY();
    places->block_of = places->part_of + layout->parts;
    for (int part = 0; part < layout->parts; part++) places->block_of[part] = -1;
    return STOW_OK;
}

static stow_status enter(stow_layout *layout, int block, int part) {
    if (part < 0 || part >= layout->parts || layout->places.block_of[part] >= 0)
        return STOW_FAIL(STOW_ERR_ARGUMENT,
                         "the splay's parts[%d] is %d, but they must be a permutation of 0 to %d",
                         block, part, layout->parts - 1);
    layout->places.part_of[block] = part;
    layout->places.block_of[part] = block;
    return STOW_OK;
}

stow_status stow_place_parts(stow_layout *layout, const stow_splay *splay,
                             const stow_nodes *nodes) {
    if (splay->parts) {
        STOW_TRY(allocate_tables(layout));
        for (int block = 0; block < layout->parts; block++)
            STOW_TRY(enter(layout, block, splay->parts[block]));
        return STOW_OK;
    }
    layout->places.is_column_major = splay->placement == STOW_PLACE_COLUMN_MAJOR;
    bool by_node = splay->placement == STOW_PLACE_BY_NODE ||
                   (splay->placement == STOW_PLACE_DEFAULT && splay->kind == STOW_SPLAY_GRID);
    if (!by_node || !nodes || nodes->count == 1) return STOW_OK;
    layout->places.nodes = nodes;
    if (nodes->is_uniform) choose_brick(layout, stow_node_size(nodes, 0), layout->places.brick);
    return STOW_OK;
}

/* Axes of one block do not change a block's number. */
stow_status stow_place_as(stow_layout *layout, const stow_layout *parent, const int *parent_axis,
                          const stow_nodes *nodes) {
    const stow_places *theirs = &parent->places;
    if (theirs->part_of || (theirs->nodes && theirs->nodes != nodes)) {
        STOW_TRY(allocate_tables(layout));
        for (int block = 0; block < layout->parts; block++)
            STOW_TRY(enter(layout, block, stow_part_of_block(parent, block)));
        return STOW_OK;
    }
    layout->places.is_column_major = theirs->is_column_major;
    layout->places.nodes = theirs->nodes;
    for (int a = 0; a < layout->ndim && theirs->brick[0] > 0; a++)
        layout->places.brick[a] = parent_axis[a] < 0 ? 1 : theirs->brick[parent_axis[a]];
    return STOW_OK;
}

/* Reads the digits of `number`, lowest first, on the axes in one direction, and writes them back
 * highest first. */
static int reverse_digits(const stow_layout *layout, stow_order order, int number) {
    int reversed = 0;
    for (int depth = layout->ndim - 1; depth >= 0; depth--) {
        int base = layout->grid[stow_nested_axis(order, layout->ndim, depth)];
        reversed = reversed * base + number % base;
        number /= base;
    }
    return reversed;
}

int stow_part_of_block(const stow_layout *layout, int block) {
    const stow_places *places = &layout->places;
    if (places->part_of) return places->part_of[block];
    if (places->is_column_major) return reverse_digits(layout, STOW_ROW_MAJOR, block);
    if (!places->nodes) return block;
    if (places->brick[0] == 0) return places->nodes->ranks[block];
    int node = 0, local = 0;
    for (int a = layout->ndim - 1, node_unit = 1, local_unit = 1; a >= 0; a--) {
        int position = block % layout->grid[a], side = places->brick[a];
        block /= layout->grid[a];
        node += position / side * node_unit;
        local += position % side * local_unit;
        node_unit *= layout->grid[a] / side;
        local_unit *= side;
    }
    return stow_node_rank(places->nodes, node, local);
}

int stow_block_of_part(const stow_layout *layout, int part) {
    const stow_places *places = &layout->places;
    if (places->block_of) return places->block_of[part];
    if (places->is_column_major) return reverse_digits(layout, STOW_COLUMN_MAJOR, part);
    if (!places->nodes) return part;
    int node = places->nodes->node_of[part], local = places->nodes->local_of[part], block = 0;
    if (places->brick[0] == 0) return places->nodes->first[node] + local;
    for (int a = layout->ndim - 1, unit = 1; a >= 0; a--) {
        int side = places->brick[a], bricks = layout->grid[a] / side;
        block += (node % bricks * side + local % side) * unit;
        node /= bricks;
        local /= side;
        unit *= layout->grid[a];
    }
    return block;
}

uint64_t stow_places_hash(const stow_layout *layout) {
    const stow_places *places = &layout->places;
    uint64_t hash = 0;
    if (places->nodes) return STOW_HASH(places->brick, 1);
    for (int block = 0; block < layout->parts && places->part_of; block++)
        if (places->part_of[block] != block) hash = STOW_HASH(places->part_of[block], hash + block);
    return places->is_column_major ? 1 : hash;
}
