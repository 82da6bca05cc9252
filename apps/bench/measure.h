/* Timing the contenders of a case. */
#ifndef BENCH_MEASURE_H
#define BENCH_MEASURE_H

#include "cases.h"

enum { ROUNDS = 9 };

/* How a contender's fastest variant did. All zero for a rival that is not built in. */
typedef struct score {
    double seconds;      /* for one run: the median over rounds of the slowest rank's time */
    const char *variant; /* NULL if there is only one */
    const char *version;
    bool wrong; /* on any rank, in any round of any variant */
} score;

typedef struct outcome {
    score stowage, rivals[MOST_RIVALS];
} outcome;

/* Collective over the work's ranks; every rank gets the same figures. */
outcome measure(const bench_case *c, const work *w, bool quick);

/* Collective. Stops the libraries that measure() has started. */
void stop_libraries(void);

#endif
