/* How the aggregators' threads tell rank 0's, without MPI, that they have done their share. The
 * receipts are one file, with a slot for each aggregator but the first: its words, and their hash.
 */
#ifndef STOW_SHELF_IO_RECEIPTS_H
#define STOW_SHELF_IO_RECEIPTS_H

#include "shelf/io/schedule.h"

#include <semaphore.h>

/* What the ranks have learnt, by talking, about all the aggregators' work. */
typedef enum stow_news { STOW_NO_NEWS, STOW_ALL_DONE, STOW_ABANDONED } stow_news;

typedef struct stow_receipts {
    const stow_io *io;
    const stow_schedule *schedule;
    stow_text name;
    int64_t slot_bytes; /* 0 if only the first aggregator has work */
    _Atomic stow_news news;
    sem_t wake;
    _Atomic int64_t napped; /* in nanoseconds */
} stow_receipts;

/* Rank 0 also creates the file. With `has_hashes` a slot has room for one of each block. */
stow_status stow_receipts_begin(stow_receipts *receipts, const stow_io *io,
                                const stow_schedule *schedule, stow_text name, bool has_hashes);

/* Once no thread uses them. Rank 0 deletes the file. They may have been ended, or never begun. */
void stow_receipts_end(stow_receipts *receipts);
void stow_receipts_delete(const stow_receipts *receipts);

/* `words` has room for one more. */
stow_status stow_receipt_leave(const stow_receipts *receipts, uint64_t *words, int64_t count);

/* Into `slot_bytes` at `slot`, which is aligned as O_DIRECT needs. Fails if the work is abandoned.
 */
stow_status stow_receipt_await(stow_receipts *receipts, int aggregator, uint64_t *slot,
                               int64_t count);

/* Each wakes the threads that nap, of which there are at most two. */
void stow_receipts_announce(stow_receipts *receipts, stow_news news);
void stow_receipts_wake(stow_receipts *receipts);

/* Sleeps for a moment, or until there is news. */
void stow_receipts_nap(stow_receipts *receipts);

#endif
