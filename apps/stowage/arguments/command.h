/* A subcommand, and its command line. */
#ifndef COMMAND_COMMAND_H
#define COMMAND_COMMAND_H

#include "words.h"

#include <limits.h>
#include <stdlib.h>

enum { ANY_NUMBER = INT_MAX };

#define JSON_FLAG                                                                                  \
    { "json", AS_SWITCH, .help = "print one JSON object" }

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
    command_line line;
    bool json;
};

/* argv[0] is the subcommand. Flags may stand anywhere before "--". Returns 0 or EXIT_USAGE. */
int parse_arguments(const command *c, int argc, char **argv, arguments *given);

/* Complains of the command line, and returns EXIT_USAGE. */
__attribute__((format(printf, 2, 3))) int misuse(const arguments *given, const char *format, ...);

void print_help(const command *c);

#endif
