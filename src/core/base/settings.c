/* Not strtod(), tolower() or strcasecmp(): they go by the program's locale, and the first also
 * takes signs, exponents and "inf". A reader returns what is wrong with its text, or NULL. */
#include "core/base/settings.h"

#include "core/base/text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\r\n"
#define LETTERS "abcdefghijklmnopqrstuvwxyz"
#define NOT_A_DURATION "must be a duration, such as 90 (seconds), 1h30m, 1:30:00 or 1-12:00:00"
#define NOT_A_SIZE "must be a size, such as 4096 (bytes), 512k or 4GiB"

typedef struct span {
    const char *start;
    size_t length;
} span;

typedef struct number {
    int64_t whole;
    double fraction;
    bool has_point;
} number;

static span without_blanks(span s) {
    while (s.length > 0 && strchr(BLANKS, *s.start)) s.start++, s.length--;
    while (s.length > 0 && strchr(BLANKS, s.start[s.length - 1])) s.length--;
    return s;
}

/* Files of variables that no shell reads, such as a container's, leave the quotes in. */
static span bare(const char *text) {
    const span s = without_blanks((span){text, strlen(text)});
    const bool is_quoted =
        s.length >= 2 && strchr("\"'", *s.start) && s.start[s.length - 1] == *s.start;
    return is_quoted ? without_blanks((span){s.start + 1, s.length - 2}) : s;
}

const char *stow_setting_trim(const char *text, size_t *length) {
    const span s = bare(text ? text : "");
    if (length) *length = s.length;
    return s.start;
}

stow_text stow_trimmed(const char *text) {
    const span s = bare(text ? text : "");
    stow_text out = {""};
    memcpy(out.text, s.start, s.length < sizeof out.text ? s.length : sizeof out.text - 1);
    return out;
}

/* Trimmed and in lower case. A text that does not fit gives "", which no reader takes. */
static stow_text plain(const char *text) {
    stow_text out = stow_trimmed(bare(text).length < sizeof out.text ? text : "");
    for (char *at = out.text; *at; at++)
        if (*at >= 'A' && *at <= 'Z') *at = (char)(*at - 'A' + 'a');
    return out;
}

static stow_status verdict(const char *name, const char *text, const char *fault) {
    if (!fault) return STOW_OK;
    return STOW_FAIL(STOW_ERR_ARGUMENT, "%s is \"%s\", but %s", name,
                     stow_printable(stow_trimmed(text).text).text, fault);
}

/* The place of `word` in a list such as "a|b", or -1. */
static int place_in(const char *list, span word) {
    for (int place = 0; *list; place++) {
        const size_t length = strcspn(list, "|");
        if (length == word.length && memcmp(list, word.start, length) == 0) return place;
        list += length + (list[length] == '|');
    }
    return -1;
}

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

static bool skip(const char **at, char mark) {
    const bool is_there = **at == mark;
    *at += is_there;
    return is_there;
}

/* `otherwise` is the fault of a text that is no number at all. */
static const char *read_number(const char **at, const char *otherwise, number *n) {
    const char *first = *at;
    *n = (number){0};
    if (first[0] == '-' && (is_digit(first[1]) || first[1] == '.')) return "cannot be negative";
    for (; is_digit(**at); ++*at)
        if (__builtin_mul_overflow(n->whole, 10, &n->whole) ||
            __builtin_add_overflow(n->whole, **at - '0', &n->whole))
            return "that is too large";
    if (*at > first && **at == ',' && is_digit((*at)[1]))
        return "a comma in a number has two meanings: leave it out, or write a decimal point";
    n->has_point = **at == '.' && is_digit((*at)[1]);
    if (!n->has_point) return *at > first ? NULL : otherwise;
    double scale = 1;
    for (++*at; is_digit(**at); ++*at) {
        n->fraction = n->fraction * 10 + (**at - '0');
        scale *= 10;
    }
    n->fraction /= scale;
    return NULL;
}

/* The letters after a number, which may be none. */
static span read_unit(const char **at) {
    const char *first = *at + strspn(*at, BLANKS);
    const span unit = {first, strspn(first, LETTERS)};
    *at = first + unit.length + strspn(first + unit.length, BLANKS);
    return unit;
}

/* Two fields are MM:SS, but HH:MM after days, as Slurm has it. */
static const char *read_clock(const char *at, double *seconds) {
    number n;
    const char *fault = read_number(&at, NOT_A_DURATION, &n);
    const bool has_days = !fault && !n.has_point && skip(&at, '-');
    const double days = has_days ? (double)n.whole : 0;
    if (has_days) fault = read_number(&at, NOT_A_DURATION, &n);
    double total = (double)n.whole;
    int fields = 1;
    for (; !fault && !n.has_point && fields < 3 && skip(&at, ':'); fields++) {
        fault = read_number(&at, NOT_A_DURATION, &n);
        if (!fault && n.whole >= 60) fault = "the minutes and seconds after a colon end at 59";
        total = total * 60 + (double)n.whole;
    }
    *seconds = days * 86400 + (total + n.fraction) * (has_days ? pow(60, 3 - fields) : 1);
    return fault ? fault : *at ? NOT_A_DURATION : NULL;
}

static const char *read_units(const char *at, double *seconds) {
    static const struct {
        const char *names;
        double microseconds;
    } units[] = {{"w|week|weeks", 604800e6},
                 {"d|day|days", 86400e6},
                 {"h|hr|hrs|hour|hours", 3600e6},
                 {"m|min|mins|minute|minutes", 60e6},
                 {"s|sec|secs|second|seconds", 1e6},
                 {"ms|msec|millisecond|milliseconds", 1e3},
                 {"us|usec|microsecond|microseconds", 1}};
    const size_t count = sizeof units / sizeof *units;
    *seconds = 0;
    for (size_t next = 0; *at;) {
        number n;
        const char *fault = read_number(&at, NOT_A_DURATION, &n);
        if (fault) return fault;
        const span unit = read_unit(&at);
        if (unit.length == 0) return *at ? NOT_A_DURATION : "its last number needs a unit too";
        size_t u = 0;
        while (u < count && place_in(units[u].names, unit) < 0) u++;
        if (u == count) return "the units of a duration are w, d, h, m, s, ms and us";
        if (u < next) return "each unit may come once, and the largest comes first";
        next = u + 1;
        *seconds += ((double)n.whole + n.fraction) * units[u].microseconds / 1e6;
    }
    return NULL;
}

static const char *read_size(const char *at, int64_t *bytes) {
    number n;
    const char *fault = read_number(&at, NOT_A_SIZE, &n);
    if (fault) return fault;
    const span unit = read_unit(&at);
    if (*at) return NOT_A_SIZE;
    if (unit.length == 0 || place_in("b|byte|bytes", unit) >= 0) {
        *bytes = n.whole;
        return n.has_point ? "a number of bytes must be whole" : NULL;
    }
    if (place_in("kb|mb|gb|tb|pb", unit) >= 0)
        return "that unit may count in 1000s or in 1024s: write KiB, MiB, GiB, TiB or PiB, or "
               "bytes";
    const int place = place_in("k|ki|kib|m|mi|mib|g|gi|gib|t|ti|tib|p|pi|pib", unit);
    if (place < 0) return "the units of a size are k, M, G, T and P, or KiB, MiB and so on";
    const int64_t scale = INT64_C(1) << 10 * (place / 3 + 1);
    const bool overflows =
        __builtin_mul_overflow(n.whole, scale, bytes) ||
        __builtin_add_overflow(*bytes, llround(n.fraction * (double)scale), bytes);
    return overflows ? "that is too large" : NULL;
}

stow_status stow_switch_parse(const char *name, const char *text, bool *value) {
    STOW_NEED(name);
    STOW_NEED(text);
    STOW_NEED(value);
    const stow_text word = plain(text);
    const int place = place_in("off|on|no|yes|n|y|false|true|0|1|disable|enable|disabled|enabled",
                               (span){word.text, strlen(word.text)});
    if (place < 0)
        return verdict(name, text, "must be on or off (yes or no, true or false, 1 or 0)");
    *value = place % 2;
    return STOW_OK;
}

stow_status stow_duration_parse(const char *name, const char *text, double *seconds) {
    STOW_NEED(name);
    STOW_NEED(text);
    STOW_NEED(seconds);
    const stow_text word = plain(text);
    const bool has_units = strpbrk(word.text, LETTERS);
    double found = 0;
    STOW_TRY(verdict(name, text, (has_units ? read_units : read_clock)(word.text, &found)));
    *seconds = found;
    return STOW_OK;
}

stow_status stow_size_parse(const char *name, const char *text, int64_t *bytes) {
    STOW_NEED(name);
    STOW_NEED(text);
    STOW_NEED(bytes);
    int64_t found = 0;
    STOW_TRY(verdict(name, text, read_size(plain(text).text, &found)));
    *bytes = found;
    return STOW_OK;
}

stow_status stow_count_parse(const char *name, const char *text, int64_t *count) {
    static const char not_a_count[] = "must be a whole number";
    STOW_NEED(name);
    STOW_NEED(text);
    STOW_NEED(count);
    const stow_text word = plain(text);
    const char *at = word.text;
    number n;
    STOW_TRY(verdict(name, text, read_number(&at, not_a_count, &n)));
    if (*at || n.has_point) return verdict(name, text, not_a_count);
    *count = n.whole;
    return STOW_OK;
}

/* "must be a, b or c" */
static stow_text must_be_one_of(const char *choices) {
    stow_text out = {"must be "};
    for (const char *at = choices; *at;) {
        const size_t length = strcspn(at, "|"), used = strlen(out.text);
        const char *before = at == choices ? "" : at[length] ? ", " : " or ";
        snprintf(out.text + used, sizeof out.text - used, "%s%.*s", before, (int)length, at);
        at += length + (at[length] == '|');
    }
    return out;
}

stow_status stow_choice_parse(const char *name, const char *text, const char *choices, int *index) {
    STOW_NEED(name);
    STOW_NEED(text);
    STOW_NEED(choices);
    STOW_NEED(index);
    const stow_text word = plain(text);
    const int place = place_in(choices, (span){word.text, strlen(word.text)});
    if (place >= 0) {
        *index = place;
        return STOW_OK;
    }
    return verdict(name, text, must_be_one_of(choices).text);
}

const char *stow_setting(const char *variable) {
    const char *text = getenv(variable);
    return text && bare(text).length > 0 ? text : NULL;
}

stow_status stow_read_switch(const char *variable, bool *value) {
    const char *text = stow_setting(variable);
    return text ? stow_switch_parse(variable, text, value) : STOW_OK;
}

stow_status stow_read_duration(const char *variable, double *seconds) {
    const char *text = stow_setting(variable);
    return text ? stow_duration_parse(variable, text, seconds) : STOW_OK;
}

stow_status stow_read_choice(const char *variable, const char *choices, int *index) {
    const char *text = stow_setting(variable);
    return text ? stow_choice_parse(variable, text, choices, index) : STOW_OK;
}
