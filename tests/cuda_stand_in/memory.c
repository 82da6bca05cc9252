/* Buffers and pinned memory. */
#include "driver.h"

#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { ALIGNMENT = 256, DIRT = 0xa5 };

static block *blocks;

/* No process has memory up here. Addresses are never used again, and there are gaps between them.
 */
static stow_cu_address next_address = 1ULL << 55;

block *block_at(stow_cu_address address) {
    block *b = blocks;
    while (b && address - b->address >= b->bytes) b = b->next;
    return b;
}

static block *buffer_at(stow_cu_address address) {
    block *b = block_at(address);
    return b && b->owner ? b : NULL;
}

int resolve(stow_cu_address address, size_t bytes, block **buffer, char **contents) {
    block *b = *buffer = buffer_at(address);
    if (!b) return refuse(INVALID_VALUE, "%#llx is not in a buffer", address);
    if (b->owner != current_gpu()) return refuse(INVALID_VALUE, "the buffer is another context's");
    size_t offset = address - b->address;
    if (bytes > b->bytes - offset)
        return refuse(INVALID_VALUE, "%zu bytes from %zu on overrun a buffer of %zu", bytes, offset,
                      b->bytes);
    *contents = b->contents + offset;
    return SUCCESS;
}

static block *add_block(gpu *owner, size_t bytes) {
    void *contents = NULL;
    if (posix_memalign(&contents, ALIGNMENT, bytes) != 0) return NULL;
    block *b = allocate_or_die(sizeof *b);
    *b = (block){.next = blocks,
                 .owner = owner,
                 .ordinal = current_gpu()->ordinal,
                 .address = owner ? next_address : (uintptr_t)contents,
                 .contents = memset(contents, DIRT, bytes),
                 .bytes = bytes};
    if (owner) next_address += (bytes / ALIGNMENT + 2) * ALIGNMENT;
    return blocks = b;
}

/* Callers ignore the result of freeing, so only an abort would be noticed. */
static size_t remove_block(const gpu *owner, stow_cu_address address) {
    block **link = &blocks;
    while (*link && (*link)->address != address) link = &(*link)->next;
    block *b = *link;
    if (!b || b->owner != owner) die("%#llx was not allocated so, or in this context", address);
    if (b->users > 0) die("queued work still uses the memory");
    size_t bytes = b->bytes;
    *link = b->next;
    free(b->contents);
    free(b);
    return bytes;
}

int cuMemAlloc_v2(stow_cu_address *address, size_t bytes) {
    BEGIN_CALL(NEEDS_CONTEXT);
    gpu *g = current_gpu();
    if (bytes == 0) return refuse(INVALID_VALUE, "the size may not be 0");
    const block *b = bytes <= g->memory - g->used ? add_block(g, bytes) : NULL;
    if (!b) return OUT_OF_MEMORY;
    *address = b->address;
    g->used += bytes;
    counts.buffers++;
    return SUCCESS;
}

int cuMemFree_v2(stow_cu_address address) {
    BEGIN_CALL(NEEDS_CONTEXT);
    current_gpu()->used -= remove_block(current_gpu(), address);
    counts.buffers--;
    return SUCCESS;
}

void stand_in_split(void *buffer, int64_t piece, int64_t mapped, bool are_apart) {
    HOLD_CALL(NEEDS_NOTHING);
    block *b = buffer_at((uintptr_t)buffer);
    if (!b) die("%p is not in a buffer", buffer);
    b->piece = (size_t)piece;
    b->mapped = (size_t)mapped;
    b->are_apart = are_apart;
}

static stow_cu_address start_of_piece(const block *b, stow_cu_address address) {
    return b->piece ? address - (address - b->address) % b->piece : b->address;
}

int cuMemGetAddressRange_v2(stow_cu_address *base, size_t *bytes, stow_cu_address address) {
    BEGIN_CALL(NEEDS_CONTEXT);
    const block *b = buffer_at(address);
    if (!b || (b->piece && address - b->address >= b->mapped)) return NOT_FOUND;
    if (base) *base = start_of_piece(b, address);
    if (bytes) *bytes = b->piece ? b->piece : b->bytes;
    return SUCCESS;
}

/* Pinned memory has an ordinal too: that of the context in which it was allocated. */
int cuPointerGetAttribute(void *value, int attribute, stow_cu_address address) {
    BEGIN_CALL(NEEDS_INIT);
    const block *b = block_at(address);
    if (!b) return INVALID_VALUE;
    if (attribute == STOW_CU_POINTER_DEVICE_ORDINAL)
        *(int *)value = b->ordinal;
    else if (attribute == STOW_CU_POINTER_MEMORY_TYPE)
        *(unsigned *)value = b->owner ? STOW_CU_MEMORY_DEVICE : STOW_CU_MEMORY_HOST;
    else if (attribute == STOW_CU_POINTER_IS_MANAGED)
        *(unsigned *)value = 0;
    else if (attribute == STOW_CU_POINTER_RANGE_START)
        *(stow_cu_address *)value = b->are_apart ? start_of_piece(b, address) : b->address;
    else
        die("attribute %d is not imitated", attribute);
    return SUCCESS;
}

static void note_numa_policy(void) {
    unsigned long nodes[64] = {0};
    if (syscall(SYS_get_mempolicy, &counts.numa_policy, nodes, 8 * sizeof nodes, NULL, 0) != 0)
        counts.numa_policy = -1;
    counts.numa_nodes = nodes[0];
}

int cuMemHostAlloc(void **memory, size_t bytes, unsigned flags) {
    BEGIN_CALL(NEEDS_CONTEXT);
    if (flags > 7 || bytes == 0) return refuse(INVALID_VALUE, "the flags or the size are wrong");
    note_numa_policy();
    block *b = add_block(NULL, bytes);
    if (!b) return OUT_OF_MEMORY;
    *memory = b->contents;
    counts.pinned_blocks++;
    return SUCCESS;
}

int cuMemFreeHost(void *memory) {
    BEGIN_CALL(NEEDS_CONTEXT);
    remove_block(NULL, (uintptr_t)memory);
    counts.pinned_blocks--;
    return SUCCESS;
}
