/* Reading a subcommand's command line, and explaining it. */
#include "command.h"
#include "say.h"

#include <getopt.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { OPERAND = 1, FIRST_FLAG = 256 }; /* what getopt_long() returns */

static int flag_count(const command *c) {
    int count = 0;
    while (count < MOST_FLAGS && c->flags[count].name) count++;
    return count;
}

int misuse(const arguments *given, const char *format, ...) {
    char problem[1024];
    va_list values;
    va_start(values, format);
    vsnprintf(problem, sizeof problem, format, values);
    va_end(values);
    note("%s (see stowage %s --help)", problem, given->command->name);
    return EXIT_USAGE;
}

static int check_operands(const arguments *given) {
    const command *c = given->command;
    if (given->count < c->least_operands)
        return misuse(given, "too few arguments for %s %.*s", c->name, (int)strcspn(c->usage, "\n"),
                      c->usage);
    if (given->count > c->most_operands)
        return misuse(given, "unexpected argument \"%s\"", given->operands[c->most_operands]);
    for (int i = 0; i < given->count; i++)
        if (!*given->operands[i]) return misuse(given, "an argument is empty");
    return 0;
}

int parse_arguments(const command *c, int argc, char **argv, arguments *given) {
    struct option options[MOST_FLAGS + 2] = {{"help", no_argument, NULL, 'h'}};
    for (int i = 0; i < flag_count(c); i++)
        options[i + 1] =
            (struct option){c->flags[i].name, c->flags[i].value ? required_argument : no_argument,
                            NULL, FIRST_FLAG + i};
    /* The operands are gathered in the part of argv that has been read. */
    *given = (arguments){.command = c, .operands = argv + 1};
    for (int code, at = optind; (code = getopt_long(argc, argv, "-:h", options, NULL)) != -1;
         at = optind) {
        given->wants_help = code == 'h';
        if (given->wants_help) return 0;
        if (code == '?') return misuse(given, "%s is not an option of %s", argv[at], c->name);
        if (code == ':' || (code >= FIRST_FLAG && optarg && !*optarg))
            return misuse(given, "%s needs a value", argv[at]);
        if (code == OPERAND)
            given->operands[given->count++] = optarg;
        else
            given->values[code - FIRST_FLAG] = optarg ? optarg : "";
    }
    while (optind < argc) given->operands[given->count++] = argv[optind++];
    given->json = flag_value(given, "json") != NULL;
    return check_operands(given);
}

char *flag_value(const arguments *given, const char *name) {
    for (int i = 0; i < flag_count(given->command); i++)
        if (strcmp(given->command->flags[i].name, name) == 0) return given->values[i];
    return NULL;
}

bool read_real_flag(const arguments *given, const char *name, const char *example, double *number) {
    char *text = flag_value(given, name), *end = NULL;
    if (!text) return true;
    *number = strtod(text, &end);
    if (*end == '\0' && isfinite(*number) && *number >= 0) return true;
    misuse(given, "--%s needs a number from 0 up, such as %s, not \"%s\"", name, example, text);
    return false;
}

void print_help(const command *c) {
    for (const char *form = c->usage; *form; form = strchr(form, '\n') + 1)
        printf("%-6s stowage %s %.*s\n", form == c->usage ? "usage:" : "", c->name,
               (int)strcspn(form, "\n"), form);
    printf("\n%s\n", c->description);
    for (const flag *f = c->flags; f < c->flags + flag_count(c); f++) {
        char both[64];
        snprintf(both, sizeof both, "--%s %s", f->name, f->value ? f->value : "");
        printf("  %-18s %s\n", both, f->help);
    }
    printf("  %-18s %s\n\nexamples:\n%s", "--help", "print this text", c->examples);
}
