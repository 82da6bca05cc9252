#include "shelf/io/receipts.h"

#include <fcntl.h>
#include <time.h>
#include <unistd.h>

/* Once the ranks know that all receipts are written, a file system has this long to show them. */
enum { PATIENCE_SECONDS = 120 };

/* Long work is polled less often, to spare a parallel file system's servers. */
enum {
    SECOND = 1000000000,
    SHORTEST_NAP = SECOND / 1000,
    LONGEST_NAP = SECOND / 4,
    NAPS_PER_WAIT = 50
};

static int64_t slot_offset(const stow_receipts *r, int aggregator) {
    return (aggregator - 1) * r->slot_bytes;
}

static uint64_t seal(const stow_receipts *r, int aggregator, const uint64_t *words, int64_t count) {
    return stow_hash(words, (size_t)count * sizeof *words,
                     stow_hash_text(r->name.text) + (uint64_t)aggregator);
}

/* Slots are whole pages, so that no two hosts share one. */
stow_status stow_receipts_begin(stow_receipts *r, const stow_io *io, const stow_schedule *schedule,
                                stow_text name, bool has_hashes) {
    int64_t blocks = 0;
    for (int i = 1; i < schedule->count; i++)
        blocks = stow_max64(blocks, stow_aggregator_measure(schedule, i).blocks);
    *r = (stow_receipts){io, schedule, name, .news = STOW_NO_NEWS};
    sem_init(&r->wake, 0, 0);
    if (blocks > 0)
        r->slot_bytes = stow_round_up(8 * (has_hashes * blocks + 1), STOW_ALIGNED_BYTES);
    if (r->slot_bytes == 0 || io->team->rank != 0) return STOW_OK;
    stow_file file;
    STOW_TRY(stow_member_open(&io->directory, name.text, O_WRONLY | O_CREAT | O_TRUNC, &file));
    return stow_file_close(&file, stow_file_resize(&file, slot_offset(r, schedule->count)));
}

void stow_receipts_delete(const stow_receipts *r) {
    if (r->slot_bytes && r->io->team->rank == 0)
        unlinkat(r->io->directory.descriptor, r->name.text, 0);
}

void stow_receipts_end(stow_receipts *r) {
    if (!r->io) return;
    stow_receipts_delete(r);
    sem_destroy(&r->wake);
    r->io = NULL;
}

/* It need not be durable. Closing is what makes NFS show it to other hosts. */
stow_status stow_receipt_leave(const stow_receipts *r, uint64_t *words, int64_t count) {
    const int mine = r->schedule->mine;
    stow_file file;
    words[count] = seal(r, mine, words, count);
    STOW_TRY(stow_io_open(r->io, r->name.text, O_WRONLY, &file));
    return stow_file_close(&file,
                           stow_file_write(&file, words, 8 * (count + 1), slot_offset(r, mine)));
}

/* An NFS client keeps the pages that it has for as long as the file's size and time look the same,
 * so they are passed by where the file system allows that. */
static stow_status read_slot(const stow_receipts *r, int aggregator, uint64_t *slot, int flags) {
    stow_file file;
    STOW_TRY(stow_member_open(&r->io->directory, r->name.text, flags, &file));
    stow_status status = stow_file_read(&file, slot, r->slot_bytes, slot_offset(r, aggregator));
    stow_file_drop(&file);
    return status == STOW_OK ? STOW_OK : STOW_ERR_IO;
}

stow_status stow_receipt_await(stow_receipts *r, int aggregator, uint64_t *slot, int64_t count) {
    const bool crosses_hosts = r->io->team->nodes.count > 1;
    for (int64_t undecided = r->napped;; stow_receipts_nap(r)) {
        stow_news news = r->news;
        if (news == STOW_ABANDONED) return STOW_FAIL(STOW_ERR_IO, "a rank has failed");
        if (news == STOW_ALL_DONE && count == 0) return STOW_OK;
        if (news == STOW_NO_NEWS) undecided = r->napped;
        if (!crosses_hosts || read_slot(r, aggregator, slot, O_RDONLY | O_DIRECT) != STOW_OK)
            STOW_TRY(read_slot(r, aggregator, slot, O_RDONLY));
        if (slot[count] == seal(r, aggregator, slot, count)) return STOW_OK;
        if ((r->napped - undecided) / SECOND > PATIENCE_SECONDS)
            return STOW_FAIL(STOW_ERR_IO,
                             "what rank %d wrote to %s does not show on host %s: put the shelf on "
                             "a file system that all nodes share",
                             r->schedule->aggregators[aggregator].rank,
                             stow_member_path(&r->io->directory, r->name.text).text,
                             stow_host_text().text);
    }
}

void stow_receipts_announce(stow_receipts *r, stow_news news) {
    r->news = news;
    stow_receipts_wake(r);
}

void stow_receipts_wake(stow_receipts *r) {
    for (int thread = 0; thread < 2; thread++) sem_post(&r->wake);
}

void stow_receipts_nap(stow_receipts *r) {
    const int64_t length = stow_min64(SHORTEST_NAP + r->napped / NAPS_PER_WAIT, LONGEST_NAP);
    struct timespec until = {0};
    clock_gettime(CLOCK_REALTIME, &until);
    until = (struct timespec){until.tv_sec + (until.tv_nsec + length) / SECOND,
                              (until.tv_nsec + length) % SECOND};
    if (sem_timedwait(&r->wake, &until) != 0) r->napped += length;
}
