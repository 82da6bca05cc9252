/* Copies and fills. Each is checked at once, and done when its turn comes. */
#include "driver.h"

#include <string.h>

/* A side of a copy, where the host finds it. */
typedef struct place {
    char *start;
    size_t row_pitch, slice_pitch, reach;
} place;

typedef struct copy {
    place to, from;
    size_t width, height, depth;
} copy;

static char *row_of(const place *p, size_t y, size_t z) {
    return p->start + z * p->slice_pitch + y * p->row_pitch;
}

static void run_copy(void *payload) {
    const copy *c = payload;
    for (size_t z = 0; z < c->depth; z++)
        for (size_t y = 0; y < c->height; y++)
            memcpy(row_of(&c->to, y, z), row_of(&c->from, y, z), c->width);
}

static int check_rules(const stow_cu_side *side, const stow_cu_copy *c) {
    if (side->level != 0 || side->reserved)
        return refuse(INVALID_VALUE, "the level of detail and the reserved fields must be 0");
    if (side->pitch > largest_pitch)
        return refuse(INVALID_VALUE, "a pitch of %zu is over the limit", side->pitch);
    if (side->pitch < side->x + c->width)
        return refuse(INVALID_VALUE, "a pitch of %zu is less than the width", side->pitch);
    if (side->height < side->y + c->height && (side->height > 0 || c->depth > 1))
        return refuse(INVALID_VALUE, "a height of %zu is less than the copy's", side->height);
    return SUCCESS;
}

static int locate(const stow_cu_side *side, const stow_cu_copy *c, place *p, block **used) {
    *p = (place){.row_pitch = side->pitch, .slice_pitch = side->pitch * side->height};
    p->reach = (c->depth - 1) * p->slice_pitch + (c->height - 1) * p->row_pitch + c->width;
    size_t offset = side->z * p->slice_pitch + side->y * p->row_pitch + side->x;
    if (side->memory_type == STOW_CU_MEMORY_DEVICE)
        return resolve(side->device + offset, p->reach, used, &p->start);
    if (side->memory_type != STOW_CU_MEMORY_HOST) die("the type of memory is not imitated");
    if (!side->host) return refuse(INVALID_VALUE, "the host pointer is NULL");
    p->start = (char *)side->host + offset;
    const block *b = *used = block_at((uintptr_t)p->start);
    if (b &&
        ((b->owner && !b->is_managed) || p->reach > b->bytes - (size_t)(p->start - b->contents)))
        return refuse(INVALID_VALUE, "the host side is a buffer, or overruns its pinned memory");
    return SUCCESS;
}

/* The rows of each side lie in ascending order, so the two lists can be merged. */
static bool overlaps(const copy *c) {
    size_t rows = c->height * c->depth;
    for (size_t i = 0, j = 0; i < rows && j < rows;) {
        const char *a = row_of(&c->to, i % c->height, i / c->height);
        const char *b = row_of(&c->from, j % c->height, j / c->height);
        if (a < b + c->width && b < a + c->width) return true;
        ++*(a < b ? &i : &j);
    }
    return false;
}

static int enqueue_copy(const stow_cu_copy *c, void *stream) {
    if (c->width == 0 || c->height == 0 || c->depth == 0) return SUCCESS;
    copy job = {.width = c->width, .height = c->height, .depth = c->depth};
    task what = {.run = run_copy, .payload = &job, .payload_bytes = sizeof job};
    if (locate(&c->to, c, &job.to, &what.uses[0]) || locate(&c->from, c, &job.from, &what.uses[1]))
        return INVALID_VALUE;
    if (what.uses[0] == what.uses[1] && overlaps(&job))
        return refuse(INVALID_VALUE, "the source and the destination overlap");
    int kind = c->from.memory_type == STOW_CU_MEMORY_HOST ? STAND_IN_UPLOAD
               : c->to.memory_type == STOW_CU_MEMORY_HOST ? STAND_IN_DOWNLOAD
                                                          : STAND_IN_WITHIN;
    int64_t bytes = (int64_t)(c->width * c->height * c->depth);
    counts.calls[kind]++;
    counts.bytes[kind] += bytes;
    if (!what.uses[0] || !what.uses[1])
        counts.pageable_bytes += bytes;
    else if (what.uses[0]->ordinal != what.uses[1]->ordinal)
        counts.far_bytes[kind] += bytes;
    return enqueue(stream, what);
}

int cuMemcpy3DAsync_v2(const stow_cu_copy *c, void *stream) {
    BEGIN_CALL(NEEDS_CONTEXT);
    if (check_rules(&c->to, c) || check_rules(&c->from, c)) return INVALID_VALUE;
    return enqueue_copy(c, stream);
}

static stow_cu_side on_host(const void *memory) {
    return (stow_cu_side){.memory_type = STOW_CU_MEMORY_HOST, .host = (void *)memory};
}

static stow_cu_side on_device(stow_cu_address address) {
    return (stow_cu_side){.memory_type = STOW_CU_MEMORY_DEVICE, .device = address};
}

int cuMemcpyHtoDAsync_v2(stow_cu_address to, const void *from, size_t bytes, void *stream) {
    BEGIN_CALL(NEEDS_CONTEXT);
    return enqueue_copy(&(stow_cu_copy){on_host(from), on_device(to), bytes, 1, 1}, stream);
}

int cuMemcpyDtoHAsync_v2(void *to, stow_cu_address from, size_t bytes, void *stream) {
    BEGIN_CALL(NEEDS_CONTEXT);
    return enqueue_copy(&(stow_cu_copy){on_device(from), on_host(to), bytes, 1, 1}, stream);
}

int cuMemcpyDtoDAsync_v2(stow_cu_address to, stow_cu_address from, size_t bytes, void *stream) {
    BEGIN_CALL(NEEDS_CONTEXT);
    return enqueue_copy(&(stow_cu_copy){on_device(from), on_device(to), bytes, 1, 1}, stream);
}

typedef struct fill {
    char *start;
    unsigned char value;
    size_t bytes;
} fill;

static void run_fill(void *payload) {
    const fill *f = payload;
    memset(f->start, f->value, f->bytes);
}

int cuMemsetD8Async(stow_cu_address address, unsigned char value, size_t bytes, void *stream) {
    BEGIN_CALL(NEEDS_CONTEXT);
    fill job = {.value = value, .bytes = bytes};
    task what = {.run = run_fill, .payload = &job, .payload_bytes = sizeof job};
    if (resolve(address, bytes, &what.uses[0], &job.start) != SUCCESS) return INVALID_VALUE;
    counts.calls[STAND_IN_FILL]++;
    counts.bytes[STAND_IN_FILL] += (int64_t)bytes;
    return enqueue(stream, what);
}
