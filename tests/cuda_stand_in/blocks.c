/* Where memory lies. As with the real driver, a buffer's address is in a range that the host has
 * reserved and cannot touch. Its contents are mapped elsewhere. */
#include "driver.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { ALIGNMENT = 256, LARGE_PAGE = 2 << 20, RESERVATION = 256 << 20 };

block *blocks;

block *block_at(stow_cu_address address) {
    block *b = blocks;
    while (b && address - b->address >= b->bytes) b = b->next;
    return b;
}

/* What a context has opened is not passed on to its peers. */
bool can_reach(const gpu *g, const block *b) {
    if (!b->owner || b->is_managed || b->owner->ordinal == g->ordinal) return true;
    return b->openings == 0 && g->peers >> b->owner->ordinal & 1;
}

static void *map_anonymous(size_t bytes, int protection) {
    void *start = mmap(NULL, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return start == MAP_FAILED ? NULL : start;
}

/* Addresses are never used again, and there are gaps between them. 0 if there are no more. */
static stow_cu_address take_addresses(size_t bytes) {
    static stow_cu_address next, end;
    size_t alignment = bytes >= LARGE_PAGE ? LARGE_PAGE : ALIGNMENT;
    size_t most = alignment + bytes + ALIGNMENT;
    if (end - next < most) {
        size_t reserved = most > RESERVATION ? most : RESERVATION;
        void *start = map_anonymous(reserved, PROT_NONE);
        if (!start) return 0;
        next = (uintptr_t)start;
        end = next + reserved;
    }
    stow_cu_address address = (next / alignment + 1) * alignment;
    next = address + bytes + ALIGNMENT;
    return address;
}

/* A buffer has pages to itself, so that exporting it can replace them by shared ones. */
static char *new_contents(const block *b) {
    void *contents = NULL;
    if (b->owner)
        contents = map_anonymous(b->bytes, PROT_READ | PROT_WRITE);
    else if (posix_memalign(&contents, ALIGNMENT, b->bytes) != 0)
        return NULL;
    return contents ? memset(contents, DIRT, b->bytes) : NULL;
}

block *add_block(block model) {
    bool is_hidden = model.owner && !model.is_managed;
    if (is_hidden && !(model.address = take_addresses(model.bytes))) return NULL;
    if (!model.contents && !(model.contents = new_contents(&model))) return NULL;
    if (!is_hidden) model.address = (uintptr_t)model.contents;
    model.ordinal = current_gpu()->ordinal;
    model.next = blocks;
    blocks = allocate_or_die(sizeof *blocks);
    *blocks = model;
    return blocks;
}

void remove_block(block *b) {
    if (b->users > 0) die("queued work still uses the memory");
    block **link = &blocks;
    while (*link != b) link = &(*link)->next;
    *link = b->next;
    if (b->owner)
        munmap(b->contents, b->bytes);
    else
        free(b->contents);
    free(b);
}
