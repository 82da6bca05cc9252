/* The command line of every program: a table of flags, which getopt_long() matches and the
 * library's parsers give values to. */
#ifndef APPS_COMMAND_LINE_H
#define APPS_COMMAND_LINE_H

#include <stdbool.h>
#include <stdint.h>

enum { EXIT_USAGE = 2, MOST_FLAGS = 16 };

typedef enum flag_kind {
    AS_TYPED,     /* a path or a name, in which blanks and quotes count */
    AS_LIST,      /* trimmed, for the program to read */
    AS_SWITCH,    /* on, unless it is followed by =off or the like */
    AS_CHOICE,    /* `whole` is its place among `choices` */
    AS_COUNT,     /* `whole` */
    AS_KEEP,      /* the same, or STOW_KEEP_ALL for "all" */
    AS_MEBIBYTES, /* a size in which a bare number is MiB; `whole` is in bytes */
    AS_DURATION,  /* `real`, in seconds */
    AS_REAL       /* `real` */
} flag_kind;

typedef struct flag {
    const char *name;
    flag_kind kind;
    const char *value, *help; /* for a program that makes its help from the table */
    const char *needs;        /* what a complaint says that the value should be */
    const char *choices;      /* as for stow_choice_parse() */
    double least, most;       /* of a number; a `most` of 0 is no limit */
} flag;

typedef struct given_flag {
    char *text; /* NULL if the flag was not given, or is a switch that is off */
    int64_t whole;
    double real;
} given_flag;

typedef struct command_line {
    const flag *flags; /* MOST_FLAGS of them, of which the last may have no name */
    const char *owner; /* of the flags, if complaints should name it */
    given_flag given[MOST_FLAGS];
    char **operands;
    int count;
    bool wants_help;
    char problem[1024];
} command_line;

/* Fills in a line that has its flags. They may stand anywhere before "--", and the last of each
 * counts. It changes `argv`, and points into it. False if there is a problem; prints nothing. */
bool read_command_line(command_line *line, int argc, char **argv);

/* Sets the line's problem, and returns false. */
__attribute__((format(printf, 2, 3))) bool refuse_line(command_line *line, const char *format, ...);

/* NULL if the flag was not given. */
char *flag_text(const command_line *line, const char *name);
int64_t flag_whole(const command_line *line, const char *name, int64_t otherwise);
double flag_real(const command_line *line, const char *name, double otherwise);

#endif
