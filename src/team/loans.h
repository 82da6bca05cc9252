/* In checked mode: the cells that neighbours may still be reading in place, after an update at
 * node grain. A loan goes with the storage through a swap. If the cells have changed when it ends,
 * the job ends too. */
#ifndef STOW_TEAM_LOANS_H
#define STOW_TEAM_LOANS_H

#include "core/base/list.h"
#include "team/label.h"

#include <stowage/view.h>

typedef struct stow_loan {
    stow_view cells;
    uint64_t hash;   /* of their contents */
    uint64_t layout; /* an update of any array that is cut so ends the loan */
    stow_handle_label array;
    stow_text readers;
} stow_loan;

typedef STOW_LIST(stow_loan) stow_loans;

void stow_loans_end_all(stow_loans *loans);
void stow_loans_end_layout(stow_loans *loans, uint64_t layout);
void stow_loans_end_cells(stow_loans *loans, const void *data);

#endif
