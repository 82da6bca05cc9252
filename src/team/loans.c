#include "team/loans.h"

#include "core/copy/poison.h"
#include "team/call.h"

static void end(stow_loans *loans, int64_t position) {
    const stow_loan *loan = &loans->items[position];
    if (stow_view_hash(&loan->cells, 0) != loan->hash) {
        stow_set_message("%s: rank %d wrote its cells of %s after a ghost update at node grain, "
                         "while %s could be reading them; call stow_ghosts_release() first",
                         stow_current_call()->name, loan->array.rank, loan->array.text,
                         loan->readers.text);
        stow_abort(NULL, 0);
    }
    STOW_DELETE(loans, position);
}

void stow_loans_end_all(stow_loans *loans) {
    while (loans->count > 0) end(loans, loans->count - 1);
}

void stow_loans_end_layout(stow_loans *loans, uint64_t layout) {
    for (int64_t i = loans->count - 1; i >= 0; i--)
        if (loans->items[i].layout == layout) end(loans, i);
}

void stow_loans_end_cells(stow_loans *loans, const void *data) {
    for (int64_t i = loans->count - 1; i >= 0; i--)
        if (loans->items[i].cells.data == data) end(loans, i);
}
