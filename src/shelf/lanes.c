#include "shelf/lanes.h"

#include <stdlib.h>

enum { LANES_PER_NODE = 8, SEGMENT_ALIGNMENT = 64 };

#define LEAST_LANE_BYTES STOW_MIB /* less is not worth another rank's sync */

stow_status stow_list_cargoes(const stow_catalog *catalog, bool (*is_wanted)(const stow_entry *),
                              bool as_stored, stow_cargoes *cargoes) {
    for (int large = 0; large < 2; large++) {
        for (int64_t i = 0; i < catalog->entries.count; i++) {
            stow_entry *entry = catalog->entries.items[i];
            const stow_spec *spec = as_stored ? &entry->stored : stow_entry_spec(entry);
            stow_cargo cargo = {entry, stow_spec_bytes(spec), entry->berth};
            if ((cargo.bytes >= STOW_ALIGNED_BYTES) == large && is_wanted(entry))
                STOW_TRY(STOW_APPEND(cargoes, cargo));
        }
    }
    return STOW_OK;
}

/* Spread evenly over the nodes and over each node's ranks, and then put in the order of the ranks,
 * so that a lane tends to hold its own rank's cells. */
static void choose_ranks(stow_lanes *lanes, const stow_team *team) {
    int ranks[STOW_MOST_LANES];
    stow_ints chosen = {ranks, 0, STOW_MOST_LANES};
    int64_t nodes = stow_min64(team->nodes.count, STOW_MOST_LANES);
    for (int64_t i = 0; i < nodes; i++) {
        int node = (int)(i * team->nodes.count / nodes), size = stow_node_size(&team->nodes, node);
        int64_t share = stow_min64(stow_min64(size, LANES_PER_NODE), STOW_MOST_LANES / nodes);
        for (int64_t j = 0; j < share; j++)
            ranks[chosen.count++] = stow_node_rank(&team->nodes, node, (int)(j * size / share));
    }
    stow_ints_make_set(&chosen);
    for (; lanes->count < chosen.count; lanes->count++) {
        lanes->lanes[lanes->count].rank = ranks[lanes->count];
        if (ranks[lanes->count] == team->rank) lanes->mine = lanes->count;
    }
}

/* Gives the lane about `wanted` bytes from `next` on, and moves `next` past them. A lane ends only
 * where the file has a page boundary: inside or before a large cargo. */
static void fill_lane(const stow_cargoes *cargoes, stow_lane *lane, stow_lane *next,
                      int64_t wanted) {
    lane->cargo = next->cargo;
    lane->start = next->start;
    for (; next->cargo < cargoes->count; next->cargo++, next->start = 0) {
        int64_t bytes = cargoes->items[next->cargo].bytes;
        int64_t room = stow_round_up(stow_max64(wanted - lane->remaining, 0), STOW_BLOCK_BYTES);
        if (bytes >= STOW_ALIGNED_BYTES && room < bytes - next->start) {
            lane->remaining += room;
            next->start += room;
            return;
        }
        lane->remaining += bytes - next->start;
    }
}

void stow_lanes_init(stow_lanes *lanes, stow_team *team, const stow_cargoes *cargoes,
                     int64_t largest_window) {
    *lanes = (stow_lanes){.team = team, .cargoes = cargoes, .mine = -1};
    choose_ranks(lanes, team);
    for (int64_t i = 0; i < cargoes->count; i++) lanes->total_bytes += cargoes->items[i].bytes;
    lanes->window_bytes =
        stow_min64(largest_window, lanes->total_bytes + STOW_WINDOW_BLOCKS * SEGMENT_ALIGNMENT);
    stow_lane next = {0};
    int64_t left = lanes->total_bytes;
    for (int i = 0; i < lanes->count; i++) {
        int64_t share = stow_max64(stow_divide_up(left, lanes->count - i), LEAST_LANE_BYTES);
        fill_lane(cargoes, &lanes->lanes[i], &next, share);
        left -= lanes->lanes[i].remaining;
    }
}

char *stow_lanes_allocate_window(const stow_lanes *lanes) {
    const int64_t page = 4 * STOW_KIB; /* the kernel copies fastest between aligned pages */
    return aligned_alloc((size_t)page, (size_t)stow_round_up(lanes->window_bytes, page));
}

bool stow_lanes_are_done(const stow_lanes *lanes) {
    for (int i = 0; i < lanes->count; i++)
        if (lanes->lanes[i].remaining > 0) return false;
    return true;
}

static void take_window(const stow_lanes *lanes, stow_lane *lane, stow_window_load *load) {
    load->count = 0;
    for (int64_t at = 0, blocks = 0; lane->remaining > 0;) {
        const stow_cargo *cargo = &lanes->cargoes->items[lane->cargo];
        if (lane->start == cargo->bytes) {
            lane->cargo++;
            lane->start = 0;
            continue;
        }
        int64_t room =
            stow_min64(lanes->window_bytes - at, (STOW_WINDOW_BLOCKS - blocks) * STOW_BLOCK_BYTES);
        int64_t bytes = stow_min64(cargo->bytes - lane->start, lane->remaining);
        if (bytes > room) bytes = room / STOW_BLOCK_BYTES * STOW_BLOCK_BYTES;
        if (bytes <= 0) return;
        load->segments[load->count++] = (stow_segment){cargo, lane->start, bytes, at};
        at += stow_round_up(bytes, SEGMENT_ALIGNMENT);
        blocks += stow_divide_up(bytes, STOW_BLOCK_BYTES);
        lane->start += bytes;
        lane->remaining -= bytes;
    }
}

void stow_lane_peek(const stow_lanes *lanes, int lane, stow_window_load *load) {
    stow_lane copy = lane >= 0 ? lanes->lanes[lane] : (stow_lane){0};
    take_window(lanes, &copy, load);
}

void stow_lanes_advance(stow_lanes *lanes) {
    stow_window_load load;
    for (int i = 0; i < lanes->count; i++) take_window(lanes, &lanes->lanes[i], &load);
}
