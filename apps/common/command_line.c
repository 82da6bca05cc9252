#include "command_line.h"

#include <getopt.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <stowage/settings.h>
#include <stowage/shelf.h>
#include <string.h>

enum { OPERAND = 1, FIRST_FLAG = 256 }; /* what getopt_long() returns */

bool refuse_line(command_line *line, const char *format, ...) {
    va_list values;
    va_start(values, format);
    vsnprintf(line->problem, sizeof line->problem, format, values);
    va_end(values);
    return false;
}

static char *trim(char *text) {
    size_t length = 0;
    text += stow_setting_trim(text, &length) - text;
    text[length] = '\0';
    return text;
}

static stow_status parse_mebibytes(const char *name, const char *text, int64_t *bytes) {
    char with_unit[64];
    const size_t digits = strspn(text, "0123456789.");
    const bool is_bare = digits > 0 && digits < sizeof with_unit - 1 && !text[digits];
    snprintf(with_unit, sizeof with_unit, "%sM", text);
    return stow_size_parse(name, is_bare ? with_unit : text, bytes);
}

static bool is_within(const flag *f, double number) {
    return number >= f->least && (f->most == 0 || number <= f->most);
}

/* The kinds that have many forms, where the library's message tells best what is wrong. */
static stow_status parse_form(const flag *f, const char *name, given_flag *g) {
    bool is_on = true;
    if (f->kind == AS_DURATION) return stow_duration_parse(name, g->text, &g->real);
    if (f->kind == AS_MEBIBYTES) return parse_mebibytes(name, g->text, &g->whole);
    const stow_status status =
        f->kind == AS_SWITCH ? stow_switch_parse(name, g->text, &is_on) : STOW_OK;
    if (!is_on) g->text = NULL;
    return status;
}

static bool is_what_it_needs(const flag *f, const char *name, given_flag *g) {
    char *end = NULL;
    int index = 0;
    if (f->kind == AS_KEEP && stow_choice_parse(name, g->text, "all", &index) == STOW_OK) {
        g->whole = STOW_KEEP_ALL;
        return true;
    }
    switch (f->kind) {
    case AS_CHOICE:
        if (stow_choice_parse(name, g->text, f->choices, &index) != STOW_OK) return false;
        g->whole = index;
        return true;
    case AS_COUNT:
    case AS_KEEP:
        return stow_count_parse(name, g->text, &g->whole) == STOW_OK &&
               is_within(f, (double)g->whole);
    case AS_MEBIBYTES: return is_within(f, (double)g->whole);
    case AS_DURATION: return is_within(f, g->real);
    case AS_REAL:
        g->real = strtod(g->text, &end);
        return end > g->text && !*end && isfinite(g->real) && is_within(f, g->real);
    default: return true;
    }
}

/* `text` is NULL for a bare switch, and for a flag at the end of the line that lacks its value. */
static bool take_flag(command_line *line, int index, char *text) {
    const flag *f = &line->flags[index];
    given_flag *g = &line->given[index];
    char name[64];
    snprintf(name, sizeof name, "--%s", f->name);
    if (f->kind == AS_SWITCH && !text) {
        g->text = "";
        return true;
    }
    if (!text && f->needs) return refuse_line(line, "%s needs a value: %s", name, f->needs);
    if (!text || !*text)
        return refuse_line(line, "%s needs %s", name, f->needs ? f->needs : "a value");
    g->text = f->kind == AS_TYPED ? text : trim(text);
    if (parse_form(f, name, g) != STOW_OK) return refuse_line(line, "%s", stow_error_message());
    return is_what_it_needs(f, name, g) ||
           refuse_line(line, "%s needs %s, not \"%s\"", name, f->needs, g->text);
}

bool read_command_line(command_line *line, int argc, char **argv) {
    struct option options[MOST_FLAGS + 2] = {{"help", no_argument, NULL, 'h'}};
    for (int i = 0; i < MOST_FLAGS && line->flags[i].name; i++) {
        const int takes = line->flags[i].kind == AS_SWITCH ? optional_argument : required_argument;
        options[i + 1] = (struct option){line->flags[i].name, takes, NULL, FIRST_FLAG + i};
    }
    line->operands = argv + 1; /* gathered in the part that has been read */
    optind = 0;                /* or getopt_long() would go on from an earlier line */
    for (int code, at = 1; (code = getopt_long(argc, argv, "-:h", options, NULL)) != -1;
         at = optind) {
        line->wants_help = code == 'h';
        if (line->wants_help) return true;
        if (code == '?')
            return refuse_line(line, "%s is not an option%s%s", argv[at], line->owner ? " of " : "",
                               line->owner ? line->owner : "");
        if (code == ':') return take_flag(line, optopt - FIRST_FLAG, NULL);
        if (code == OPERAND)
            line->operands[line->count++] = optarg;
        else if (!take_flag(line, code - FIRST_FLAG, optarg))
            return false;
    }
    while (optind < argc) line->operands[line->count++] = argv[optind++];
    return true;
}

static given_flag find(const command_line *line, const char *name) {
    for (int i = 0; i < MOST_FLAGS && line->flags[i].name; i++)
        if (strcmp(line->flags[i].name, name) == 0) return line->given[i];
    return (given_flag){0};
}

char *flag_text(const command_line *line, const char *name) { return find(line, name).text; }

int64_t flag_whole(const command_line *line, const char *name, int64_t otherwise) {
    const given_flag g = find(line, name);
    return g.text ? g.whole : otherwise;
}

double flag_real(const command_line *line, const char *name, double otherwise) {
    const given_flag g = find(line, name);
    return g.text ? g.real : otherwise;
}
