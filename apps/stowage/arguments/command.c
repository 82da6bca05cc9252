/* Reading a subcommand's command line, and explaining it. */
#include "arguments/command.h"
#include "output/say.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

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
    *given = (arguments){.command = c, .line = {.flags = c->flags, .owner = c->name}};
    if (!read_command_line(&given->line, argc, argv))
        return misuse(given, "%s", given->line.problem);
    given->operands = given->line.operands;
    given->count = given->line.count;
    given->json = flag_text(&given->line, "json") != NULL;
    return given->line.wants_help ? 0 : check_operands(given);
}

void print_help(const command *c) {
    for (const char *form = c->usage; *form; form = strchr(form, '\n') + 1)
        printf("%-6s stowage %s %.*s\n", form == c->usage ? "usage:" : "", c->name,
               (int)strcspn(form, "\n"), form);
    printf("\n%s\n", c->description);
    for (const flag *f = c->flags; f < c->flags + MOST_FLAGS && f->name; f++) {
        char both[64];
        snprintf(both, sizeof both, "--%s %s", f->name, f->value ? f->value : "");
        printf("  %-18s %s\n", both, f->help);
    }
    printf("  %-18s %s\n\nexamples:\n%s", "--help", "print this text", c->examples);
}
