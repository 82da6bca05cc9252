/* A subcommand, and its command line. To add one, write cmd_NAME.c and list it here and in main.c.
 */
#ifndef COMMAND_COMMAND_H
#define COMMAND_COMMAND_H

#include "words.h"

#include <limits.h>
#include <stdlib.h>

enum { MOST_FLAGS = 8, ANY_NUMBER = INT_MAX };

typedef struct flag {
    const char *name;
    const char *value; /* what the help calls it; NULL for a switch */
    const char *help;
} flag;

#define JSON_FLAG                                                                                  \
    { "json", NULL, "print one JSON object" }

typedef struct arguments arguments;

typedef struct command {
    const char *name, *summary;
    const char *usage;       /* a line for each form, each beginning after the name */
    const char *description; /* whole lines */
    const char *examples;    /* the same */
    flag flags[MOST_FLAGS];
    int least_operands, most_operands;
    /* Returns the exit status. After fail() the status is a failure whatever this returns. */
    int (*run)(const arguments *given);
} command;

struct arguments {
    const command *command;
    char **operands;
    int count;
    char *values[MOST_FLAGS];
    bool wants_help, json;
};

extern const command checkpoint_command, stop_command, diff_command, doctor_command, export_command,
    import_command, ls_command, pin_command, prune_command, rm_command, shm_command, show_command,
    topo_command, verify_command, watch_command;

/* argv[0] is the subcommand. Flags may stand anywhere before "--". Returns 0 or EXIT_USAGE. */
int parse_arguments(const command *c, int argc, char **argv, arguments *given);

/* NULL if the flag was not given; "" for a switch that was. */
char *flag_value(const arguments *given, const char *name);

/* Sets `number`, from 0 up, if the flag was given. After false the subcommand returns EXIT_USAGE.
 */
bool read_real_flag(const arguments *given, const char *name, const char *example, double *number);

/* Complains of the command line, and returns EXIT_USAGE. */
__attribute__((format(printf, 2, 3))) int misuse(const arguments *given, const char *format, ...);

void print_help(const command *c);

#endif
