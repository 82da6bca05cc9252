#include "flags.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "usage: stowage-heat (--size N[,N[,N]] | --init FILE[:DATASET]) --steps S\n"
    "                    [--shelf DIR] [--every K] [--every-seconds T] [--time-limit T] [--async]\n"
    "                    [--keep N|all] [--grain rank|node] [--devices] [--publish NAME]\n"
    "\n"
    "Periodic diffusion in 1 to 3 dimensions, which can stop and resume on any number of ranks.\n"
    "\n"
    "  --size N[,N[,N]]     start from a built-in field of this shape\n"
    "  --init FILE:DATASET  start from real numbers in an HDF5, netCDF-4 or MATLAB 7.3 file\n"
    "  --init FILE.npy      or in a NumPy file\n"
    "  --steps S            stop at step S, counted from the first run\n"
    "  --shelf DIR          commit /u and /step there at the end; resume from there if possible\n"
    "  --every K            also commit every K steps\n"
    "  --every-seconds T    also commit T seconds after the last commit\n"
    "  --time-limit T       commit and stop within T seconds, or within Slurm's limit\n"
    "  --async              go on computing while a commit is written\n"
    "  --keep N|all         how many generations stay (default: as before, or 2)\n"
    "  --grain rank|node    one tile for each rank (default) or for each node\n"
    "  --devices            compute on the accelerators; STOW_BACKEND may say cuda or opencl\n"
    "  --publish NAME       let \"stowage watch NAME\" look at the field as it evolves\n"
    "\n"
    "With a shelf, USR1, USR2, TERM and \"stowage stop\" make it commit, and exit with 75.\n"
    "\n"
    "example: mpirun -n 4 stowage-heat --size 256,256,256 --steps 1000 --shelf run.shelf\n";

static bool read_size(char *text, heat_flags *flags) {
    for (flags->ndim = 0; flags->ndim < HEAT_MAX_DIMS; text++) {
        if (!read_number(&text, 1, &flags->size[flags->ndim++])) return false;
        if (*text != ',') return *text == '\0';
    }
    return false;
}

/* Returns what the value should have been, or NULL if it is fine. */
static const char *take_value(int letter, char *value, heat_flags *flags) {
    switch (letter) {
    case 'n': return read_size(value, flags) ? NULL : "1 to 3 positive numbers, such as 64,64";
    case 'i':
        flags->init_file = value;
        flags->init_dataset = split_dataset(value);
        return *value ? NULL : "FILE:DATASET or FILE.npy";
    case 'a': flags->asynchronous = true; return NULL;
    case 'v': flags->on_devices = true; return NULL;
    case 'k': return read_keep(value, &flags->keep) ? NULL : "a positive whole number or all";
    case 's': return read_count(value, 0, &flags->steps) ? NULL : "a whole number";
    case 'e': return read_count(value, 1, &flags->every) ? NULL : "a positive whole number";
    case 'E': return read_count(value, 1, &flags->every_seconds) ? NULL : "whole seconds, from 1";
    case 't': return read_count(value, 1, &flags->time_limit) ? NULL : "whole seconds, from 1";
    case 'd': flags->shelf = value; return *value ? NULL : "a directory";
    case 'p': flags->publish = value; return *value ? NULL : "a name";
    default:
        flags->grain = strcmp(value, "node") == 0 ? STOW_GRAIN_NODE : STOW_GRAIN_RANK;
        return flags->grain == STOW_GRAIN_NODE || strcmp(value, "rank") == 0 ? NULL
                                                                             : "rank or node";
    }
}

static const char *check_together(const heat_flags *flags) {
    if ((flags->ndim > 0) == (flags->init_file != NULL)) return "give either --size or --init";
    if (flags->steps < 0) return "--steps is required";
    if (flags->every > 0 && !flags->shelf) return "--every needs --shelf";
    if (flags->every_seconds > 0 && !flags->shelf) return "--every-seconds needs --shelf";
    if (flags->time_limit > 0 && !flags->shelf) return "--time-limit needs --shelf";
    if (flags->asynchronous && !flags->shelf) return "--async needs --shelf";
    if (flags->keep != 0 && !flags->shelf) return "--keep needs --shelf";
    if (flags->on_devices && flags->grain == STOW_GRAIN_NODE) return "--devices needs --grain rank";
    return NULL;
}

bool parse_flags(int argc, char **argv, bool speaks, heat_flags *flags, int *exit_status) {
    static const struct option options[] = {{"size", required_argument, NULL, 'n'},
                                            {"init", required_argument, NULL, 'i'},
                                            {"steps", required_argument, NULL, 's'},
                                            {"shelf", required_argument, NULL, 'd'},
                                            {"every", required_argument, NULL, 'e'},
                                            {"grain", required_argument, NULL, 'g'},
                                            {"async", no_argument, NULL, 'a'},
                                            {"keep", required_argument, NULL, 'k'},
                                            {"devices", no_argument, NULL, 'v'},
                                            {"publish", required_argument, NULL, 'p'},
                                            {"every-seconds", required_argument, NULL, 'E'},
                                            {"time-limit", required_argument, NULL, 't'},
                                            {"help", no_argument, NULL, 'h'},
                                            {NULL, 0, NULL, 0}};
    *flags = (heat_flags){.steps = -1};
    char problem[512] = "";
    for (int letter, which = 0, at = optind;
         !*problem && (letter = getopt_long(argc, argv, "+:h", options, &which)) != -1;
         at = optind) {
        const char *wanted = NULL;
        if (letter == 'h') {
            if (speaks) fputs(usage, stdout);
            *exit_status = EXIT_SUCCESS;
            return false;
        }
        if (letter == '?' || letter == ':')
            snprintf(problem, sizeof problem, "%s %s", argv[at],
                     letter == ':' ? "needs a value" : "is not an option");
        else if ((wanted = take_value(letter, optarg, flags)))
            snprintf(problem, sizeof problem, "--%s needs %s, not \"%s\"", options[which].name,
                     wanted, optarg);
    }
    if (!*problem && optind < argc)
        snprintf(problem, sizeof problem, "unexpected argument \"%s\"", argv[optind]);
    const char *complaint = *problem ? problem : check_together(flags);
    if (complaint && speaks) fprintf(stderr, "stowage-heat: %s (see --help)\n", complaint);
    *exit_status = complaint ? EXIT_USAGE : EXIT_SUCCESS;
    return !complaint;
}
