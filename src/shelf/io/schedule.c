#include "shelf/io/schedule.h"

#include <stdlib.h>
#include <string.h>

enum { DEFAULT_AGGREGATORS = 128, DEFAULT_AGGREGATORS_PER_NODE = 8, SEGMENT_ALIGNMENT = 64 };
enum { LONG_SHARE_STRIPES = 16 };

/* The kernel copies fastest between aligned pages, and O_DIRECT takes nothing else. */
enum { PAGE_BYTES = 4096 };

#define LEAST_SHARE_BYTES STOW_MIB /* less is not worth another rank's sync */

static int by_size_and_place(const void *first, const void *second) {
    const stow_io_extent *a = first, *b = second;
    const stow_location *x = a->target.file_bytes ? &a->target : a->stored.copies;
    const stow_location *y = b->target.file_bytes ? &b->target : b->stored.copies;
    const uint64_t keys[][2] = {
        {a->stored.bytes >= STOW_ALIGNED_BYTES, b->stored.bytes >= STOW_ALIGNED_BYTES},
        {x->file.identity, y->file.identity},
        {(uint64_t)x->offset, (uint64_t)y->offset}};
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
        if (keys[i][0] != keys[i][1]) return keys[i][0] < keys[i][1] ? -1 : 1;
    return STOW_COMPARE(a->index, b->index);
}

/* Spread evenly over the nodes and over each node's ranks, and then put in the order of the ranks,
 * so that an aggregator tends to hold its own rank's cells. */
static void choose_ranks(stow_schedule *schedule, const stow_team *team,
                         const stow_shelf_options *options) {
    int ranks[STOW_MAX_WRITERS];
    stow_ints chosen = {ranks, 0, STOW_MAX_WRITERS};
    int most = options->writers ? options->writers : DEFAULT_AGGREGATORS;
    int most_of_a_node =
        options->writers_per_node ? options->writers_per_node : DEFAULT_AGGREGATORS_PER_NODE;
    int64_t nodes = stow_min64(team->nodes.count, most);
    for (int64_t i = 0; i < nodes; i++) {
        int node = (int)(i * team->nodes.count / nodes), size = stow_node_size(&team->nodes, node);
        int64_t allowed = (i + 1) * most / nodes - i * most / nodes;
        int64_t share = stow_min64(stow_min64(size, most_of_a_node), allowed);
        for (int64_t j = 0; j < share; j++)
            ranks[chosen.count++] = stow_node_rank(&team->nodes, node, (int)(j * size / share));
    }
    stow_ints_make_set(&chosen);
    for (; schedule->count < chosen.count; schedule->count++) {
        schedule->aggregators[schedule->count].rank = ranks[schedule->count];
        if (ranks[schedule->count] == team->rank) schedule->mine = schedule->count;
    }
}

/* The least multiple of a stripe that is also one of a block. */
static int64_t aggregator_unit(const stow_shelf_options *options) {
    int64_t unit = options->stripe_bytes ? options->stripe_bytes : STOW_BLOCK_BYTES;
    while (unit % STOW_BLOCK_BYTES != 0) unit *= 2;
    return unit;
}

/* Stripes go round the servers, whose number is often a power of two. Long aggregators that all
 * have one odd number of stripes begin on different servers. */
static int64_t aggregator_share(const stow_schedule *schedule, const stow_shelf_options *options,
                                int aggregator, int64_t left) {
    const int64_t unit = aggregator_unit(options);
    const int64_t stripes = stow_divide_up(schedule->total_bytes, schedule->count * unit);
    if (options->stripe_bytes && stripes >= LONG_SHARE_STRIPES) return (stripes | 1) * unit;
    return stow_max64(stow_divide_up(left, schedule->count - aggregator), LEAST_SHARE_BYTES);
}

/* Gives the aggregator about `wanted` bytes from `next` on, and moves `next` past them. An
 * aggregator ends only where the file has a page boundary: inside or before a large extent. */
static void fill_aggregator(const stow_extents *extents, const stow_shelf_options *options,
                            stow_aggregator *aggregator, stow_aggregator *next, int64_t wanted) {
    aggregator->extent = next->extent;
    aggregator->start = next->start;
    for (; next->extent < extents->count; next->extent++, next->start = 0) {
        int64_t bytes = extents->items[next->extent].stored.bytes;
        int64_t unit = bytes >= options->stripe_bytes ? aggregator_unit(options) : STOW_BLOCK_BYTES;
        int64_t room = stow_divide_up(stow_max64(wanted - aggregator->remaining, 0), unit) * unit;
        if (bytes >= STOW_ALIGNED_BYTES && room < bytes - next->start) {
            aggregator->remaining += room;
            next->start += room;
            return;
        }
        aggregator->remaining += bytes - next->start;
    }
}

void stow_schedule_init(stow_schedule *schedule, const stow_io *io, stow_extents *extents,
                        int64_t largest_buffer) {
    stow_team *team = io->team;
    const stow_shelf_options *options = &io->options;
    STOW_SORT(extents, by_size_and_place);
    *schedule = (stow_schedule){.team = team, .extents = extents, .mine = -1};
    choose_ranks(schedule, team, options);
    for (int64_t i = 0; i < extents->count; i++)
        schedule->total_bytes += extents->items[i].stored.bytes;
    schedule->buffer_bytes =
        stow_min64(largest_buffer, stow_round_up(schedule->total_bytes, PAGE_BYTES) +
                                       STOW_BUFFER_BLOCKS * PAGE_BYTES);
    stow_aggregator next = {0};
    int64_t left = schedule->total_bytes;
    for (int i = 0; i < schedule->count; i++) {
        int64_t share = aggregator_share(schedule, options, i, left);
        fill_aggregator(extents, options, &schedule->aggregators[i], &next, share);
        left -= schedule->aggregators[i].remaining;
    }
}

char *stow_schedule_allocate(const stow_schedule *schedule) {
    return aligned_alloc(PAGE_BYTES, (size_t)schedule->buffer_bytes);
}

bool stow_schedule_is_done(const stow_schedule *schedule) {
    for (int i = 0; i < schedule->count; i++)
        if (schedule->aggregators[i].remaining > 0) return false;
    return true;
}

bool stow_aggregator_next(const stow_schedule *schedule, stow_aggregator *aggregator,
                          stow_load *load) {
    int64_t end = 0;
    load->count = 0;
    for (int64_t blocks = 0; aggregator->remaining > 0;) {
        const stow_io_extent *extent = &schedule->extents->items[aggregator->extent];
        if (aggregator->start == extent->stored.bytes) {
            aggregator->extent++;
            aggregator->start = 0;
            continue;
        }
        int64_t at = stow_round_up(
            end, extent->stored.bytes >= STOW_ALIGNED_BYTES ? PAGE_BYTES : SEGMENT_ALIGNMENT);
        int64_t room = (STOW_BUFFER_BLOCKS - blocks) * STOW_BLOCK_BYTES;
        if (!stow_extent_is_carried(extent)) room = stow_min64(room, schedule->buffer_bytes - at);
        int64_t bytes = stow_min64(extent->stored.bytes - aggregator->start, aggregator->remaining);
        if (bytes > room) bytes = room / STOW_BLOCK_BYTES * STOW_BLOCK_BYTES;
        if (bytes <= 0) break;
        load->segments[load->count++] = (stow_io_segment){extent, aggregator->start, bytes, at};
        if (!stow_extent_is_carried(extent)) end = at + bytes;
        blocks += stow_block_count(bytes);
        aggregator->start += bytes;
        aggregator->remaining -= bytes;
    }
    load->bytes = stow_round_up(end, PAGE_BYTES);
    return load->count > 0;
}

void stow_aggregator_peek(const stow_schedule *schedule, int aggregator, stow_load *load) {
    stow_aggregator copy =
        aggregator >= 0 ? schedule->aggregators[aggregator] : (stow_aggregator){0};
    stow_aggregator_next(schedule, &copy, load);
}

void stow_schedule_advance(stow_schedule *schedule) {
    stow_load load;
    for (int i = 0; i < schedule->count; i++)
        stow_aggregator_next(schedule, &schedule->aggregators[i], &load);
}

stow_workload stow_aggregator_measure(const stow_schedule *schedule, int aggregator) {
    stow_workload size = {0, 0};
    stow_aggregator copy =
        aggregator >= 0 ? schedule->aggregators[aggregator] : (stow_aggregator){0};
    for (stow_load load; stow_aggregator_next(schedule, &copy, &load);) {
        size.buffer_bytes += load.bytes;
        for (int i = 0; i < load.count; i++)
            size.blocks += stow_block_count(load.segments[i].bytes);
    }
    return size;
}
