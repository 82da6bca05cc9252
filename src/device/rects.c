#include "device/rects.h"

static int64_t gcd(int64_t a, int64_t b) { return b ? gcd(b, a % b) : a; }

static bool can_be_rows(stow_loop loop, int64_t width, int64_t largest_pitch) {
    return stow_min64(loop.to, loop.from) >= width &&
           stow_max64(loop.to, loop.from) <= largest_pitch;
}

/* Drivers want a slice's pitch to be a multiple of the rows', and to span them all. Every k-th
 * slice has such a pitch for some k. Returns the least, or as many as there are slices. */
static int64_t count_classes(stow_loop rows, stow_loop slices) {
    if (slices.to <= 0 || slices.from <= 0) return slices.count;
    int64_t near = rows.to / gcd(rows.to, slices.to), far = rows.from / gcd(rows.from, slices.from);
    int64_t unit = stow_max64(near / gcd(near, far) * far, 1);
    int64_t least = stow_max64(stow_divide_up(rows.count * rows.to, slices.to),
                               stow_divide_up(rows.count * rows.from, slices.from));
    return stow_min64(stow_round_up(least, unit), slices.count);
}

static int64_t iterations(const stow_nest *nest) {
    int64_t count = 1;
    for (int i = 0; i < nest->depth; i++) count *= nest->loops[i].count;
    return count;
}

/* `slices` is an outer loop than `rows`. Either may be -1, for none. */
static stow_rects with_loops(stow_rects plan, int rows, int slices) {
    plan.rows = stow_nest_take(&plan.nest, rows);
    plan.slices = stow_nest_take(&plan.nest, slices);
    plan.classes = slices >= 0 ? count_classes(plan.rows, plan.slices) : 1;
    plan.calls = iterations(&plan.nest) * plan.classes;
    return plan;
}

stow_rects stow_rects_plan(const stow_device *device, const stow_view *near,
                           const int64_t *far_strides) {
    stow_rects bare = {.nest = stow_nest_of(near->ndim, near->shape, near->strides, far_strides)};
    bare.width = stow_nest_take_run(&bare.nest, near->itemsize);
    stow_rects best = with_loops(bare, -1, -1);
    for (int rows = bare.nest.depth - 1; rows >= 0; rows--) {
        if (!can_be_rows(bare.nest.loops[rows], bare.width, device->largest_pitch)) continue;
        for (int slices = -1; slices < rows; slices++) {
            stow_rects plan = with_loops(bare, rows, slices);
            if (plan.calls < best.calls) best = plan;
        }
    }
    return best;
}

typedef struct job {
    const stow_rects *plan;
    const stow_queue *queue;
    bool writes_near;
} job;

static stow_rect_side pitched(stow_rect_side side, const stow_rect *rect, int64_t row,
                              int64_t slice) {
    side.row_pitch = rect->height > 1 ? row : rect->width;
    side.slice_pitch = rect->depth > 1 ? slice : rect->height * side.row_pitch;
    return side;
}

static stow_status enqueue_classes(const job *j, stow_rect_side near, stow_rect_side far) {
    const stow_rects *p = j->plan;
    for (int64_t c = 0; c < p->classes;
         c++, near.offset += p->slices.to, far.offset += p->slices.from) {
        stow_rect rect = {.width = p->width,
                          .height = p->rows.count,
                          .depth = stow_divide_up(p->slices.count - c, p->classes)};
        *(j->writes_near ? &rect.to : &rect.from) =
            pitched(near, &rect, p->rows.to, p->classes * p->slices.to);
        *(j->writes_near ? &rect.from : &rect.to) =
            pitched(far, &rect, p->rows.from, p->classes * p->slices.from);
        STOW_TRY(j->queue->device->ops->copy(j->queue->native, &rect));
    }
    return STOW_OK;
}

static stow_status enqueue_loops(const job *j, int level, stow_rect_side near, stow_rect_side far) {
    if (level == j->plan->nest.depth) return enqueue_classes(j, near, far);
    stow_loop loop = j->plan->nest.loops[level];
    for (int64_t i = 0; i < loop.count; i++, near.offset += loop.to, far.offset += loop.from)
        STOW_TRY(enqueue_loops(j, level + 1, near, far));
    return STOW_OK;
}

stow_status stow_rects_enqueue(const stow_rects *rects, const stow_queue *queue,
                               stow_rect_side near, stow_rect_side far, bool writes_near) {
    near.offset += rects->nest.to_shift;
    far.offset += rects->nest.from_shift;
    return enqueue_loops(&(job){rects, queue, writes_near}, 0, near, far);
}
