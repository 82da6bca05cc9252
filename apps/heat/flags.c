#include "flags.h"

#include <float.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "usage: stowage-heat (--size N[,N[,N]] | --init FILE[:DATASET]) --steps S\n"
    "                    [--shelf DIR] [--every K] [--every-seconds T] [--time-limit T] [--async]\n"
    "                    [--local DIR] [--local-every K]\n"
    "                    [--keep N|all] [--grain rank|node] [--devices] [--publish NAME]\n"
    "                    [--mtbf T]\n"
    "\n"
    "Periodic diffusion in 1 to 3 dimensions, which can stop and resume on any number of ranks.\n"
    "\n"
    "  --size N[,N[,N]]     start from a built-in field of this shape\n"
    "  --init FILE:DATASET  start from real numbers in an HDF5, netCDF-4 or MATLAB 7.3 file\n"
    "  --init FILE.npy      or in a NumPy file\n"
    "  --steps S            stop at step S, counted from the first run\n"
    "  --shelf DIR          commit /u and /step there at the end; resume from there if possible\n"
    "  --every K            also commit every K steps\n"
    "  --every-seconds T    also commit T after the last commit to the shelf\n"
    "  --mtbf T             also commit as often as pays if the job fails once in T on average\n"
    "  --time-limit T       commit and stop within T, or within Slurm's limit\n"
    "  --async              go on computing while a commit is written\n"
    "  --local DIR          a directory that each host has for itself, such as /dev/shm;\n"
    "                       with --mtbf, commit there too as often as pays\n"
    "  --local-every K      commit there every K steps; that survives the loss of a host\n"
    "  --keep N|all         how many generations stay (default: as before, or 2)\n"
    "  --grain rank|node    one tile for each rank (default) or for each node\n"
    "  --devices            compute on the accelerators; STOW_BACKEND may say cuda or opencl\n"
    "  --publish NAME       let \"stowage watch NAME\" look at the field as it evolves\n"
    "\n"
    "T is seconds, or a duration such as 1h30m or 1:30:00.\n"
    "With a shelf, USR1, USR2, TERM and \"stowage stop\" make it commit, and exit with 75.\n"
    "\n"
    "example: mpirun -n 4 stowage-heat --size 256,256,256 --steps 1000 --shelf run.shelf\n";

#define SIZE_NEEDS "1 to 3 positive numbers, such as 64,64"
#define INIT_NEEDS "FILE:DATASET or FILE.npy"

static const flag table[MOST_FLAGS] = {
    {"size", AS_LIST, .needs = SIZE_NEEDS},
    {"init", AS_TYPED, .needs = INIT_NEEDS},
    {"steps", AS_COUNT, .needs = "a whole number"},
    {"shelf", AS_TYPED, .needs = "a directory"},
    {"every", AS_COUNT, .needs = "a positive whole number", .least = 1},
    {"every-seconds", AS_DURATION, .needs = "a duration above 0", .least = DBL_MIN},
    {"mtbf", AS_DURATION, .needs = "a duration above 0", .least = DBL_MIN},
    {"time-limit", AS_DURATION, .needs = "a duration above 0", .least = DBL_MIN},
    {"local", AS_TYPED, .needs = "a directory"},
    {"local-every", AS_COUNT, .needs = "a positive whole number", .least = 1},
    {"async", .kind = AS_SWITCH},
    {"keep", AS_KEEP, .needs = "a positive whole number or all", .least = 1},
    {"grain", AS_CHOICE, .needs = "rank or node", .choices = "rank|node"},
    {"devices", .kind = AS_SWITCH},
    {"publish", AS_TYPED, .needs = "a name"}};

static bool read_size(const char *text, heat_flags *flags) {
    char copy[256], *rest = copy;
    if (snprintf(copy, sizeof copy, "%s", text) >= (int)sizeof copy) return false;
    while (rest && flags->ndim < HEAT_MAX_DIMS)
        if (!read_count(strsep(&rest, ","), 1, &flags->size[flags->ndim++])) return false;
    return !rest;
}

static const char *check_together(const heat_flags *flags) {
    if ((flags->ndim > 0) == (flags->init_file != NULL)) return "give either --size or --init";
    if (flags->steps < 0) return "--steps is required";
    if (flags->every > 0 && !flags->shelf) return "--every needs --shelf";
    if (flags->every_seconds > 0 && !flags->shelf) return "--every-seconds needs --shelf";
    if (flags->mtbf > 0 && !flags->shelf) return "--mtbf needs --shelf";
    if (flags->time_limit > 0 && !flags->shelf) return "--time-limit needs --shelf";
    if (flags->asynchronous && !flags->shelf) return "--async needs --shelf";
    if (flags->local && !flags->shelf) return "--local needs --shelf";
    if (flags->local_every > 0 && !flags->local) return "--local-every needs --local";
    if (flags->keep != 0 && !flags->shelf) return "--keep needs --shelf";
    if (flags->on_devices && flags->grain == STOW_GRAIN_NODE) return "--devices needs --grain rank";
    return NULL;
}

static bool take_flags(command_line *line, heat_flags *flags) {
    char *size = flag_text(line, "size"), *init = flag_text(line, "init");
    *flags =
        (heat_flags){.init_file = init,
                     .init_dataset = init ? split_dataset(init) : NULL,
                     .shelf = flag_text(line, "shelf"),
                     .local = flag_text(line, "local"),
                     .local_every = flag_whole(line, "local-every", 0),
                     .publish = flag_text(line, "publish"),
                     .steps = flag_whole(line, "steps", -1),
                     .every = flag_whole(line, "every", 0),
                     .every_seconds = flag_real(line, "every-seconds", 0),
                     .mtbf = flag_real(line, "mtbf", 0),
                     .time_limit = flag_real(line, "time-limit", 0),
                     .keep = flag_whole(line, "keep", 0),
                     .asynchronous = flag_text(line, "async") != NULL,
                     .on_devices = flag_text(line, "devices") != NULL,
                     .grain = flag_whole(line, "grain", 0) ? STOW_GRAIN_NODE : STOW_GRAIN_RANK};
    if (size && !read_size(size, flags))
        return refuse_line(line, "--size needs " SIZE_NEEDS ", not \"%s\"", size);
    if (init && !*init) return refuse_line(line, "--init needs " INIT_NEEDS);
    if (line->count > 0) return refuse_line(line, "unexpected argument \"%s\"", line->operands[0]);
    const char *conflict = check_together(flags);
    return !conflict || refuse_line(line, "%s", conflict);
}

bool parse_flags(int argc, char **argv, bool speaks, heat_flags *flags, int *exit_status) {
    command_line line = {.flags = table};
    *flags = (heat_flags){0};
    const bool is_fine =
        read_command_line(&line, argc, argv) && (line.wants_help || take_flags(&line, flags));
    if (speaks && line.wants_help) fputs(usage, stdout);
    if (speaks && !is_fine) fprintf(stderr, "stowage-heat: %s (see --help)\n", line.problem);
    *exit_status = is_fine ? EXIT_SUCCESS : EXIT_USAGE;
    return is_fine && !line.wants_help;
}
