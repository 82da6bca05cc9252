/* Running a launch: one block after another, and in a block one thread after another, each as far
 * as the next barrier. */
#include "ptx.h"

#include <fenv.h>
#include <stdlib.h>
#include <string.h>

/* The slots of thread t start at first + t * stride. Without barriers one set serves them all. */
typedef struct slots {
    uint64_t *first;
    size_t stride;
} slots;

/* Registers are never cleared: they hold dirt, or what an earlier thread left. */
static uint64_t *room_for(size_t words) {
    static uint64_t *room;
    static size_t capacity;
    if (words > capacity) {
        free(room);
        room = memset(allocate_or_die(words * sizeof *room), DIRT, words * sizeof *room);
        capacity = words;
    }
    return room;
}

static slots prepare_slots(const launch *l) {
    const kernel *k = l->code;
    size_t words = (size_t)k->constant_count + (size_t)k->slot_count;
    size_t sets = k->has_barriers ? l->block_threads : 1;
    uint64_t *first = room_for(sets * words) + k->constant_count;
    for (size_t set = 0; set < sets; set++) {
        uint64_t *r = first + set * words;
        for (int i = 0; i < k->constant_count; i++) r[-1 - i] = k->constants[i];
        r[SLOT_ZERO] = 0;
        r[SLOT_BLOCK_THREADS] = l->block_threads;
        r[SLOT_BLOCKS] = l->blocks;
    }
    return (slots){first, k->has_barriers ? words : 0};
}

/* A kernel may count on no order. Any fixed one would hide the lack of some barrier, so each
 * stretch between two has another. They are the same in each run of a program. */
static void shuffle(uint16_t *threads, unsigned count) {
    static uint64_t state;
    for (; count > 1; count--) {
        state = state * 6364136223846793005 + 1442695040888963407;
        size_t chosen = (state >> 32) * count >> 32;
        uint16_t thread = threads[chosen];
        threads[chosen] = threads[count - 1];
        threads[count - 1] = thread;
    }
}

static void run_block(const launch *l, slots all, unsigned index) {
    uint16_t live[MOST_BLOCK_THREADS];
    unsigned count = l->block_threads;
    for (unsigned i = 0; i < count; i++) live[i] = (uint16_t)i;
    start_block_memory();
    for (uint64_t start = 0; count > 0;) {
        uint64_t meeting = 0;
        unsigned waiting = 0;
        shuffle(live, count);
        for (unsigned i = 0; i < count; i++) {
            uint64_t *r = all.first + live[i] * all.stride;
            r[SLOT_THREAD] = live[i];
            r[SLOT_BLOCK] = index;
            switch_thread_memory(all.stride ? live[i] : 0, start == 0);
            for (step *s = l->code->steps + start; s;) s = s->run(s, r);
            if (r[SLOT_RESUME] == 0) continue;
            if (waiting > 0 && r[SLOT_RESUME] != meeting)
                die("%s, block %u: the threads are at different barriers", l->code->name, index);
            meeting = r[SLOT_RESUME];
            live[waiting++] = live[i];
        }
        start = meeting;
        count = waiting;
    }
}

/* The thread that happens to wait may round otherwise, flush to zero or trap on NaNs. */
void run_ptx(const launch *l) {
    fenv_t callers;
    fegetenv(&callers);
    fesetenv(FE_DFL_ENV);
    open_memory(l);
    slots all = prepare_slots(l);
    for (unsigned index = l->blocks; index-- > 0;) run_block(l, all, index);
    close_memory();
    fesetenv(&callers);
}
