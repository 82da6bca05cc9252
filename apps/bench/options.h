/* The command line. */
#ifndef BENCH_OPTIONS_H
#define BENCH_OPTIONS_H

#include "cases.h"

typedef struct options {
    const bench_case *chosen[MOST_CASES]; /* in the order given, each once; by default all */
    int chosen_count;
    const char *directory, *local;
    bool hosts, devices, json, quick, help, list;
    char complaint[256];
} options;

/* False, with a complaint, if the arguments are bad. Prints nothing. */
bool parse_options(int argc, char **argv, options *o);

void print_help(void);
void print_cases(const options *o);

#endif
