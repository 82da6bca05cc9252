#include "options.h"

#include "command_line.h"

#include <stdio.h>
#include <stowage/settings.h>

static const flag flags[MOST_FLAGS] = {{"json", .kind = AS_SWITCH},
                                       {"quick", .kind = AS_SWITCH},
                                       {"hosts", .kind = AS_SWITCH},
                                       {"devices", .kind = AS_SWITCH},
                                       {"list", .kind = AS_SWITCH},
                                       {"dir", AS_TYPED, .needs = "a directory"},
                                       {"local", AS_TYPED, .needs = "a directory"}};

static void choose(options *o, const bench_case *c) {
    for (int i = 0; i < o->chosen_count; i++)
        if (o->chosen[i] == c) return;
    o->chosen[o->chosen_count++] = c;
}

static bool choose_by_name(options *o, const char *name) {
    for (int i = 0; i < case_count; i++)
        if (stow_choice_parse("the case", name, cases[i].name, &(int){0}) == STOW_OK) {
            choose(o, &cases[i]);
            return true;
        }
    return false;
}

static bool is_wanted(const options *o, const bench_case *c) {
    return !o->devices || c->on_one_device || c->obstacle == upload_obstacle;
}

static bool take_flags(command_line *line, options *o) {
    const char *directory = flag_text(line, "dir"), *local = flag_text(line, "local");
    *o = (options){.directory = directory ? directory : ".",
                   .local = local ? local : "/dev/shm",
                   .hosts = flag_text(line, "hosts") != NULL,
                   .devices = flag_text(line, "devices") != NULL,
                   .json = flag_text(line, "json") != NULL,
                   .quick = flag_text(line, "quick") != NULL,
                   .list = flag_text(line, "list") != NULL,
                   .help = line->wants_help};
    for (int i = 0; i < line->count; i++)
        if (!choose_by_name(o, line->operands[i]))
            return refuse_line(line, "unknown case '%.100s'", line->operands[i]);
    return !o->hosts || !o->devices || refuse_line(line, "--hosts does not go with '--devices'");
}

bool parse_options(int argc, char **argv, options *o) {
    command_line line = {.flags = flags};
    if (!read_command_line(&line, argc, argv) || !take_flags(&line, o)) {
        snprintf(o->complaint, sizeof o->complaint, "%.200s; see --help and --list", line.problem);
        return false;
    }
    const bool takes_all = o->chosen_count == 0;
    for (int i = 0; i < case_count && takes_all; i++)
        if (cases[i].spans_hosts == o->hosts && is_wanted(o, &cases[i])) choose(o, &cases[i]);
    return true;
}

void print_help(void) {
    puts("usage: mpirun -n 2 stowage-bench [CASE...] [--hosts | --devices] [--json] [--quick]\n"
         "                                 [--dir DIR] [--local DIR]\n"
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
         "  --local DIR\n"
         "             write local commits (about 4 GiB a host) under DIR, not under /dev/shm\n"
         "  --list     list the cases with their targets and rivals\n"
         "  --help     print this text\n"
         "\n"
         "hosts-stall needs MPI_THREAD_MULTIPLE, which would change the other cases, so it runs\n"
         "only when it is the one CASE.\n"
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
