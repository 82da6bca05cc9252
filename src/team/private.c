/* Blocks that belong to one rank. */
#include "core/os/pages.h"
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

static stow_status map_block(int64_t bytes, bool untouched, stow_block *block) {
    int64_t room = stow_memory_room();
    char *memory = bytes <= room ? stow_pages_map(NULL, bytes, 0) : NULL;
    if (!memory) return stow_no_memory_room(bytes, room);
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
    if (untouched || demand->bytes >= STOW_HUGE_PAGE)
        return map_block(demand->bytes, untouched, block);
    void *memory = NULL;
    if (posix_memalign(&memory, (size_t)demand->alignment, (size_t)demand->bytes) != 0)
        return STOW_NO_MEMORY();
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
