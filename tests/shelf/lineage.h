/* Random histories of two shelves, judged by a naive model that remembers every true parent. The
 * model changes a picture of the directory, and a driver runs the library on that picture. */
#ifndef TESTS_SHELF_LINEAGE_H
#define TESTS_SHELF_LINEAGE_H

#include <stdbool.h>
#include <stdint.h>

enum { NUMBERS = 64, STATES = 128, REFUSED = -1 };

typedef enum harm { UNHARMED, BAD_DATA, BAD_RECORD, UNREADABLE } harm;

/* A state is what one commit stored. They count from 1, across both shelves. */
typedef struct member {
    int state;
    harm harm;
} member;

/* By the generation's number. A mark is the bit of the parent that it names. */
typedef struct disk {
    member files[NUMBERS];
    bool pins[NUMBERS];
    uint64_t marks[NUMBERS], deletions[NUMBERS];
    int latest;
} disk;

typedef struct run_options {
    int generation, keep;
    bool afresh;
    bool is_large; /* then it ends after one commit */
} run_options;

static inline uint64_t bit(int64_t number) { return (uint64_t)1 << number; }

/* The number of the newest file, or 0. */
int top_of(const disk *d);

/* A property, for check_property(). */
void live_one_history(void);

/* Fails if the histories so far have hardly put the invariants to the test. */
void assert_histories_were_varied(void);

/* ---- The driver's part ---- */

void begin_history(void);

/* Gives the state that it restored or, afresh, opened; 0 for none; or REFUSED. */
int begin_run(disk *d, run_options given);

/* Gives the generation's number. */
int commit_state(disk *d, int state, bool pinned);
void end_run(void);

bool delete_generation(disk *d, int number);
bool prune_generations(disk *d, int keep);

#endif
