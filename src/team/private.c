/* Blocks that belong to one rank. */
#include "core/os/pages.h"
#include "core/os/rlimits.h"
#include "team/arena.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

stow_status stow_block_borrow(void *memory, stow_block *block) {
    *block = (stow_block){.pieces = malloc(sizeof *block->pieces)};
    if (!block->pieces) return STOW_NO_MEMORY();
    block->pieces[0] = memory;
    return STOW_OK;
}

/* Small mappings lie side by side, where the kernel counts them as one. */
static char *map_pages(const stow_demand *demand) {
    if (demand->bytes >= STOW_HUGE_PAGE || demand->alignment > stow_page_bytes())
        return stow_pages_map(NULL, demand->bytes, 0);
    char *memory = mmap(NULL, (size_t)demand->bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

static stow_status map_block(const stow_demand *demand, bool untouched, stow_block *block) {
    const int64_t bytes = demand->bytes;
    char *memory = map_pages(demand);
    if (!memory) return stow_cannot_map(bytes, true);
    *block = (stow_block){.pieces = block->pieces, .private_bytes = bytes, .is_mapped = true};
    block->pieces[0] = memory;
    /* A huge page would go wholly to the first thread that touched any of it. */
    if (untouched) madvise(memory, (size_t)bytes, MADV_NOHUGEPAGE);
    if (untouched || stow_pages_populate(memory, bytes, false)) return STOW_OK;
    return stow_no_memory_room(bytes, stow_memory_room());
}

stow_status stow_block_take_private(const stow_demand *demand, bool untouched, stow_block *block) {
    STOW_TRY(stow_block_borrow(NULL, block));
    if (demand->bytes == 0) return STOW_OK;
    STOW_TRY(stow_memory_claim(demand->bytes));
    if (untouched || demand->bytes >= STOW_HUGE_PAGE) return map_block(demand, untouched, block);
    void *memory = NULL;
    if (posix_memalign(&memory, (size_t)demand->alignment, (size_t)demand->bytes) != 0)
        return stow_cannot_map(demand->bytes + demand->alignment, true);
    if (demand->zeroed) memset(memory, 0, (size_t)demand->bytes);
    block->pieces[0] = memory;
    block->private_bytes = demand->bytes;
    return STOW_OK;
}

void stow_block_free_private(stow_block *block) {
    if (block->is_mapped)
        stow_pages_unmap(block->pieces[0], block->private_bytes);
    else if (block->private_bytes > 0)
        free(block->pieces[0]);
}
