/* Printing the figures. For one rank to call. */
#ifndef BENCH_REPORT_H
#define BENCH_REPORT_H

#include "measure.h"
#include "options.h"

void report_heading(const options *o, int ranks);

/* Also names, on stderr, each contender whose result was wrong. */
void report_case(const options *o, const bench_case *c, const work *w, const outcome *result);

#endif
