/* Buffers and pinned memory. */
#include "ipc.h"

#include <sys/syscall.h>
#include <unistd.h>

enum { ATTACH_GLOBAL = 1, ATTACH_HOST = 2 };

static block *buffer_at(stow_cu_address address) {
    block *b = block_at(address);
    return b && b->owner ? b : NULL;
}

int resolve(stow_cu_address address, size_t bytes, block **buffer, char **contents) {
    block *b = *buffer = buffer_at(address);
    if (!b) return refuse(INVALID_VALUE, "%#llx is not in a buffer", address);
    if (!can_reach(current_gpu(), b))
        return refuse(INVALID_VALUE, "the buffer is another context's");
    size_t offset = address - b->address;
    if (bytes > b->bytes - offset)
        return refuse(INVALID_VALUE, "%zu bytes from %zu on overrun a buffer of %zu", bytes, offset,
                      b->bytes);
    *contents = b->contents + offset;
    return SUCCESS;
}

void *stand_in_contents(const void *pointer, int64_t bytes) {
    HOLD_CALL(NEEDS_NOTHING);
    const block *b = buffer_at((uintptr_t)pointer);
    if (!b) return NULL;
    size_t offset = (uintptr_t)pointer - b->address;
    if ((size_t)bytes > b->bytes - offset) die("the bytes overrun their buffer");
    return b->contents + offset;
}

/* Callers ignore the result of freeing, so only an abort would be noticed. The driver may wait for
 * the device here, so it counts as a wait; but it need not, so no work runs. */
static size_t free_block(const gpu *owner, stow_cu_address address) {
    block *b = block_at(address);
    if (!b || b->address != address || b->owner != owner || b->openings > 0)
        die("%#llx was not allocated so, or in this context", address);
    size_t bytes = b->bytes;
    withdraw(b->shared);
    remove_block(b);
    counts.waits++;
    return bytes;
}

static int allocate_buffer(stow_cu_address *address, size_t bytes, bool is_managed) {
    gpu *g = current_gpu();
    if (bytes == 0) return refuse(INVALID_VALUE, "the size may not be 0");
    if (bytes > g->memory - g->used) return OUT_OF_MEMORY;
    const block *b = add_block((block){.owner = g, .bytes = bytes, .is_managed = is_managed});
    if (!b) return OUT_OF_MEMORY;
    *address = b->address;
    g->used += bytes;
    counts.buffers++;
    return SUCCESS;
}

int cuMemAlloc_v2(stow_cu_address *address, size_t bytes) {
    BEGIN_CALL(NEEDS_CONTEXT);
    counts.allocations++;
    return allocate_buffer(address, bytes, false);
}

int cuMemAllocManaged(stow_cu_address *address, size_t bytes, unsigned flags) {
    BEGIN_CALL(NEEDS_CONTEXT);
    if (flags != ATTACH_GLOBAL && flags != ATTACH_HOST)
        return refuse(INVALID_VALUE, "the flags must be CU_MEM_ATTACH_GLOBAL or _HOST");
    return allocate_buffer(address, bytes, true);
}

int cuMemFree_v2(stow_cu_address address) {
    BEGIN_CALL(NEEDS_CONTEXT);
    current_gpu()->used -= free_block(current_gpu(), address);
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

/* Pinned memory has an ordinal too: that of the context in which it was allocated. To ask before
 * cuInit() is no mistake, since MPI may have loaded the driver. */
int cuPointerGetAttribute(void *value, int attribute, stow_cu_address address) {
    BEGIN_CALL(NEEDS_NOTHING);
    if (gpu_count == 0) return NOT_INITIALIZED;
    const block *b = block_at(address);
    if (!b) return INVALID_VALUE;
    if (attribute == STOW_CU_POINTER_DEVICE_ORDINAL)
        *(int *)value = b->ordinal;
    else if (attribute == STOW_CU_POINTER_MEMORY_TYPE)
        *(unsigned *)value = b->owner ? STOW_CU_MEMORY_DEVICE : STOW_CU_MEMORY_HOST;
    else if (attribute == STOW_CU_POINTER_IS_MANAGED)
        *(unsigned *)value = b->is_managed;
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
    counts.pinnings++;
    block *b = add_block((block){.bytes = bytes});
    if (!b) return OUT_OF_MEMORY;
    *memory = b->contents;
    counts.pinned_blocks++;
    return SUCCESS;
}

int cuMemFreeHost(void *memory) {
    BEGIN_CALL(NEEDS_CONTEXT);
    free_block(NULL, (uintptr_t)memory);
    counts.pinned_blocks--;
    return SUCCESS;
}
