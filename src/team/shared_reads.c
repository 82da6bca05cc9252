#include "team/shared_reads.h"

#include "core/copy/poison.h"
#include "team/call.h"

static void end(stow_shared_reads *shared_reads, int64_t position) {
    const stow_shared_read *shared_read = &shared_reads->items[position];
    if (stow_view_hash(&shared_read->cells, 0) != shared_read->hash) {
        stow_set_message("%s: rank %d wrote its cells of %s after a ghost update at node grain, "
                         "while %s could be reading them; call stow_ghosts_release() first",
                         stow_current_call()->name, shared_read->array.rank,
                         shared_read->array.text, shared_read->readers.text);
        stow_abort(NULL, 0);
    }
    STOW_DELETE(shared_reads, position);
}

void stow_shared_reads_end_all(stow_shared_reads *shared_reads) {
    while (shared_reads->count > 0) end(shared_reads, shared_reads->count - 1);
}

void stow_shared_reads_end_layout(stow_shared_reads *shared_reads, uint64_t layout) {
    for (int64_t i = shared_reads->count - 1; i >= 0; i--)
        if (shared_reads->items[i].layout == layout) end(shared_reads, i);
}

void stow_shared_reads_end_cells(stow_shared_reads *shared_reads, const void *data) {
    for (int64_t i = shared_reads->count - 1; i >= 0; i--)
        if (shared_reads->items[i].cells.data == data) end(shared_reads, i);
}
