/* Memory that the library holds only for speed. An allocation that would fail recalls it first. */
#ifndef STOW_CORE_OS_LOANS_H
#define STOW_CORE_OS_LOANS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <sys/queue.h>
#include <sys/types.h>

typedef enum stow_lender { STOW_HOST_MEMORY, STOW_DEVICE_MEMORY } stow_lender;

typedef struct stow_loan {
    stow_lender lender;
    atomic_bool is_busy;          /* a thread is using the memory, and will say when it has done */
    void (*repay)(void *context); /* on any thread; NULL if that thread frees it */
    void *context;
    pid_t process; /* 0 unless it can be recalled */
    LIST_ENTRY(stow_loan) neighbours;
} stow_loan;

/* Between these two the owner leaves the memory alone, but for its busy thread. Withdrawing a loan
 * that is not offered does nothing. */
void stow_loan_offer(stow_loan *loan);
void stow_loan_withdraw(stow_loan *loan);

/* Waits for the loans of this process, and has them repaid. False if there were none. */
bool stow_loans_recall(stow_lender lender);

#endif
