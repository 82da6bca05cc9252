/* The command line of stowage-heat. */
#ifndef HEAT_FLAGS_H
#define HEAT_FLAGS_H

#include "words.h"

#include <stowage/stowage.h>

enum { HEAT_MAX_DIMS = 3 };

typedef struct heat_flags {
    int ndim; /* 0 with --init */
    int64_t size[HEAT_MAX_DIMS];
    const char *init_file, *init_dataset; /* the dataset is NULL for a .npy file */
    const char *shelf, *local;
    const char *publish; /* the live view's name */
    int64_t steps;
    int64_t every;                    /* 0: only at the end */
    int64_t local_every;              /* 0: no local commits */
    double every_seconds, time_limit; /* 0: none */
    double mtbf;                      /* the same */
    int64_t keep;                     /* 0: the shelf's default */
    bool asynchronous, on_devices;
    stow_grain grain;
} heat_flags;

/* False if the program should stop, with `exit_status`. Only a rank that `speaks` prints. */
bool parse_flags(int argc, char **argv, bool speaks, heat_flags *flags, int *exit_status);

#endif
