#include "options.h"

#include <stdio.h>
#include <string.h>

static bool complain(options *o, const char *problem, const char *argument) {
    snprintf(o->complaint, sizeof o->complaint, "%s '%.100s'; see --help and --list", problem,
             argument);
    return false;
}

static void choose(options *o, const bench_case *c) {
    for (int i = 0; i < o->chosen_count; i++)
        if (o->chosen[i] == c) return;
    o->chosen[o->chosen_count++] = c;
}

static bool choose_by_name(options *o, const char *name) {
    for (int i = 0; i < case_count; i++)
        if (strcmp(cases[i].name, name) == 0) {
            choose(o, &cases[i]);
            return true;
        }
    return complain(o, name[0] == '-' ? "unknown option" : "unknown case", name);
}

static bool *switch_named(options *o, const char *name) {
    if (strcmp(name, "--json") == 0) return &o->json;
    if (strcmp(name, "--quick") == 0) return &o->quick;
    if (strcmp(name, "--hosts") == 0) return &o->hosts;
    if (strcmp(name, "--devices") == 0) return &o->devices;
    if (strcmp(name, "--list") == 0) return &o->list;
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0) return &o->help;
    return NULL;
}

static bool is_wanted(const options *o, const bench_case *c) {
    return !o->devices || c->on_one_device || c->obstacle == upload_obstacle;
}

bool parse_options(int argc, char **argv, options *o) {
    *o = (options){.directory = "."};
    for (int i = 1; i < argc; i++) {
        bool *flag = switch_named(o, argv[i]);
        if (flag) {
            *flag = true;
        } else if (strcmp(argv[i], "--dir") == 0) {
            if (++i == argc || !argv[i][0]) return complain(o, "no directory after", "--dir");
            o->directory = argv[i];
        } else if (!choose_by_name(o, argv[i])) {
            return false;
        }
    }
    if (o->hosts && o->devices) return complain(o, "--hosts does not go with", "--devices");
    const bool takes_all = o->chosen_count == 0;
    for (int i = 0; i < case_count && takes_all; i++)
        if (cases[i].spans_hosts == o->hosts && is_wanted(o, &cases[i])) choose(o, &cases[i]);
    return true;
}

void print_help(void) {
    puts("usage: mpirun -n 2 stowage-bench [CASE...] [--hosts | --devices] [--json] [--quick]\n"
         "                                 [--dir DIR]\n"
         "\n"
         "Times Stowage beside its rivals and checks every result. With no CASE, runs all that\n"
         "are meant for one host.\n"
         "\n"
         "  --hosts    with no CASE, run instead those that need ranks on several hosts\n"
         "  --devices  with no CASE, run or list only those that use a device\n"
         "  --json     print one JSON object a line, for each case and rival\n"
         "  --quick    use small sizes: a smoke test, whose figures are not the benchmark's\n"
         "  --dir DIR  write files (up to 3 GiB) under DIR, not under the working directory; all\n"
         "             ranks must see it. They go in a new directory, which is then removed\n"
         "  --list     list the cases with their targets and rivals\n"
         "  --help     print this text\n"
         "\n"
         "Open MPI gives a process one MPI-IO. Parallel HDF5 runs on ROMIO, usually the faster;\n"
         "`mpirun --mca io ompio` times it on OMPIO.\n"
         "\n"
         "Exit status: 0 if every result is right, whatever the speed; 1 if one is wrong or a\n"
         "call fails; 2 for bad arguments.");
}

void print_cases(const options *o) {
    for (const bench_case *c = cases; c < cases + case_count; c++) {
        if (!is_wanted(o, c)) continue;
        printf("%-20s %s; ", c->name, c->summary);
        if (c->target > 0)
            printf("target %gx %s", c->target, c->target_needs_gpu ? "on a GPU " : "");
        printf("against ");
        for (int i = 0; i < rival_count(c); i++)
            printf("%s%s%s", i ? ", " : "", c->rivals[i].name,
                   c->rivals[i].contender ? "" : " (missing)");
        putchar('\n');
    }
}
