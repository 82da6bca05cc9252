/* The fewest loops that do an operation on strided views. */
#include "device/walk.h"

#include "core/numerics/dtype.h"

#include <string.h>

enum { LINE_BYTES = 64 };

stow_number_type stow_number_type_of(stow_dtype dtype) {
    const stow_dtype part = stow_dtype_part(dtype);
    const stow_number_kind kind = part == STOW_BOOL             ? STOW_BOOLEAN
                                  : stow_dtype_is_signed(part)  ? STOW_SIGNED
                                  : stow_dtype_is_integer(part) ? STOW_UNSIGNED
                                  : part == STOW_F16            ? STOW_HALF
                                  : part == STOW_BF16           ? STOW_BFLOAT
                                                                : STOW_FLOAT;
    return (stow_number_type){kind, (uint32_t)stow_dtype_size(part), part == dtype ? 1 : 2};
}

static stow_nest nest_of(const stow_device_view *to, const stow_device_view *from) {
    stow_nest nest =
        stow_nest_of(to->cells.ndim, to->cells.shape, to->cells.strides, from->cells.strides);
    nest.to_shift += to->offset;
    nest.from_shift += from->offset;
    return nest;
}

/* The nest goes around a run of so many words. */
static stow_loops loops_of(const stow_nest *nest, int64_t words, int64_t word_bytes) {
    stow_loops out = {.walk = {.to = nest->to_shift, .from = nest->from_shift}};
    if (words > 1) out.loops[out.depth++] = (stow_loop){words, word_bytes, word_bytes};
    for (int i = nest->depth - 1; i >= 0; i--) out.loops[out.depth++] = nest->loops[i];
    return out;
}

static int64_t address_bits(const stow_device_view *view) {
    return view->device->ops->buffers_are_addresses ? (int64_t)(uintptr_t)view->buffer : 0;
}

/* The words are the widest that every address allows. */
stow_loops stow_loops_to_copy(const stow_device_view *to, const stow_device_view *from,
                              int64_t misfit) {
    stow_nest nest = nest_of(to, from);
    const int64_t run = stow_nest_take_run(&nest, to->cells.itemsize);
    misfit |= run | (address_bits(to) + nest.to_shift) | (address_bits(from) + nest.from_shift);
    for (int i = 0; i < nest.depth; i++) misfit |= nest.loops[i].to | nest.loops[i].from;
    misfit |= to->device->group > 1 ? 16 : 8;
    const int64_t word = misfit & -misfit;
    stow_loops out = loops_of(&nest, run / word, word);
    out.walk.operation = STOW_COPY_WORDS;
    out.walk.type.bytes = (uint32_t)word;
    return out;
}

/* It is a copy from a pattern. One that whole elements fill can be read round and round, so that
 * words may be wider than the elements. */
stow_loops stow_loops_to_fill(const stow_device_view *to, const void *value, int64_t misfit) {
    const int64_t size = to->cells.itemsize;
    stow_device_view pattern = {.device = to->device};
    for (int a = 0; a < to->cells.ndim; a++)
        if (STOW_LARGEST_FILL % size == 0 && to->cells.strides[a] % size == 0)
            pattern.cells.strides[a] = to->cells.strides[a];
    stow_loops out = stow_loops_to_copy(to, &pattern, misfit);
    out.walk.operation = STOW_FILL_WORDS;
    out.is_one_sided = true;
    for (int64_t at = 0; at + size <= STOW_LARGEST_FILL; at += size)
        memcpy((char *)out.walk.operands + at, value, (size_t)size);
    return out;
}

/* Which sign an invalid operation gives its NaN is up to the processor. */
#ifdef __x86_64__
enum { NAN_IS_NEGATIVE = 1 };
#else
enum { NAN_IS_NEGATIVE = 0 };
#endif

stow_loops stow_loops_over_numbers(const stow_device_view *to, const stow_device_view *from,
                                   uint32_t operation, bool by_parts) {
    stow_nest nest = nest_of(to, from);
    stow_number_type type = stow_number_type_of(to->cells.dtype);
    int64_t words = 1;
    if (by_parts && type.parts > 1) {
        words = stow_nest_take_run(&nest, to->cells.itemsize) / type.bytes;
        type.parts = 1;
    }
    stow_loops out = loops_of(&nest, words, type.bytes);
    out.walk.operation = operation;
    out.walk.type = type;
    out.walk.nan_is_negative = NAN_IS_NEGATIVE;
    return out;
}

bool stow_loops_pair(stow_loops *loops, const stow_loops *twin) {
    const stow_walk *a = &loops->walk, *b = &twin->walk;
    const stow_loop first = loops->loops[0];
    const bool has_runs = first.to == a->type.bytes && first.from == first.to;
    const int at = has_runs ? 2 : 1;
    if (a->operation != STOW_COPY_WORDS || b->operation != STOW_COPY_WORDS ||
        a->type.bytes != b->type.bytes || (has_runs && first.count * first.to >= LINE_BYTES) ||
        loops->depth != twin->depth || loops->depth < at || loops->depth == STOW_WALK_LOOPS ||
        memcmp(loops->loops, twin->loops, (size_t)twin->depth * sizeof first) != 0)
        return false;
    memmove(&loops->loops[at + 1], &loops->loops[at], (size_t)(loops->depth++ - at) * sizeof first);
    loops->loops[at] = (stow_loop){2, b->to - a->to, b->from - a->from};
    return true;
}
