/* The table of cases. */
#ifndef BENCH_CASES_H
#define BENCH_CASES_H

#include "contender.h"

enum { MOST_RIVALS = 3, MOST_CASES = 64 };

typedef struct rival {
    const char *name;
    const contender *contender; /* NULL if it is not built in */
} rival;

typedef struct bench_case {
    const char *name, *summary;
    double target; /* for the lowest speedup; 0 if there is none */
    work work;     /* the edge fills in its shape; a quick run takes no extent from it */
    int64_t edge, quick_edge;
    bool spans_hosts;      /* it is run by --hosts, and needs ranks on several */
    bool on_one_device;    /* rank 0 runs it alone, while the others sleep */
    bool target_needs_gpu; /* a device that runs on the CPUs has none */
    bool needs_threads;    /* MPI_THREAD_MULTIPLE, which it gets only in a run of its own */
    bool last_rival_needs_cuda;
    bool runs_once;                         /* a second run would need another preparation */
    const char *(*obstacle)(const work *w); /* collective and optional: why it cannot run here */
    const contender *stowage;
    rival rivals[MOST_RIVALS];
} bench_case;

extern const bench_case cases[];
extern const int case_count;

int rival_count(const bench_case *c);

#endif
