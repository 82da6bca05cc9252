/* The memory that a running launch sees, and the checks of each access. */
#include "ptx.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_REGIONS = 2 * MOST_VARIABLES };

/* A variable, or a block that the launch has touched. */
typedef struct region {
    uint64_t address, bytes;
    char *contents;
    int64_t moved, *counter; /* which may be NULL */
} region;

/* The first is empty, and the kernel's variables follow. A step's `extra` is the one that it used
 * last. That is safe in the next launch, since all blocks allow the same kinds of access. */
static region regions[MOST_REGIONS];
static int region_count;
static const launch *running;

static struct { int count, positions[MOST_VARIABLES]; } locals;

void open_memory(const launch *l) {
    running = l;
    region_count = 1;
    locals.count = 0;
    const char *argument = l->arguments;
    for (int i = 0; i < l->code->variable_count; i++) {
        const variable *v = l->code->variables[i];
        regions[region_count++] =
            (region){window_of(v->where) + v->address, v->bytes, .contents = v->contents};
        if (v->where == LOCAL) locals.positions[locals.count++] = i;
        if (v->where != PARAMETER) continue;
        memcpy(v->contents, argument, v->bytes);
        argument += v->bytes;
    }
}

void start_block_memory(void) {
    for (int i = 0; i < running->code->variable_count; i++) {
        const variable *v = running->code->variables[i];
        if (v->where == SHARED) memset(v->contents, DIRT, v->bytes);
    }
}

void switch_thread_memory(unsigned thread, bool is_new) {
    for (int n = 0; n < locals.count; n++) {
        const variable *v = running->code->variables[locals.positions[n]];
        char *own = regions[1 + locals.positions[n]].contents = v->contents + thread * v->bytes;
        if (is_new) memset(own, DIRT, v->bytes);
    }
}

static void keep_regions(int count) {
    while (region_count > count) {
        region *last = &regions[--region_count];
        if (last->counter) *last->counter += last->moved;
        *last = (region){0};
    }
}

void close_memory(void) { keep_regions(1); }

static _Noreturn void fault(const step *s, const uint64_t *r, const char *why) {
    die("%s, line %d, block %d, thread %d: the address %#" PRIx64 " %s", running->code->name, s->c,
        (int)r[SLOT_BLOCK], (int)r[SLOT_THREAD], r[s->a] + r[s->b], why);
}

static int add_region(const step *s, const uint64_t *r, uint64_t address) {
    const block *b = block_at(address);
    if (!b) fault(s, r, "is in no allocation or variable");
    if (!can_reach(&running->device, b)) fault(s, r, "is in a context that this one cannot reach");
    if (region_count == MOST_REGIONS) keep_regions(1 + running->code->variable_count);
    int64_t *counter = b->openings > 0                         ? &counts.ipc_bytes
                       : !b->owner                             ? &counts.host_bytes
                       : b->ordinal != running->device.ordinal ? &counts.peer_bytes
                                                               : NULL;
    regions[region_count] = (region){b->address, b->bytes, b->contents, 0, counter};
    return region_count++;
}

__attribute__((noinline, cold)) static step *look_up(step *s, uint64_t *r, size_t bytes,
                                                     bool is_store) {
    uint64_t address = r[s->a] + r[s->b];
    if (address & s->mask) fault(s, r, "is misaligned");
    int i = 1;
    while (i < region_count && address - regions[i].address >= regions[i].bytes) i++;
    if (i == region_count) i = add_region(s, r, address);
    if (bytes > regions[i].address + regions[i].bytes - address) fault(s, r, "is too near the end");
    space where =
        i <= running->code->variable_count ? running->code->variables[i - 1]->where : GLOBAL;
    if (s->e != GENERIC && (space)s->e != where) fault(s, r, "is in another state space");
    if (is_store && (where == PARAMETER || where == CONSTANT)) fault(s, r, "may only be read");
    s->extra = i;
    return s;
}

/* After a miss, the step runs again. */
#define ACCESS(name, element, is_store)                                                            \
    static step *name(step *s, uint64_t *r) {                                                      \
        region *in = &regions[s->extra];                                                           \
        uint64_t address = r[s->a] + r[s->b], offset = address - in->address;                      \
        element value = (element)r[s->d];                                                          \
        if (offset >= in->bytes || in->bytes - offset < sizeof value || address & s->mask)         \
            return look_up(s, r, sizeof value, is_store);                                          \
        in->moved += sizeof value;                                                                 \
        if (is_store) {                                                                            \
            memcpy(in->contents + offset, &value, sizeof value);                                   \
        } else {                                                                                   \
            memcpy(&value, in->contents + offset, sizeof value);                                   \
            r[s->d] = (uint64_t)value;                                                             \
        }                                                                                          \
        GO_ON();                                                                                   \
    }

ACCESS(load_u8, uint8_t, false)
ACCESS(load_s8, int8_t, false)
ACCESS(load_u16, uint16_t, false)
ACCESS(load_s16, int16_t, false)
ACCESS(load_u32, uint32_t, false)
ACCESS(load_s32, int32_t, false)
ACCESS(load_64, uint64_t, false)
ACCESS(store_8, uint8_t, true)
ACCESS(store_16, uint16_t, true)
ACCESS(store_32, uint32_t, true)
ACCESS(store_64, uint64_t, true)

handler *loader_of(int bits, bool is_signed) {
    switch (bits) {
    case 8: return is_signed ? load_s8 : load_u8;
    case 16: return is_signed ? load_s16 : load_u16;
    case 32: return is_signed ? load_s32 : load_u32;
    default: return load_64;
    }
}

handler *storer_of(int bits) {
    return bits == 8 ? store_8 : bits == 16 ? store_16 : bits == 32 ? store_32 : store_64;
}
