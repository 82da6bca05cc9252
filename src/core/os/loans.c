#include "core/os/loans.h"

#include <pthread.h>
#include <unistd.h>

enum { NAP_MICROSECONDS = 1000 };

static LIST_HEAD(, stow_loan) offered = LIST_HEAD_INITIALIZER(offered);
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void take_off(stow_loan *loan) {
    if (loan->process) LIST_REMOVE(loan, neighbours);
    loan->process = 0;
}

void stow_loan_offer(stow_loan *loan) {
    pthread_mutex_lock(&mutex);
    take_off(loan);
    loan->process = getpid();
    LIST_INSERT_HEAD(&offered, loan, neighbours);
    pthread_mutex_unlock(&mutex);
}

void stow_loan_withdraw(stow_loan *loan) {
    pthread_mutex_lock(&mutex);
    take_off(loan);
    pthread_mutex_unlock(&mutex);
}

/* A forked child has neither the threads nor the memory. */
bool stow_loans_recall(stow_lender lender) {
    bool has_some = false;
    pthread_mutex_lock(&mutex);
    for (stow_loan *loan = LIST_FIRST(&offered), *next = NULL; loan; loan = next) {
        next = LIST_NEXT(loan, neighbours);
        if (loan->lender != lender || loan->process != getpid()) continue;
        while (loan->is_busy) usleep(NAP_MICROSECONDS);
        if (loan->repay) loan->repay(loan->context);
        take_off(loan);
        has_some = true;
    }
    pthread_mutex_unlock(&mutex);
    return has_some;
}
