/* Cutting a walk into patches, and placing a group's threads in one. */
#include "device/walk.h"

enum {
    SMALL_PATCH = 1024, /* elements: one batch for each thread of a GPU's group */
    LARGE_PATCH = 4096,
    GROUPS_PER_UNIT = 16, /* that large patches must leave */
    WARP = 32,
    SHORT_LOOP = 8,
    CPU_STRIDED_WIDTH = 256 /* so that the next row of a patch finds its lines in the cache */
};

static void move_loop(stow_loops *l, int from, int to) {
    const stow_loop moved = l->loops[from];
    for (; from > to; from--) l->loops[from] = l->loops[from - 1];
    l->loops[to] = moved;
}

static int longest_loop(const stow_loops *l, int first) {
    int longest = first;
    for (int i = first; i < l->depth; i++)
        if (l->loops[i].count > l->loops[longest].count) longest = i;
    return longest;
}

/* The loop along which the `from` side is read best, if that is not the first; or else 0. A twin
 * is too short to be one. */
static int find_transposed_loop(const stow_loops *l) {
    int best = 0;
    for (int i = 1; i < l->depth; i++)
        if (l->loops[i].count >= SHORT_LOOP / 2 && l->loops[i].from != 0 &&
            stow_abs64(l->loops[i].from) < stow_abs64(l->loops[best].from))
            best = i;
    return best;
}

static uint32_t log2_up(int64_t count) {
    uint32_t bits = 0;
    while ((int64_t)1 << bits < count) bits++;
    return bits;
}

/* The most that leave few threads idle at the end of a row. */
static uint32_t choose_lanes_log2(int group, int64_t count) {
    uint32_t bits = log2_up(stow_min64(count, group));
    while (1 << bits > WARP && stow_round_up(count, 1 << bits) > count + count / 8) bits--;
    return bits;
}

static void shape_for_gpu(stow_loops *l, int group, int64_t elements, bool transposes) {
    stow_walk *w = &l->walk;
    const int64_t across = l->loops[0].count, down = l->loops[1].count;
    w->goes_down = across < 4 * group || down >= 2 * SHORT_LOOP || transposes;
    w->lanes_log2 = choose_lanes_log2(transposes && group > WARP ? WARP : group, across);
    if (!w->goes_down) w->lanes_log2 = log2_up(group);
    w->patch[0] = w->goes_down ? 1U << w->lanes_log2 : (uint32_t)elements;
    w->patch[1] = (uint32_t)(elements / w->patch[0]);
    if (transposes && w->operation == STOW_COPY_WORDS && w->type.bytes <= 8 &&
        group == STOW_GPU_GROUP && across >= WARP / 2 && down >= WARP / 2) {
        w->operation = STOW_TRANSPOSE_WORDS;
        w->patch[0] = w->patch[1] = STOW_SQUARE_SIDE;
    }
}

/* One thread goes along the first loop, which should therefore be long. */
static void shape_for_cpu(stow_loops *l, int64_t elements, bool transposes) {
    if (l->loops[0].count < SHORT_LOOP) move_loop(l, longest_loop(l, 0), 0);
    const bool is_strided = l->loops[0].to > 16 || stow_abs64(l->loops[0].from) > 16;
    const int64_t most = transposes ? STOW_SQUARE_SIDE : is_strided ? CPU_STRIDED_WIDTH : elements;
    l->walk.patch[0] = (uint32_t)stow_min64(l->loops[0].count, most);
    l->walk.patch[1] = (uint32_t)(elements / l->walk.patch[0]);
}

stow_status stow_walk_of(const stow_device *device, stow_loops l, stow_walk *walk) {
    while (l.depth < 2) l.loops[l.depth++] = (stow_loop){1, 0, 0};
    int64_t count = 1, patches = 1;
    for (int i = 0; i < l.depth; i++) count *= l.loops[i].count;
    const int transposed = l.is_one_sided ? 0 : find_transposed_loop(&l);
    if (transposed > 0)
        move_loop(&l, transposed, 1);
    else if (l.loops[0].count * l.loops[1].count < STOW_GPU_GROUP)
        move_loop(&l, longest_loop(&l, 1), 1);
    const int64_t elements =
        count / LARGE_PATCH >= (int64_t)device->units * GROUPS_PER_UNIT ? LARGE_PATCH : SMALL_PATCH;
    if (device->group > 1)
        shape_for_gpu(&l, device->group, elements, transposed > 0);
    else
        shape_for_cpu(&l, elements, transposed > 0);
    *walk = l.walk;
    for (int i = 0; i < l.depth; i++) {
        const int64_t along = stow_divide_up(l.loops[i].count, i < 2 ? walk->patch[i] : 1);
        if (i < 2) walk->counts[i] = l.loops[i].count;
        walk->loops[i] = (stow_walk_loop){l.loops[i].to, l.loops[i].from, (uint32_t)along, 0};
        patches *= along;
    }
    walk->depth = (uint32_t)l.depth;
    walk->patches = (uint32_t)patches;
    if (patches <= INT32_MAX) return STOW_OK;
    return STOW_FAIL(STOW_ERR_UNSUPPORTED, "%" PRId64 " elements are too many for a kernel", count);
}
